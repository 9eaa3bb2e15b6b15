"""What a metric is computed from. The first axis of every array runs over a batch of splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from runner.data import Dataset

# Above this share of the table, weighting all rows is quicker than picking some out.
DENSE_SHARE = 1 / 8


@dataclass(frozen=True, eq=False)
class Truth:
    y: np.ndarray
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    positive: int | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Truth":
        return cls(data.y, data.classes, data.positive)

    @cached_property
    def deviation(self) -> np.ndarray:
        return (self.y - self.y.mean())[None]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays of shape (splits, rows), with a last axis of classes for scores and probabilities.

    An axis of length one stands for equal values along it. Classes are given by position.
    """

    truth: Truth
    values: np.ndarray
    scores: np.ndarray | None = None  # a higher score makes the class more likely
    probabilities: np.ndarray | None = None

    @cached_property
    def absolute_error(self) -> np.ndarray:
        residual = self.truth.y - self.values
        return np.abs(residual, out=residual)

    @cached_property
    def squared_error(self) -> np.ndarray:
        return np.square(self.absolute_error)


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of one subset in each split, as whole-number weights."""

    truth: Truth
    weights: np.ndarray
    count: np.ndarray  # the sum of the weights
    index: np.ndarray | None = None  # which rows the weights are for; all rows if None

    @classmethod
    def of(cls, truth: Truth, subsets: Sequence[np.ndarray]) -> "Rows":
        sizes = np.array([len(subset) for subset in subsets])
        if len(subsets) == 1:
            return cls(truth, np.ones((1, sizes[0])), sizes, subsets[0][None])
        if sizes.max() > DENSE_SHARE * len(truth.y):
            weights = np.zeros((len(subsets), len(truth.y)))
            for weight, subset in zip(weights, subsets, strict=True):
                weight[subset] = 1.0
            return cls(truth, weights, sizes)
        used = np.arange(sizes.max()) < sizes[:, None]
        index = np.zeros(used.shape, int)
        index[used] = np.concatenate(subsets)
        return cls(truth, used * 1.0, sizes, index)

    def others(self) -> "Rows":
        """All the rows that these are not."""
        count = len(self.truth.y) - self.count
        if self.index is None:
            return Rows(self.truth, 1 - self.weights, count)
        weights = np.ones((len(count), len(self.truth.y)))
        weights[np.nonzero(self.weights)[0], self.index[self.weights > 0]] = 0.0
        return Rows(self.truth, weights, count)

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From values for all rows, those that line up with `weights`."""
        if self.index is None or values.shape[1] == 1:
            return values
        if len(values) == 1:
            return values[0][self.index]
        return values[np.arange(len(values))[:, None], self.index]

    def mean(self, picked: np.ndarray) -> np.ndarray:
        return np.vecdot(self.weights, picked) / self.count

    def count_by_class(self, labels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        n_splits, n_classes = len(self.weights), len(self.truth.classes)
        cells = labels + np.arange(n_splits)[:, None] * n_classes
        weights = self.weights if where is None else self.weights * where
        cells = np.broadcast_to(cells, weights.shape)
        return np.bincount(cells.ravel(), weights.ravel(), n_splits * n_classes).reshape(
            n_splits, -1
        )

    @cached_property
    def actual(self) -> np.ndarray:
        return self.pick(self.truth.y[None])

    @cached_property
    def support(self) -> np.ndarray:
        return self.count_by_class(self.actual)

    @cached_property
    def own_mean(self) -> Predictions:
        """Predicting the mean of these very rows."""
        return Predictions(self.truth, self.mean(self.actual)[:, None])

    @cached_property
    def spread(self) -> tuple[np.ndarray, np.ndarray]:
        """The truth's mean absolute and mean squared deviation; NaN where it is constant."""
        sample, centre = Sample(self, self.own_mean), self.own_mean.values[:, 0]
        absolute, squared = sample.mean_absolute_error, sample.mean_squared_error
        # What rounding alone leaves of a constant.
        constant = absolute <= np.abs(centre) * np.finfo(float).eps * (4 + np.sqrt(self.count))
        return np.where(constant, np.nan, absolute), np.where(constant, np.nan, squared)


@dataclass(frozen=True, eq=False)
class Sample:
    """One model's predictions on one subset of each split."""

    rows: Rows
    predictions: Predictions

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.rows.pick(self.predictions.values)

    @cached_property
    def absolute_error(self) -> np.ndarray:
        if self.rows.index is None:  # over all rows, so that the subsets share it
            return self.predictions.absolute_error
        return np.abs(self.rows.actual - self.predicted)

    @cached_property
    def squared_error(self) -> np.ndarray:
        return self.predictions.squared_error if self.rows.index is None else self.absolute_error**2

    @cached_property
    def mean_squared_error(self) -> np.ndarray:
        return self.rows.mean(self.squared_error)

    @cached_property
    def mean_absolute_error(self) -> np.ndarray:
        return self.rows.mean(self.absolute_error)

    @cached_property
    def hits(self) -> np.ndarray:
        """For each class, the rows that are rightly given it."""
        return self.rows.count_by_class(self.rows.actual, self.rows.actual == self.predicted)

    @cached_property
    def calls(self) -> np.ndarray:
        """For each class, the rows that are given it."""
        return self.rows.count_by_class(self.predicted)

    def over_classes(self, by_class: np.ndarray) -> np.ndarray:
        """The positive class's value or, for more than two classes, the mean where defined."""
        if self.rows.truth.positive is not None:
            return by_class[:, self.rows.truth.positive]
        return mean_where_defined(by_class)


def mean_where_defined(by_class: np.ndarray) -> np.ndarray:
    defined = ~np.isnan(by_class)
    return by_class.sum(axis=1, where=defined) / defined.sum(axis=1)
