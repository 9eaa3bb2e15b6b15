# Five of Boston's features, three of them transformed. See boston.yaml on column B.
source: boston
target: MEDV
task: regression
features: [CHAS, RM, DIS, B, LSTAT]
columns:
  DIS: [log, min-max]
  B: min-max
  LSTAT: [log, standardise]
