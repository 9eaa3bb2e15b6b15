# Least squares with a penalty on squared weights.
regression:
  _target_: sklearn.linear_model.Ridge
classification:
  _target_: sklearn.linear_model.RidgeClassifier
scale: true
curve:
  alpha: [0.01, 0.1, 1, 10, 100, 1000, 10000]
