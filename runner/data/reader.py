"""scikit-learn transformers that take new rows in the form that the training table had."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from runner.data.containers import as_container, as_view, take_columns
from runner.data.features import features_of, level_names, to_matrix
from runner.data.schema import Schema, find_positions
from runner.errors import InputError
from runner.io.frames import series_cells


class _Reader(TransformerMixin, BaseEstimator):
    """All that a reader knows was settled when the dataset was read, so it needs no fit."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns that new rows must have."""
        if not self.schema.named:
            raise AttributeError("feature_names_in_: the training table had no column names")
        return np.array(self._needed(), dtype=object)

    def _needed(self) -> list[str]:
        return self.schema.kept_names

    def _names(self) -> list[str]:
        return self._needed()

    def _positions(self, view: Any) -> list[int]:
        """Where the needed columns are: by name if both tables have names, else by position."""
        schema, width = self.schema, view.shape[1] if view.ndim > 1 else 1
        wanted = self._needed()
        if isinstance(view, pd.DataFrame) and schema.named and not _is_numbered(view, schema):
            own = [str(name).strip() for name in view.columns]
        else:
            others = [name for name in schema.names if name != schema.target]
            layouts = [names for names in (others, schema.names, wanted) if len(names) == width]
            if not layouts or view.ndim > 2:
                raise InputError(
                    f"X: its shape is {view.shape}, but the training table had {len(others):,} "
                    "columns. Pass the same columns, in the same order."
                )
            own = list(layouts[0])
        return list(range(width)) if own == wanted else find_positions(own, wanted)


class ColumnSelector(_Reader):
    """The columns of X that the estimator was fitted on, as they are."""

    def transform(self, X: Any) -> Any:
        X = as_container(X)
        return take_columns(X, self._positions(as_view(X)))


class ArrayReader(_Reader):
    """The columns of a numeric array that the model was fitted on, as floats."""

    def transform(self, X: Any) -> Any:
        view = as_view(as_container(X))
        positions = self._positions(view)
        if not sparse.issparse(view):
            view = np.asarray(view).reshape(len(view), -1)
        view = view if positions == list(range(view.shape[1])) else take_columns(view, positions)
        return view.astype(float, copy=False)


class TableReader(_Reader):
    """Types a table's columns as the training table's were: dates, units and categories.

    With `as_frame`, categories come out as text. Otherwise the result is a matrix of floats, in
    which a category is its position among the training levels, or -1 if it is unseen.
    """

    def __init__(self, schema: Schema, as_frame: bool = False) -> None:
        self.schema = schema
        self.as_frame = as_frame

    def transform(self, X: Any) -> Any:
        view, types = as_view(as_container(X)), self.schema.columns
        positions = self._positions(view)
        frame = pd.DataFrame(view.toarray() if sparse.issparse(view) else view)
        lines, values = np.arange(len(frame)), []
        for spec, position in zip(types, positions, strict=True):
            series = frame.iloc[:, position].infer_objects()
            cells = series_cells(spec.name, series, lines, in_memory=True)
            column = spec.read(cells)
            if spec.kind != "category":
                values += [part.astype(float, copy=False) for part in spec.encode(cells, column)]
                continue
            codes = column.values
            if spec.null_level is not None:
                codes = np.where(series.isna(), spec.null_level, codes)
            if self.as_frame:
                values.append(np.array(level_names(column.levels.to_pylist()), object)[codes])
            else:
                values.append(np.where(codes < len(spec.levels), codes, -1))
        if self.as_frame:
            return pd.DataFrame(dict(zip(self._names(), values, strict=True)))
        return to_matrix(values)

    def _needed(self) -> list[str]:
        return [spec.name for spec in self.schema.columns]

    def _names(self) -> list[str]:
        return [feature.name for spec in self.schema.columns for feature in features_of(spec)]


def _is_numbered(frame: pd.DataFrame, schema: Schema) -> bool:
    """Whether a frame has pandas' default numbers where the training table had names."""
    return frame.columns.tolist() == list(range(frame.shape[1])) and "0" not in schema.names
