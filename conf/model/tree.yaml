# One decision tree.
regression:
  _target_: sklearn.tree.DecisionTreeRegressor
classification:
  _target_: sklearn.tree.DecisionTreeClassifier
scale: false
curve:
  max_depth: [1, 2, 3, 4, 6, 8, 12, 16]
