# How good are predictions that I already have?
dataset: example_predictions
study:
  kind: score_predictions
