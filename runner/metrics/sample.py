"""What a metric is computed from. The first axis of every array runs over a batch of splits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner.metrics.predictions import Predictions, Truth, entries

# Above this share of the table, weighting all rows is quicker than picking some out.
DENSE_SHARE = 1 / 8
# A difference of sums that is this small beside them has lost too many digits.
CANCELLED = 1e-3


class Rows:
    """The rows of one subset in each split, as whole-number weights."""

    def __init__(
        self,
        truth: Truth,
        weights: np.ndarray,
        index: np.ndarray | None = None,
        subsets: Sequence[np.ndarray] | None = None,
    ) -> None:
        """`index` says which rows the weights are for; without it, they are for all."""
        self.truth, self.weights, self.index, self._subsets = truth, weights, index, subsets
        self.count = weights.sum(axis=1)

    @staticmethod
    def of(truth: Truth, subsets: Sequence[np.ndarray]) -> "Rows":
        if len(subsets) == 1:
            return Rows(truth, np.ones((1, len(subsets[0]))), subsets[0][None], subsets)
        sizes = np.array([len(subset) for subset in subsets])
        if sizes.max() > DENSE_SHARE * len(truth.y):
            return Rows.over_all(truth, subsets)
        used = np.arange(sizes.max()) < sizes[:, None]
        index = np.zeros(used.shape, int)
        index[used] = np.concatenate(subsets)
        return Rows(truth, used * 1.0, index, subsets)

    @staticmethod
    def over_all(truth: Truth, subsets: Sequence[np.ndarray]) -> "Rows":
        """With a weight for every row, so a subset's sums round alike in any company."""
        weights = np.zeros((len(subsets), len(truth.y)))
        for weight, subset in zip(weights, subsets, strict=True):
            weight[subset] = 1.0
        return Rows(truth, weights, None, subsets)

    def listed(self) -> Iterable[np.ndarray]:
        """Each split's rows in its own order, which a user's metric may care about."""
        if self._subsets is not None:
            return self._subsets
        return (np.arange(len(times)).repeat(times.astype(int)) for times in self.weights)

    @cached_property
    def splits(self) -> np.ndarray:
        return np.arange(len(self.count))[:, None]

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From values for all rows, those that line up with `weights`."""
        if self.index is None or values.shape[1] == 1:
            return values
        return entries(values, self.splits, self.index)

    def mean(self, picked: np.ndarray) -> np.ndarray:
        return np.vecdot(self.weights, picked) / self.count

    def count_by_class(self, labels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        shape = len(self.count), len(self.truth.classes)
        weights = self.weights if where is None else self.weights * where
        cells = np.broadcast_to(labels + self.splits * shape[1], weights.shape)
        return np.bincount(cells.ravel(), weights.ravel(), shape[0] * shape[1]).reshape(shape)

    def mean_errors(self, sample: "Sample") -> tuple[np.ndarray, np.ndarray]:
        return self.mean(sample.absolute_error), self.mean(sample.squared_error)

    def mean_truth(self) -> np.ndarray:
        return self.mean(self.actual)

    @cached_property
    def actual(self) -> np.ndarray:
        return self.pick(self.truth.y[None])

    @cached_property
    def support(self) -> np.ndarray:
        return self.count_by_class(self.actual)

    @cached_property
    def own_mean(self) -> Predictions:
        """Predicting the mean of these very rows."""
        return Predictions(self.truth, self.mean_truth()[:, None])

    @cached_property
    def own_shares(self) -> Predictions:
        """Predicting the commonest class of these very rows, with their shares as probabilities."""
        shares = (self.support / self.count[:, None])[:, None]
        return Predictions(self.truth, shares.argmax(axis=2), shares, shares)

    @property
    def reference(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean absolute and mean squared error of predicting the whole table's mean."""
        return Sample(self, self._table_mean).mean_errors

    @cached_property
    def _table_mean(self) -> Predictions:
        return Predictions(self.truth, np.full((1, 1), self.truth.centre))

    @cached_property
    def spread(self) -> tuple[np.ndarray, np.ndarray]:
        """The truth's mean absolute and mean squared deviation; NaN where it is constant."""
        absolute, squared = Sample(self, self.own_mean).mean_errors
        # What rounding alone leaves of a constant.
        rounding = (
            np.abs(self.own_mean.values[:, 0]) * np.finfo(float).eps * (4 + np.sqrt(self.count))
        )
        constant = absolute <= rounding
        return np.where(constant, np.nan, absolute), np.where(constant, np.nan, squared)


class AllBut(Rows):
    """The table less some rows. Its sums are the table's less theirs, where that is accurate."""

    def __init__(self, others: Rows, listed: Callable[[], Iterable[np.ndarray]]) -> None:
        self.truth, self.others, self.index, self._listed = others.truth, others, None, listed
        self.count = len(self.truth.y) - others.count

    @cached_property
    def weights(self) -> np.ndarray:  # type: ignore[override]
        others = self.others
        if others.index is None:
            return 1 - others.weights
        weights = np.ones((len(self.count), len(self.truth.y)))
        weights[np.nonzero(others.weights)[0], others.index[others.weights > 0]] = 0.0
        return weights

    def listed(self) -> Iterable[np.ndarray]:
        return self._listed()

    def mean_errors(self, sample: "Sample") -> tuple[np.ndarray, np.ndarray]:
        theirs = np.array(Sample(self.others, sample.predictions).mean_errors) * self.others.count
        totals = np.array(sample.predictions.total_errors())
        if not (totals - theirs > CANCELLED * totals).all():
            return super().mean_errors(sample)
        absolute, squared = (totals - theirs) / self.count
        return absolute, squared

    def mean_truth(self) -> np.ndarray:
        others, truth = self.others, self.truth
        deviations = others.pick(truth.deviation)
        theirs = others.reference[0] * others.count
        if (theirs > (1 - CANCELLED) * truth.total_errors(np.array(truth.centre))[0]).any():
            return super().mean_truth()
        return truth.centre + (truth.total() - others.mean(deviations) * others.count) / self.count


@dataclass(frozen=True, eq=False)
class Sample:
    """One model's predictions on one subset of each split."""

    rows: Rows
    predictions: Predictions

    @cached_property
    def predicted(self) -> np.ndarray:
        if self.rows.index is None:
            return self.predictions.values
        return self.predictions.at(self.rows.splits, self.rows.index)

    @cached_property
    def absolute_error(self) -> np.ndarray:
        if self.rows.index is None:  # over all rows, so that the subsets share it
            return self.predictions.absolute_error
        return np.abs(self.rows.actual - self.predicted)

    @cached_property
    def squared_error(self) -> np.ndarray:
        return self.predictions.squared_error if self.rows.index is None else self.absolute_error**2

    @property
    def mean_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean absolute and the mean squared error."""
        known = self.predictions.mean_errors
        if self.rows not in known:
            known[self.rows] = self.rows.mean_errors(self)
        return known[self.rows]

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
