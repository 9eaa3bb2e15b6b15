# What does each fold score, and does the number of folds matter?
study:
  kind: cross_validation
  folds: 5
