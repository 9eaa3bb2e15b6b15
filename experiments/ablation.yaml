# Which columns matter?
study:
  kind: ablation
  folds: 5
