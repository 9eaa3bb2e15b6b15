"""A Python caller's X: what their own estimators get of it, and what the data checks see."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.data.categories import read_labels
from runner.data.column import in_order
from runner.data.containers import as_view, count_rows, stack_rows, take_columns, take_rows
from runner.data.dataset import Dataset, Feature
from runner.data.dates import read_dates
from runner.data.features import level_names, to_matrix
from runner.data.schema import find_positions
from runner.data.settings import prefix_errors
from runner.errors import InputError
from runner.io.frames import series_cells
from runner.io.table import Table


@dataclass(frozen=True, eq=False)
class Raw:
    container: Any  # as the caller passed it
    borrowed: tuple[str, ...] | None = None  # another table's names, where columns go by position

    @cached_property
    def view(self) -> Any:
        return as_view(self.container)

    @property
    def is_frame(self) -> bool:
        return isinstance(self.view, pd.DataFrame)

    @property
    def has_names(self) -> bool:
        return isinstance(self.view, pd.DataFrame | pd.Series)

    @property
    def is_numeric_array(self) -> bool:
        return not self.has_names and self.view.dtype.kind in "fiub" and self.view.ndim <= 2

    @cached_property
    def names(self) -> tuple[str, ...]:
        view = self.view
        if self.borrowed is not None:
            return self.borrowed
        if self.is_frame:
            return tuple(str(name).strip() for name in view.columns)
        if getattr(view, "name", None) is not None:
            return (str(view.name).strip(),)
        return tuple(f"x{position}" for position in range(view.shape[1] if view.ndim > 1 else 1))

    def like(self, training: "Raw") -> "Raw":
        """As test rows. Their columns go by name only if both tables are frames."""
        if self.is_frame and training.is_frame:
            return self
        if (width := len(self.names)) != (needed := len(training.names)):
            raise InputError(f"test: its X has {width:,} columns, but X has {needed:,}.")
        return Raw(self.container, training.names)

    def table(self) -> Table:
        view = self.view
        if sparse.issparse(view):
            raise InputError("X: it is sparse, so its columns cannot be typed. Make it dense.")
        if view.ndim > 2:
            raise InputError(
                f"X: its shape is {view.shape}, but named models need rows by columns."
            )
        if not self.names:
            raise InputError("X: it has no columns.")
        frame = pd.DataFrame(view) if self.has_names else pd.DataFrame(view).infer_objects()
        lines, pairs = np.arange(len(frame)), zip(self.names, frame.items(), strict=True)
        return Table("X", [series_cells(n, each, lines, in_memory=True) for n, (_, each) in pairs])

    def floats(self, kept: tuple[int, ...] | None = None) -> np.ndarray | None:
        """A frame's values, usually without a copy, if all are floats."""
        if not self.is_frame:
            return None
        frame = self.view if kept is None else self.view.take(kept, axis=1)
        return frame.to_numpy() if set(frame.dtypes) == {np.dtype(float)} else None


def with_raw(
    dataset: Dataset, X: Raw, test: Raw | None, kept: tuple[int, ...] | None, pairwise: bool
) -> Dataset:
    """Add the caller's own container, cut to the dataset's rows and the columns `kept`."""
    rows, test_rows = dataset.source_rows()
    n_rows = count_rows(X.container)
    raw = X.container if kept is None else take_columns(X.container, kept)
    if pairwise and (X.view.ndim != 2 or len(X.names if kept is None else kept) != n_rows):
        raise InputError(
            f"X: its shape is {X.view.shape}, but a precomputed kernel or distance matrix must be "
            "square, with a column for each row."
        )
    raw = raw if len(rows) == n_rows else take_rows(raw, rows)
    if test is not None:
        more = test.container
        if kept is not None or X.names != test.names:
            with prefix_errors("test"):
                wanted = X.names if kept is None else [X.names[position] for position in kept]
                more = take_columns(more, find_positions(test.names, wanted))
        raw = stack_rows(raw, take_rows(more, test_rows))
    if pairwise and (len(rows) < n_rows or test is not None):
        # Test rows are never trained on, so their columns only make the matrix square.
        raw = take_columns(raw, np.r_[rows, np.zeros_like(test_rows)])
    return replace(dataset, raw=raw, pairwise=pairwise)


def with_matrix(dataset: Dataset, X: Raw, prepare: bool) -> Dataset:
    """Add the matrix of a numeric array; or of anything else, what the data checks can use."""
    if not X.is_numeric_array:
        is_table = X.view.ndim == 2 or (X.has_names and X.view.dtype.kind in "fiub")
        return _for_checks(dataset, X) if is_table and X.view.size else dataset
    matrix = X.view.astype(float, copy=False)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if prepare and not matrix.shape[1]:
        raise InputError("X: it has no columns.")
    if prepare and np.isinf(matrix.data if sparse.issparse(matrix) else matrix).any():
        rows, columns, values = sparse.find(matrix)
        at = np.argmax(np.isinf(values))
        raise InputError(
            f"X: row {dataset.rows[rows[at]]}, column {columns[at]} is infinite. "
            "Correct it, or make it NaN to have it imputed."
        )
    return replace(dataset, matrix=matrix, features=tuple(map(Feature, X.names)))


def _for_checks(dataset: Dataset, X: Raw) -> Dataset:
    """Each column as numbers or codes. Nothing is judged, as no model is fitted on these."""
    if (block := X.floats()) is not None:
        return replace(dataset, matrix=block, features=tuple(map(Feature, X.names)))
    features, values = [], []
    for cells in X.table().columns:
        if cells.is_text:
            column = read_labels(replace(cells, verbatim=True))
            levels, codes = in_order(column.levels, column.values)
            features.append(Feature(cells.name, "category", level_names(levels)))
            values.append(codes)
        else:
            dates = read_dates(cells)
            features.append(Feature(cells.name, "date" if dates else "number"))
            values.append(dates.values if dates else cells.values)
    return replace(dataset, matrix=to_matrix(values), features=tuple(features))
