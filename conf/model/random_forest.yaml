# A random forest of 100 trees.
regression:
  _target_: sklearn.ensemble.RandomForestRegressor
classification:
  _target_: sklearn.ensemble.RandomForestClassifier
scale: false
curve:
  min_samples_leaf: [1, 2, 4, 8, 16, 32]
