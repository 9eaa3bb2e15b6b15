"""Whether a model's rows suit the faster engines."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from runner.models import Model, encoded_width, scalings
from runner.study import Study

LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
NOT_DENSE = "X is not dense and finite"


def plain_matrix(study: Study) -> np.ndarray | None:
    """The user's X as scikit-learn would convert it, if it is dense, numeric and finite."""

    def convert() -> np.ndarray | None:
        table = study.data.original
        if isinstance(table, pd.DataFrame):
            if not all(isinstance(t, np.dtype) and t.kind in "fiub" for t in table.dtypes):
                return None
            table = table.to_numpy(np.result_type(*table.dtypes))
        dense = isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "fiub"
        return table if dense and np.isfinite(table).all() else None

    return study.once("plain matrix", convert)


def dense_matrix(model: Model, study: Study) -> np.ndarray | None:
    """What this model's rows are made from, unless that is beyond the faster engines."""
    matrix = study.data.matrix if model.preprocess else plain_matrix(study)
    return matrix if isinstance(matrix, np.ndarray) else None


def beyond_float32(model: Model, study: Study) -> str | None:
    """Why this model's rows cannot go to a tree unchecked, if they cannot."""
    matrix = dense_matrix(model, study)
    if matrix is None:
        return NOT_DENSE
    largest = study.once(("largest", model.preprocess), lambda: _largest(matrix))
    return "X overflows float32" if largest > LARGEST_FLOAT32 else None


def beyond_float64(model: Model, study: Study) -> str | None:
    """Why scikit-learn would not get this model's rows as finite float64, if it would not."""
    matrix = dense_matrix(model, study)
    if matrix is None:
        return NOT_DENSE
    narrow = matrix.dtype.kind == "f" and matrix.dtype != np.float64
    return f"scikit-learn fits {matrix.dtype} at that precision" if narrow else None


def _largest(matrix: np.ndarray) -> float:
    return max(float(np.nanmax(matrix)), -float(np.nanmin(matrix)))


class LinearColumns(NamedTuple):
    """A preprocessing of mean imputation, scaling and plain one-hot columns, and its table."""

    table: np.ndarray  # NaN for a gap, and a category's codes; ablated models share it
    n_levels: list[int]  # of each column; 0 for numbers
    scalings: np.ndarray  # of each column of numbers
    used: np.ndarray  # the columns that the model gets, rising


def linear_columns(model: Model, study: Study) -> LinearColumns | None:
    if beyond_float64(model, study):
        return None
    table = dense_matrix(model, study)
    assert table is not None
    used = np.arange(table.shape[1])
    if not model.preprocess:
        return LinearColumns(
            table, [0] * len(used), np.full(len(used), model.scaler or "none"), used
        )
    features = study.data.features
    n_levels = [len(feature.levels) for feature in features]
    return LinearColumns(table, n_levels, scalings(features, model.scale), used)


def input_width(model: Model, study: Study) -> int:
    """The most columns that the estimator gets."""
    return encoded_width(study.data.features) if model.preprocess else study.data.original.shape[1]
