# 1,797 images of ten digits, from scikit-learn.
source: digits
target: target
task: classification
