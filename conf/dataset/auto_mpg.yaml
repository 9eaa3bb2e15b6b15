# Fuel economy of 392 cars.
source: auto_mpg
target: mpg
task: regression
drop: [name]
columns:
  origin: one-hot
