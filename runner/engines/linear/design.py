"""The fixed matrix from which least squares takes every split's sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

BLOCK_CELLS = 2**17
COPIED_CELLS = 2**22
SPARSE_WIDTH = 12  # columns for each entry of a row, from which sparse products are quicker


@dataclass(frozen=True, eq=False)
class Design:
    """Columns: centred numbers, one-hot levels, centred y, flags for missing numbers, ones."""

    matrix: Any  # CSR if it is mostly levels
    n_numbers: int
    n_inputs: int  # numbers and levels
    gappy: np.ndarray  # the numbers that have a flag
    centres: np.ndarray  # of the numbers
    y_centre: float

    @classmethod
    def of(cls, table: np.ndarray, n_levels: Sequence[int], y: np.ndarray) -> "Design":
        """`n_levels` is 0 for each column of numbers."""
        numbers, categories = (np.flatnonzero(np.sign(n_levels) == kind) for kind in (0, 1))
        gappy = np.flatnonzero(np.isnan(table.sum(axis=0, dtype=float))[numbers])
        n_inputs = len(numbers) + sum(n_levels)
        is_sparse = n_inputs > SPARSE_WIDTH * (len(n_levels) + len(gappy) + 2)
        target = len(numbers) if is_sparse else n_inputs
        matrix: Any = np.zeros((len(y), target + len(gappy) + 2))
        centred = matrix[:, : len(numbers)]
        centred[:] = table[:, numbers] if len(categories) else table
        centre = centred.mean(axis=0)
        for flag, column in enumerate(gappy.tolist(), start=target + 1):
            missing = matrix[:, flag] = np.isnan(centred[:, column])
            centre[column] = centred[~missing, column].sum() / max((~missing).sum(), 1)
            centred[missing, column] = centre[column]
        centred -= centre
        matrix[:, target], matrix[:, -1] = y - y.mean(), 1.0
        hot = table[:, categories].astype(int) + (np.cumsum(n_levels) - n_levels)[categories]
        if is_sparse:
            ends = np.arange(len(y) + 1) * len(categories)
            levels = sparse.csr_array(
                (np.ones(hot.size), hot.ravel(), ends), (len(y), sum(n_levels))
            )
            before, after = map(sparse.csr_array, np.hsplit(matrix, [target]))
            matrix = sparse.hstack([before, levels, after], "csr")
        else:
            np.put_along_axis(matrix, len(numbers) + hot, 1.0, axis=1)
        return cls(matrix, len(numbers), n_inputs, gappy, centre, y.mean())

    @cached_property
    def total(self) -> np.ndarray:
        return _dense(self.matrix.T @ self.matrix)

    @cached_property
    def for_predicting(self) -> np.ndarray:
        """The dense matrix. A copy by columns is quicker to multiply, and worth it if small."""
        return np.asfortranarray(self.matrix) if self.matrix.size <= COPIED_CELLS else self.matrix

    def rows(self, positions: Any) -> np.ndarray:
        return _dense(self.matrix[positions])

    def grams(self, subsets: Sequence[np.ndarray], prefixes: dict[int, list[np.ndarray]]) -> Any:
        if all(len(rows) == 1 for rows in subsets):
            rows = self.rows(np.concatenate(subsets))
            return np.einsum("si,sj->sij", rows, rows)
        return np.array([self.gram(rows) for rows in subsets])

    def gram(self, rows: np.ndarray) -> np.ndarray:
        if sparse.issparse(self.matrix):
            block = self.matrix[rows]
            return _dense(block.T @ block)
        step = max(BLOCK_CELLS // self.matrix.shape[1], 1000)
        if len(rows) > step:  # in blocks that stay in the cache
            return sum(self.gram(rows[start : start + step]) for start in range(0, len(rows), step))  # type: ignore[return-value]
        block = self.matrix.take(rows, axis=0)
        return np.dot(block.T, block)

    def observed(self, column: int, rows: np.ndarray) -> np.ndarray:
        """A number's values in these rows, less the missing ones."""
        for flag in np.flatnonzero(self.gappy == column).tolist():
            rows = rows[self._column(self.n_inputs + 1 + flag)[rows] == 0]
        return self._column(column)[rows]

    def _column(self, position: int) -> np.ndarray:
        return _dense(self.matrix[:, position : position + 1])[:, 0]


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray(order="C") if sparse.issparse(matrix) else matrix
