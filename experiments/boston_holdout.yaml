# Reference result: unscaled ridge against a forest on one split of Boston.
dataset: boston
model: [ridge, random_forest]
models:
  ridge:
    scale: false
metrics: [r2, mae, mse, rmse, rae, rse]
seed: 42
study:
  kind: holdout
  train_size: 0.7
