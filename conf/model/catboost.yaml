# CatBoost, from the extra "boosters". It is quiet, and writes no files.
regression:
  _target_: catboost.CatBoostRegressor
classification:
  _target_: catboost.CatBoostClassifier
params:
  verbose: false
  allow_writing_files: false
scale: false
curve:
  depth: [2, 3, 4, 6, 8]
