# Which value of a parameter overfits or underfits?
model: ridge
study:
  kind: validation_curve
  folds: 5
  repeats: 3
