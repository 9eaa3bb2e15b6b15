"""A linear model's predictions, from its coefficients."""

from functools import cached_property

import numpy as np

from runner.metrics import Predictions, Truth

CACHED_CELLS = 2**15  # of a matrix, which stay in the processor's cache from split to split


class LinearPredictions(Predictions):
    """For leave-one-out, which this spares an array with a value for every pair of rows."""

    def __init__(
        self, truth: Truth, coefficients: np.ndarray, matrix: np.ndarray, gram: np.ndarray
    ) -> None:
        self.truth, self.coefficients, self.matrix, self.gram = truth, coefficients, matrix, gram
        self.scores = self.probabilities = None
        self.mean_errors = {}

    @cached_property
    def values(self) -> np.ndarray:  # type: ignore[override]
        return predicted(self.coefficients, self.matrix)

    def at(self, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if rows.size > len(self.coefficients):
            return super().at(splits, rows)
        return np.vecdot(self.coefficients[splits], np.ascontiguousarray(self.matrix[rows]))

    def total_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """The rounding depends on the whole batch, whose splits are therefore fixed."""
        if len(self.coefficients) < self.matrix.shape[1]:
            return super().total_errors()
        # The fits differ little from a typical one, so most of its residuals keep their sign.
        matrix, weights = self.matrix, self.truth.row_weights
        typical = np.median(self.coefficients, axis=0)
        residual, shifts = self.truth.y - matrix @ typical, self.coefficients - typical
        unsure = np.abs(residual) <= np.abs(matrix) @ np.abs(shifts).max(axis=0)
        sign = np.sign(residual) * ~unsure * weights
        absolute = sign @ residual - shifts @ (sign @ matrix)
        absolute += np.abs(residual[unsure] - shifts @ matrix[unsure].T) @ weights[unsure]
        weighted = residual * weights
        squared = np.vecdot(shifts @ self.gram - 2 * weighted @ matrix, shifts)
        return absolute, weighted @ residual + squared


def predicted(coefficients: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A product for each split, since one for them all would round by how many there are."""
    (n_rows, width), each = matrix.shape, np.ascontiguousarray(coefficients)[:, None]
    values, step = np.empty((len(each), 1, n_rows)), max(CACHED_CELLS // width, 256)
    for start in range(0, n_rows, step):
        block = slice(start, start + step)
        np.matmul(each, matrix[block].T, out=values[:, :, block])
    return values[:, 0]
