"""The truth, and what a model predicts for it in each split of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from runner.data import Dataset


@dataclass(frozen=True, eq=False)
class Truth:
    y: np.ndarray
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    positive: int | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Truth":
        return cls(data.y, data.classes, data.positive)

    @cached_property
    def centre(self) -> float:
        return float(self.y.mean())

    @cached_property
    def deviation(self) -> np.ndarray:
        return (self.y - self.centre)[None]

    @cached_property
    def _running_sums(self) -> tuple[np.ndarray, np.ndarray, float]:
        ordered = np.sort(self.deviation[0])
        return ordered, np.append(0, np.cumsum(ordered)), ordered @ ordered

    def total_errors(self, constants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over all rows, the absolute and the squared errors of predicting each constant."""
        (ordered, sums, squares), guess = self._running_sums, constants - self.centre
        below, n = np.searchsorted(ordered, guess), len(ordered)
        absolute = guess * (2 * below - n) + sums[n] - 2 * sums[below]
        return absolute, squares - 2 * guess * sums[n] + n * guess**2

    def total(self) -> float:
        """Of the deviations, which only rounding keeps from zero."""
        return self._running_sums[1][-1]


class Predictions:
    """Arrays of shape (splits, rows), with a last axis of classes for scores and probabilities.

    An axis of length one stands for equal values along it. Classes are given by position, and a
    higher score makes a class more likely.
    """

    def __init__(
        self,
        truth: Truth,
        values: np.ndarray,
        scores: np.ndarray | None = None,
        probabilities: np.ndarray | None = None,
    ) -> None:
        self.truth, self.values = truth, values
        self.scores, self.probabilities = scores, probabilities

    @staticmethod
    def joined(parts: Sequence["Predictions"]) -> "Predictions":
        """The splits of all the parts, which must hold the same kinds of arrays."""
        if len(parts) == 1:
            return parts[0]
        kinds = zip(
            *((each.values, each.scores, each.probabilities) for each in parts), strict=True
        )
        values, *by_class = (None if kind[0] is None else np.concatenate(kind) for kind in kinds)
        assert values is not None
        return Predictions(parts[0].truth, values, *by_class)

    def at(self, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The values for these rows in these splits."""
        return entries(self.values, splits, rows)

    @cached_property
    def mean_errors(self) -> WeakKeyDictionary[Any, tuple[np.ndarray, np.ndarray]]:
        """By the `Rows` on which they have been worked out, since subsets and models share some."""
        return WeakKeyDictionary()

    @cached_property
    def absolute_error(self) -> np.ndarray:
        residual = self.truth.y - self.values
        return np.abs(residual, out=residual)

    @cached_property
    def squared_error(self) -> np.ndarray:
        return np.square(self.absolute_error)

    def total_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each split's absolute and squared errors, summed over all rows."""
        if self.values.shape[1] == 1:
            return self.truth.total_errors(self.values[:, 0])
        errors = self.absolute_error
        return np.vecdot(errors, np.ones(errors.shape[1])), np.vecdot(errors, errors)


class LinearPredictions(Predictions):
    """Weighted sums of a matrix's columns, worked out only for the rows that are asked about.

    This spares leave-one-out an array with a value for every pair of rows.
    """

    def __init__(
        self, truth: Truth, weights: np.ndarray, matrix: np.ndarray, gram: np.ndarray
    ) -> None:
        self.truth, self.weights, self.matrix, self.gram = truth, weights, matrix, gram
        self.scores = self.probabilities = None

    @cached_property
    def values(self) -> np.ndarray:  # type: ignore[override]
        return self.weights @ self.matrix.T

    def at(self, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if rows.size > len(self.matrix):
            return super().at(splits, rows)
        return np.vecdot(self.weights[splits], self.matrix[rows])

    def total_errors(self) -> tuple[np.ndarray, np.ndarray]:
        if "values" in vars(self) or len(self.weights) < self.matrix.shape[1]:
            return super().total_errors()
        # The fits differ little from a typical one, so most of its residuals keep their sign.
        matrix, typical = self.matrix, np.median(self.weights, axis=0)
        residual, shifts = self.truth.y - matrix @ typical, self.weights - typical
        unsure = np.abs(residual) <= np.abs(matrix) @ np.abs(shifts).max(axis=0)
        sign = np.sign(residual) * ~unsure
        absolute = sign @ residual - shifts @ (sign @ matrix)
        absolute += np.abs(residual[unsure] - shifts @ matrix[unsure].T).sum(axis=1)
        return absolute, residual @ residual + np.vecdot(
            shifts @ self.gram - 2 * residual @ matrix, shifts
        )


def entries(array: np.ndarray, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[splits, rows]`, where an axis of length one stands for all positions."""
    if len(array) == 1:
        return array[0].take(rows, axis=0, mode="clip")
    return array[splits, rows if array.shape[1] > 1 else rows * 0]
