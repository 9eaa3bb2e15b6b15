"""The rows that a metric is computed on. The first axis of every array runs over splits."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from runner.metrics.predictions import MeanErrors, Predictions, Truth, entries

EPSILON = np.finfo(float).eps
# A difference of sums that is this small beside them has lost too many digits.
CANCELLED = 1e-3


class Rows:
    """One subset of each split in a batch.

    `times` says how often each row occurs, and `weights` is that times the row's sample weight.
    `count` and `total` are their sums. `index` says which rows they are for; without it, all.
    """

    def __init__(
        self,
        truth: Truth,
        times: np.ndarray,
        index: np.ndarray | None = None,
        subsets: Sequence[np.ndarray] | None = None,
        count: np.ndarray | None = None,
    ) -> None:
        self.truth, self.times, self.index, self._subsets = truth, times, index, subsets
        self.count = times.sum(axis=1) if count is None else count
        self.are_resamples = subsets is None
        self._key = object()

    @staticmethod
    def of(truth: Truth, subsets: Sequence[np.ndarray]) -> "Rows":
        """By index. Subsets are padded to the longest, which can change how their sums round."""
        sizes = _sizes(subsets)
        if len(subsets) == 1:
            return Rows(truth, np.ones((1, len(subsets[0]))), subsets[0][None], subsets, sizes)
        used = np.arange(sizes.max()) < sizes[:, None]
        index = np.zeros(used.shape, int)
        index[used] = np.concatenate(subsets)
        return Rows(truth, used * 1.0, index, subsets, sizes)

    @staticmethod
    def over_all(truth: Truth, subsets: Sequence[np.ndarray]) -> "Rows":
        """With a weight for every row, so that a subset's sums round alike in any batch."""
        times, sizes = np.zeros((len(subsets), truth.n_rows)), _sizes(subsets)
        cells = np.repeat(np.arange(0, times.size, truth.n_rows), sizes.astype(int))
        cells += np.concatenate(subsets)
        np.add.at(times.ravel(), cells, 1.0)
        return Rows(truth, times, None, subsets, sizes)

    def listed(self) -> Iterable[np.ndarray]:
        """Each split's rows in its own order, which a user's metric may care about."""
        if self._subsets is not None:
            return self._subsets
        return (np.arange(len(times)).repeat(times.astype(int)) for times in self.times)

    @cached_property
    def splits(self) -> np.ndarray:
        return np.arange(len(self.count))[:, None]

    @cached_property
    def weights(self) -> np.ndarray:
        given = self.truth.weights
        return self.times if given is None else self.times * self.pick(given[None])

    @cached_property
    def total(self) -> np.ndarray:
        return self.count if self.truth.weights is None else self.weights.sum(axis=1)

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From values for all rows, those that line up with `weights`."""
        if self.index is None or values.shape[1] == 1:
            return values
        if len(values) == 1:
            return values[0].take(self.index, axis=0)
        return entries(values, self.splits, self.index)

    def mean(self, picked: np.ndarray) -> np.ndarray:
        return np.vecdot(self.weights, picked) / self.total

    def effective_count(self, where: np.ndarray | bool = True) -> np.ndarray:
        """How many equally weighted rows would give as steady a mean (Kish's formula)."""
        weights, given = self.weights * where, self.truth.weights
        total = weights.sum(axis=1)
        if given is None:
            return total
        squares = np.vecdot(weights, self.pick(given[None]))
        return np.divide(total**2, squares, out=np.zeros(len(total)), where=squares > 0)

    def count_by_class(self, labels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        """The total weight of each class."""
        n_splits, n_classes = len(self.count), len(self.truth.classes)
        weights = self.weights if where is None else self.weights * where
        cells = labels if n_splits == 1 else labels + self.splits * n_classes
        if cells.shape != weights.shape:
            cells = cells.repeat(weights.shape[1], axis=1)
        totals = np.bincount(cells.ravel(), weights.ravel(), n_splits * n_classes)
        return totals.reshape(n_splits, n_classes)

    def predicted(self, predictions: Predictions) -> np.ndarray:
        if self.index is None:
            return predictions.values
        return predictions.at(self.splits, self.index)

    def errors(self, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """Each row's absolute and squared error."""
        if self.index is None:  # over all rows, so that the subsets share them
            return predictions.absolute_error, predictions.squared_error
        return _errors(self.actual - self.predicted(predictions))

    def mean_errors(self, predictions: Predictions) -> MeanErrors:
        known = predictions.mean_errors
        if self._key not in known:
            known[self._key] = self._mean_errors(predictions)
        return known[self._key]

    def _mean_errors(self, predictions: Predictions) -> MeanErrors:
        absolute, squared = self.errors(predictions)
        return self.mean(absolute), self.mean(squared)

    def _errors_of_constant(self, constants: np.ndarray) -> MeanErrors:
        absolute, squared = _errors(self.actual - constants[:, None])
        return self.mean(absolute), self.mean(squared)

    @cached_property
    def actual(self) -> np.ndarray:
        return self.pick(self.truth.by_split)

    @cached_property
    def support(self) -> np.ndarray:
        return self.count_by_class(self.actual)

    @cached_property
    def mean_truth(self) -> np.ndarray:
        return self.mean(self.actual)

    @cached_property
    def own_mean(self) -> Predictions:
        """Predicting the mean of these very rows."""
        return Predictions(self.truth, self.mean_truth[:, None])

    @cached_property
    def own_shares(self) -> Predictions:
        """Predicting the commonest class of these very rows, with their shares as probabilities."""
        shares = (self.support / self.support.sum(axis=1, keepdims=True))[:, None]
        return Predictions(self.truth, shares.argmax(axis=2), shares, shares)

    @cached_property
    def reference(self) -> MeanErrors:
        """The errors of predicting the whole table's mean."""
        return self._errors_of_constant(self.truth.centre)

    @cached_property
    def spread(self) -> MeanErrors:
        """The truth's mean absolute and mean squared deviation; NaN where it is constant."""
        if self.index is None:  # the baseline has the same errors, and shares the work
            absolute, squared = self.mean_errors(self.own_mean)
        else:
            absolute, squared = self._errors_of_constant(self.mean_truth)
        # Rounding alone leaves this much of a constant.
        constant = absolute <= np.abs(self.mean_truth) * EPSILON * (4 + np.sqrt(self.count))
        if not constant.any():
            return absolute, squared
        return np.where(constant, np.nan, absolute), np.where(constant, np.nan, squared)


class AllBut(Rows):
    """The table less some rows, none of which repeats.

    If those are given by index, as in leave-one-out, its sums are the table's less theirs in each
    split where that is accurate. That needs one truth for all splits.
    """

    def __init__(self, others: Rows, listed: Callable[[], Iterable[np.ndarray]]) -> None:
        self.truth, self.others, self.index, self._listed = others.truth, others, None, listed
        self.count = self.truth.n_rows - others.count
        self.are_resamples = False
        self._key = object()

    @cached_property
    def times(self) -> np.ndarray:  # type: ignore[override]
        others = self.others
        if others.index is None:
            return 1 - others.times
        times = np.ones((len(self.count), self.truth.n_rows))
        times[np.nonzero(others.times)[0], others.index[others.times > 0]] = 0.0
        return times

    def listed(self) -> Iterable[np.ndarray]:
        return self._listed()

    @cached_property
    def total(self) -> np.ndarray:
        if self.truth.weights is None:
            return self.count
        if self.others.index is None:
            return self.weights.sum(axis=1)
        whole = self.truth.weights.sum()
        rest = whole - self.others.total
        return _mended(rest, rest > CANCELLED * whole, lambda: self.weights.sum(axis=1))

    def _mean_errors(self, predictions: Predictions) -> MeanErrors:
        others, direct = self.others, super()._mean_errors
        if others.index is None:
            return direct(predictions)
        totals = np.array(predictions.total_errors())
        rest = totals - np.vecdot(others.weights, np.array(others.errors(predictions)))
        absolute, squared = _mended(
            rest / self.total, rest > CANCELLED * totals, lambda: np.array(direct(predictions))
        )
        return absolute, squared

    @cached_property
    def mean_truth(self) -> np.ndarray:
        others, truth = self.others, self.truth
        if others.index is None:
            return self.mean(self.actual)
        deviations = others.actual - truth.centre
        rest = truth.total_deviation - np.vecdot(others.weights, deviations)
        theirs = np.vecdot(others.weights, np.abs(deviations))
        accurate = theirs <= (1 - CANCELLED) * truth.total_errors(truth.centre)[0]
        accurate &= self.total > CANCELLED * others.total
        return _mended(truth.centre + rest / self.total, accurate, lambda: self.mean(self.actual))


def _sizes(subsets: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([len(subset) for subset in subsets], float)


def _errors(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.abs(residual), np.square(residual)


def _mended(quick: np.ndarray, accurate: np.ndarray, exact: Callable[[], np.ndarray]) -> np.ndarray:
    return quick if accurate.all() else np.where(accurate, quick, exact())
