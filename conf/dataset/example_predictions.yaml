# Three models' out-of-fold predictions for the breast cancer table.
source: example_predictions
target: truth
