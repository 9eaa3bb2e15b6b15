# Every study that applies, with checks for leaks, as plain answers.
model: [linear, random_forest]
study:
  kind: audit
  folds: 5
  repeats: null  # 4, or fewer on a large table
  sizes: 0.5:0.9:0.1
