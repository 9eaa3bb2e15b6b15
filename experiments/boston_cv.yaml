# Reference result: a forest on five unshuffled folds of Boston, whose rows go by town.
dataset: boston
model: random_forest
metrics: [r2, mae, mse, rmse, rae, rse]
study:
  kind: cross_validation
  folds: 5
  shuffle: false
  measure_leaks: true
