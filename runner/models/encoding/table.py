"""A table's columns as numbers or as levels, converted once for all splits and models."""

from collections.abc import Callable, Hashable
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from runner.data.containers import as_view, take_rows

T = TypeVar("T")
BLOCK_CELLS = 2**14
MOST_KEPT = 16


class Unsupported(Exception):
    """Left to scikit-learn's own steps, which also have the right errors and warnings."""


class Levels(NamedTuple):
    values: list[Any]  # sorted
    codes: np.ndarray  # positions in `values`; a gap gets the one after the last
    has_gaps: bool

    @property
    def is_text(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], str)


class Table:
    """A DataFrame, or a two-dimensional array of numbers."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.is_frame = isinstance(source, pd.DataFrame)
        self._levels: dict[int, Levels] = {}
        self._kept: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, source: Any) -> "Table | None":
        if isinstance(source, np.ma.MaskedArray | np.matrix):
            return None
        view = as_view(source)
        if isinstance(view, pd.DataFrame):
            return cls(view) if view is source or _reads_alike(view) else None
        is_array = isinstance(view, np.ndarray) and view.ndim == 2
        return cls(view) if is_array and view.dtype.kind in "fiub" else None

    @cached_property
    def head(self) -> Any:
        """A few rows, laid out in memory as a split's would be."""
        return take_rows(self.source, np.array([1, 0, 0]))

    @cached_property
    def kinds(self) -> np.ndarray:
        """By column: f for float64, i for integers, b for booleans, n for narrow floats, else O."""
        if self.is_frame:
            return np.array([_kind(dtype) for dtype in self.source.dtypes], dtype=str)
        return np.full(self.source.shape[1], _kind(self.source.dtype))

    @cached_property
    def matrix(self) -> np.ndarray:
        """As float64. A column that holds no numbers is zeros."""
        numeric = self.kinds != "O"
        if numeric.all():
            matrix = np.asarray(self.source, dtype=float)
            return matrix if matrix.flags.forc else matrix.copy()
        matrix = np.zeros(self.source.shape, order="F")
        matrix[:, numeric] = self.source.iloc[:, numeric].to_numpy(float)
        return matrix

    @cached_property
    def gaps(self) -> np.ndarray:
        """Whether each column has a NaN or an infinity."""
        with np.errstate(all="ignore"):
            return ~np.isfinite(np.ones(len(self.matrix)) @ self.matrix)

    @cached_property
    def infinite(self) -> np.ndarray:
        infinite = self.gaps.copy()
        infinite[self.gaps] = np.isinf(self.matrix[:, self.gaps]).any(axis=0)
        return infinite

    @cached_property
    def largest(self) -> float:
        low, high = (each.reduce(self.matrix, axis=None, initial=0) for each in (np.fmin, np.fmax))
        return float(max(high, -low))

    def numbers(self, rows: np.ndarray, columns: np.ndarray | None, by_rows: bool) -> np.ndarray:
        """A copy of these rows and columns, or of all columns, in C or in Fortran order."""
        matrix = self.matrix
        if not matrix.flags.c_contiguous:
            part = (matrix.T if columns is None else matrix.T[columns]).take(rows, axis=1).T
            return np.ascontiguousarray(part) if by_rows else part
        if by_rows and columns is None:
            return matrix.take(rows, axis=0)
        width = matrix.shape[1] if columns is None else len(columns)
        part = np.empty((len(rows), width), order="C" if by_rows else "F")
        step = max(BLOCK_CELLS // matrix.shape[1], 64)
        for start in range(0, len(rows), step):  # in blocks that stay in the cache
            block = matrix.take(rows[start : start + step], axis=0)
            part[start : start + step] = block if columns is None else block[:, columns]
        return part

    def levels(self, column: int) -> Levels:
        if column not in self._levels:
            values = self.source.iloc[:, column] if self.is_frame else self.source[:, column]
            self._levels[column] = _levels(values)
        return self._levels[column]

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """A cache of few entries, since each of an ablation's models has its own."""
        if key not in self._kept:
            if len(self._kept) == MOST_KEPT:
                self._kept = {}
            return self._kept.setdefault(key, make())
        return self._kept[key]


def _reads_alike(copy: pd.DataFrame) -> bool:
    """Whether scikit-learn treats another library's frame as it does this copy in pandas.

    From the original it gets missing text as None, which is a level. Numbers that are not float64
    come as float64 in another layout, and the layout decides ties.
    """
    converted = any(_kind(dtype) in "nib" for dtype in copy.dtypes)
    return not (converted or copy.select_dtypes(exclude="number").isna().any(axis=None))


def _kind(dtype: Any) -> str:
    if not isinstance(dtype, np.dtype) or dtype.kind not in "fiub":
        return "O"
    if dtype.kind == "f":
        return "f" if dtype == np.float64 else "n"
    return "b" if dtype.kind == "b" else "i"


def _levels(column: Any) -> Levels:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise Unsupported("a column holds lists or the like") from error
    values, gaps = distinct.tolist(), codes < 0
    if not any(all(isinstance(value, kind) for value in values) for kind in (str, Real)):
        raise Unsupported("a column is neither all text nor all numbers")
    has_gaps = bool(gaps.any())
    if has_gaps:
        # scikit-learn takes None for a level, and refuses pd.NA.
        marks = [getattr(column.dtype, "na_value", np.nan)]
        marks = np.asarray(column)[gaps].tolist() if column.dtype == object else marks
        if not all(isinstance(mark, float) for mark in marks):
            raise Unsupported("a column marks its gaps otherwise than by NaN")
    order = sorted(range(len(values)), key=values.__getitem__)
    rank = np.argsort([*order, len(values)]).astype(np.int32)
    return Levels([values[place] for place in order], rank[codes], has_gaps)
