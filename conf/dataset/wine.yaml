# 178 wines of three cultivars, from scikit-learn.
source: wine
target: target
task: classification
