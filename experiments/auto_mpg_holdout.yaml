# Reference result: least squares on three features of 392 cars.
dataset: auto_mpg_selected
seed: 42
study:
  kind: holdout
  train_size: 0.8
