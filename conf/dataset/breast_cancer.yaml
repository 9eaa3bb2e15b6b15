# 569 tumours; 0 is malignant and 1 benign, from scikit-learn.
source: breast_cancer
target: target
task: classification
