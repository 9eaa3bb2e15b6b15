# Is the score better than chance?
study:
  kind: permutation_test
  permutations: 1000
  folds: 5
