# Histogram gradient boosting. Early stopping is off: its own random split would ignore groups and time.
regression:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
  early_stopping: false
classification:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  early_stopping: false
scale: false
curve:
  max_iter: [5, 10, 25, 50, 100, 200]
