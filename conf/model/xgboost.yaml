# XGBoost, from the extra "boosters".
regression:
  _target_: xgboost.XGBRegressor
classification:
  _target_: xgboost.XGBClassifier
scale: false
curve:
  n_estimators: [5, 10, 25, 50, 100, 200]
