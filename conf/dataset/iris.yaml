# 150 flowers of three species, from scikit-learn.
source: iris
target: target
task: classification
