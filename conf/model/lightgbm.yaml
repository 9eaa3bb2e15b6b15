# LightGBM, from the extra "boosters". It is quiet, and gives the same trees on any number of threads.
regression:
  _target_: lightgbm.LGBMRegressor
classification:
  _target_: lightgbm.LGBMClassifier
params:
  verbose: -1
  deterministic: true
  force_col_wise: true
scale: false
curve:
  n_estimators: [5, 10, 25, 50, 100, 200]
