# Every study that applies, with checks for leaks, as plain answers.
model: [linear, random_forest]
study:
  kind: audit
  folds: 5
  repeats: 4
  sizes: 0.5:0.9:0.1
