# Is one model really better than another?
model: [linear, knn, random_forest]
study:
  kind: cross_validation
  folds: 10
  repeats: 10
