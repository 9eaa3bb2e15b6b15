"""The fixed matrix from which least squares takes every split's sums."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

BLOCK_CELLS = 2**17
FEWEST_BLOCK_ROWS, SPARSE_BLOCK_ROWS = 50, 4096
SMALL_CELLS = 2**14
COPIED_CELLS = 2**22
SPARSE_WIDTH = 12  # columns for each entry of a row, from which sparse products are quicker
# By the address of a list of rows: how many of its rows have been summed, and their sums.
Prefixes = dict[tuple[int, ...], tuple[int, Any]]


@dataclass(frozen=True, eq=False)
class Design:
    """Columns: centred numbers, one-hot levels, centred y, flags for missing numbers, ones."""

    matrix: Any  # CSR if it is mostly levels
    n_numbers: int
    n_inputs: int  # numbers and levels
    gappy: np.ndarray  # the numbers that have a flag
    centres: np.ndarray  # of the numbers
    y_centre: float
    source: np.ndarray  # each input's column of the table
    weights: np.ndarray | None

    @classmethod
    def of(
        cls, table: np.ndarray, n_levels: Sequence[int], y: np.ndarray, weights: np.ndarray | None
    ) -> "Design":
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
        source = np.append(numbers, np.repeat(np.arange(len(n_levels)), n_levels))
        return cls(matrix, len(numbers), n_inputs, gappy, centre, y.mean(), source, weights)

    @cached_property
    def total(self) -> np.ndarray:
        """The sums of all rows, as `sums` gives them."""
        return self._in_blocks(np.arange(self.matrix.shape[0]), {})

    @cached_property
    def for_predicting(self) -> np.ndarray:
        """The dense matrix. A copy by columns is quicker to multiply, and worth it if small."""
        return np.asfortranarray(self.matrix) if self.matrix.size <= COPIED_CELLS else self.matrix

    def sums(self, subsets: Sequence[np.ndarray], prefixes: Prefixes) -> np.ndarray:
        """Each subset's Gram matrix.

        With weights it is weighted, and two more lines hold the plain sums and sums of squares,
        since the preprocessing takes no weights.
        """
        if self.weights is None and self._is_small:
            return self._stacked_sums(subsets)
        if self.weights is None and all(len(rows) == 1 for rows in subsets):
            rows = _dense(self.matrix[np.concatenate(subsets)])
            return np.einsum("si,sj->sij", rows, rows)
        return np.array([self._in_blocks(rows, prefixes) for rows in subsets])

    def observed(self, column: int, rows: np.ndarray) -> np.ndarray:
        """A number's values in these rows, less the missing ones."""
        for flag in np.flatnonzero(self.gappy == column).tolist():
            rows = rows[self._column(self.n_inputs + 1 + flag)[rows] == 0]
        return self._column(column)[rows]

    @property
    def _is_small(self) -> bool:
        """Then calls cost more than sums."""
        return isinstance(self.matrix, np.ndarray) and self.matrix.size <= SMALL_CELLS

    @cached_property
    def _block_rows(self) -> int:
        """The usual sizes are twentieths of the table, so they leave few rows over."""
        n_rows, width = self.matrix.shape
        if sparse.issparse(self.matrix):  # a call costs more than its rows
            return max(n_rows // 8, SPARSE_BLOCK_ROWS)
        twentieth = n_rows // 20
        parts = -(-twentieth * width // BLOCK_CELLS) or 1
        return max(twentieth // parts, FEWEST_BLOCK_ROWS, width // 8)

    def _stacked_sums(self, subsets: Sequence[np.ndarray]) -> np.ndarray:
        by_length = defaultdict(list)
        for position, rows in enumerate(subsets):
            by_length[len(rows)].append(position)
        sums = np.empty((len(subsets), *self.total.shape))
        for positions in by_length.values():
            blocks = self.matrix.take([subsets[position] for position in positions], axis=0)
            sums[positions] = blocks.mT @ blocks
        return sums

    def _in_blocks(self, rows: np.ndarray, prefixes: Prefixes) -> Any:
        """Lists that start alike share their whole blocks, which changes no bit of their sums."""
        step = self._block_rows
        key, whole = (rows.ctypes.data, *rows.strides), len(rows) // step * step
        start, running = prefixes.get(key, (0, None))
        if start > whole:
            start, running = 0, None
        for first in range(start, len(rows), step):
            sums = self._sums(rows[first : first + step])
            running = sums if running is None else np.add(running, sums, out=sums)
            if first < whole:
                prefixes[key] = first + step, running
        return running

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        is_dense = isinstance(self.matrix, np.ndarray)
        block = self.matrix.take(rows, axis=0) if is_dense else self.matrix[rows]
        if self.weights is None:
            return np.dot(block.T, block) if is_dense else _dense(block.T @ block)
        ones, rooted = np.ones(len(rows)), block * np.sqrt(self.weights[rows])[:, None]
        return np.vstack([_dense(rooted.T @ rooted), ones @ block, ones @ (block * block)])

    def _column(self, position: int) -> np.ndarray:
        return _dense(self.matrix[:, position : position + 1])[:, 0]


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray(order="C") if sparse.issparse(matrix) else matrix
