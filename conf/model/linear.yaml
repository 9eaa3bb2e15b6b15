# Least squares, or logistic regression for classes.
regression:
  _target_: sklearn.linear_model.LinearRegression
  # The default drops directions that ill-conditioned tables need.
  tol: 1e-12
classification:
  _target_: sklearn.linear_model.LogisticRegression
  max_iter: 1000
scale: true
curve:
  # The first that the estimator has. From scikit-learn 1.10, alpha replaces C.
  alpha: [0.000001, 0.00001, 0.0001, 0.001, 0.01, 0.1, 1]
  C: [0.001, 0.01, 0.1, 1, 10, 100, 1000]
  fit_intercept: [true, false]
