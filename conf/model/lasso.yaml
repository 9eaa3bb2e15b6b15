# A linear model with a penalty on absolute weights.
regression:
  _target_: sklearn.linear_model.Lasso
classification:
  _target_: sklearn.linear_model.LogisticRegression
  l1_ratio: 1.0
  solver: saga
  tol: 1e-3
  max_iter: 2000
  curve:
    # The first that the estimator has. From scikit-learn 1.10, alpha replaces C.
    alpha: [0.00001, 0.0001, 0.001, 0.01, 0.1]
    C: [0.01, 0.1, 1, 10, 100]
scale: true
curve:
  alpha: [0.001, 0.01, 0.1, 1, 10, 100]
