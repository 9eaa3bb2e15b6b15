# The nearest neighbours' mean or vote.
regression:
  _target_: sklearn.neighbors.KNeighborsRegressor
classification:
  _target_: sklearn.neighbors.KNeighborsClassifier
scale: true
curve:
  n_neighbors: [1, 2, 3, 5, 8, 13, 21, 34]
