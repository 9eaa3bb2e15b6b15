# How good is the model on one split, and where does it err?
study:
  kind: holdout
  train_size: 0.75
