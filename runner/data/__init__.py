"""Read a table, type its columns, and make a Dataset of it."""

from runner.data.arrays import from_arrays
from runner.data.dataset import Dataset, Feature, Scaling, Task, take_rows
from runner.data.predictions import load_predictions, predictions_from_arrays
from runner.data.settings import DatasetConfig
from runner.data.sources import load_dataset
from runner.data.unpack import DEFAULT_MAX_BYTES

__all__ = [
    "DEFAULT_MAX_BYTES",
    "Dataset",
    "DatasetConfig",
    "Feature",
    "Scaling",
    "Task",
    "from_arrays",
    "load_dataset",
    "load_predictions",
    "predictions_from_arrays",
    "take_rows",
]
