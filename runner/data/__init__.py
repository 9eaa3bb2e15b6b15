"""Read a table, type its columns, and make a Dataset of it."""

from runner.data.arrays import from_arrays
from runner.data.containers import take_columns, take_rows
from runner.data.dataset import Dataset, Feature, Scaling, Task
from runner.data.new_rows import NewRows, read_new_rows
from runner.data.predictions import load_predictions, predictions_from_arrays
from runner.data.settings import DatasetConfig
from runner.data.sources import load_dataset
from runner.io.options import DEFAULT_MAX_BYTES

__all__ = [
    "DEFAULT_MAX_BYTES",
    "Dataset",
    "DatasetConfig",
    "Feature",
    "NewRows",
    "Scaling",
    "Task",
    "from_arrays",
    "load_dataset",
    "load_predictions",
    "predictions_from_arrays",
    "read_new_rows",
    "take_columns",
    "take_rows",
]
