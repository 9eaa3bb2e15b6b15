# Three of the cars' features, transformed.
source: auto_mpg
target: mpg
task: regression
features: [acceleration, weight, origin]
columns:
  acceleration: min-max
  weight: [log, standardise]
  origin: one-hot
