# Would more rows help?
study:
  kind: learning_curve
  sizes: 0.1:0.8:0.1
  repeats: 30
