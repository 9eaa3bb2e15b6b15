# Disease progression of 442 patients, from scikit-learn.
source: diabetes
target: target
task: regression
