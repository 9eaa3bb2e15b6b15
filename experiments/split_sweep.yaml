# How do train and test error move with the split size?
dataset: boston_selected
study:
  kind: split_sweep
  sizes: 0.5:0.95:0.05
  repeats: 100
