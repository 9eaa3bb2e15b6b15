"""The truth, and what a model predicts for it in each split of a batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from runner.data import Dataset

MeanErrors = tuple[np.ndarray, np.ndarray]  # absolute and squared, for each split
MOST_KEPT_CLASSES = 12  # with more, a run stores no scores or curves for each class


@dataclass(frozen=True, eq=False)
class Truth:
    """`y` has shape (rows,), or (splits, rows) where each split has its own permuted target."""

    y: np.ndarray
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    positive: int | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Truth":
        return cls(data.y, data.classes, data.positive, data.weights)

    def at(self, rows: np.ndarray) -> "Truth":
        weights = None if self.weights is None else self.weights[rows]
        return Truth(self.y[..., rows], self.classes, self.positive, weights)

    @property
    def n_rows(self) -> int:
        return self.y.shape[-1]

    @cached_property
    def by_split(self) -> np.ndarray:
        return np.atleast_2d(self.y)

    @cached_property
    def row_weights(self) -> np.ndarray:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @cached_property
    def centre(self) -> np.ndarray:
        """The whole table's mean, for each row of `by_split`."""
        return np.average(self.by_split, axis=1, weights=self.weights)

    @cached_property
    def _running_sums(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The sorted deviations, the running weight, their running sum, and their total square."""
        order = np.argsort(self.y)
        ordered, weights = self.y[order] - self.centre, self.row_weights[order]
        terms = weights * ordered
        return (
            ordered,
            np.append(0, weights.cumsum()),
            np.append(0, terms.cumsum()),
            terms @ ordered,
        )

    def total_errors(self, constants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over all rows, the absolute and the squared errors of predicting each constant."""
        (ordered, weight, sums, squares), guess = self._running_sums, constants - self.centre
        below = np.searchsorted(ordered, guess)
        absolute = guess * (2 * weight[below] - weight[-1]) + sums[-1] - 2 * sums[below]
        return absolute, squares - 2 * guess * sums[-1] + weight[-1] * guess**2

    @property
    def total_deviation(self) -> float:
        """Only rounding keeps this from zero."""
        return self._running_sums[2][-1]


class FittedModel(NamedTuple):
    """One split's fitted pipeline, for a `scorer(estimator, X, y)`."""

    estimator: Any
    take: Callable[[np.ndarray], Any]  # from rows to the X that the estimator takes for them


class Predictions:
    """Arrays of shape (splits, rows), with a last axis of classes for scores and probabilities.

    An axis of length one stands for equal values along it. Classes are given by position, and a
    higher score makes a class more likely.
    """

    chosen: dict[str, Any] | None = None  # the parameters that tuning picked
    fitted: FittedModel | None = None  # an engine sets it where a metric needs the estimator

    def __init__(
        self,
        truth: Truth,
        values: np.ndarray,
        scores: np.ndarray | None = None,
        probabilities: np.ndarray | None = None,
    ) -> None:
        self.truth, self.values = truth, values
        self.scores, self.probabilities = scores, probabilities
        self.mean_errors: dict[object, MeanErrors] = {}  # kept here by the `Rows` that found them

    def at(self, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The values for these rows in these splits."""
        return entries(self.values, splits, rows)

    @cached_property
    def has_decisions(self) -> bool:
        """Whether the scores come from a decision function, and are not just the probabilities."""
        if self.scores is None or self.probabilities is None:
            return self.scores is not None
        return not np.array_equal(self.scores, self.probabilities)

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
        weights = self.truth.row_weights
        return np.vecdot(self.absolute_error, weights), np.vecdot(self.squared_error, weights)


def entries(array: np.ndarray, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[splits, rows]`, where an axis of length one stands for all positions."""
    if len(array) == 1:
        return array[0].take(rows, axis=0, mode="clip")
    if array.shape[1] == 1:
        return array[:, 0].take(np.broadcast_to(splits, rows.shape), axis=0)
    return array.reshape(-1, *array.shape[2:]).take(splits * array.shape[1] + rows, axis=0)
