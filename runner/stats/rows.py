"""Each row's test losses, averaged over the splits that tested it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner.data import Dataset
from runner.metrics import entries
from runner.metrics.losses import row_terms
from runner.stats.resampling import TestedRows, dependent_units

# Two rows that are tested together each move the other's prediction, which doubles the variance.
SHARED_FIT = 2
NOT_AVERAGED = ("count", "placement", "placed")


@dataclass(frozen=True, eq=False)
class RowLosses:
    """One model at one point of the plan. Every array runs over all rows of the table."""

    data: Dataset
    sums: dict[str, np.ndarray]  # as from ScoreTable.row_sums
    smaller: "RowLosses | None" = None  # the next smaller size, which stands in for untested rows
    trained: np.ndarray | None = None  # how often, where a split leaves some rows on neither side

    @classmethod
    def pooled(cls, tested: TestedRows, data: Dataset) -> "RowLosses":
        """The predictions of many small splits, as if they came from one."""
        predictions, own = tested.sample.predictions, np.arange(len(tested.rows))
        values, scores, probabilities = (
            None if array is None else entries(array, own * 0, own)
            for array in (predictions.values, predictions.scores, predictions.probabilities)
        )
        assert values is not None
        terms = row_terms(predictions.truth, own * 0, own, values, scores, probabilities)
        sums = {
            name: np.bincount(tested.rows, term, data.n_rows)
            for name, term in (terms | {"count": np.ones(len(own))}).items()
        }
        return cls(data, sums)

    @property
    def count(self) -> np.ndarray:
        return self.sums["count"]

    @cached_property
    def tested(self) -> np.ndarray:
        return self.count > 0

    @cached_property
    def _borrowed(self) -> np.ndarray | None:
        if self.smaller is None or self.tested.all():
            return None
        overlap = self.tested & self.smaller.known
        return self.smaller.known & ~self.tested if overlap.any() else None

    @cached_property
    def known(self) -> np.ndarray:
        return self.tested if self._borrowed is None else self.tested | self._borrowed

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's share of the weight of the known rows."""
        return self.as_shares(self.known)

    def as_shares(self, times: np.ndarray) -> np.ndarray:
        weights = times if self.data.weights is None else times * self.data.weights
        return weights / (weights.sum() or 1)

    @cached_property
    def means(self) -> dict[str, np.ndarray]:
        """Zero for rows that are not known."""
        tests = np.maximum(self.count, 1)
        means = {name: sums / tests for name, sums in self.sums.items() if name not in NOT_AVERAGED}
        if self.smaller is not None and self._borrowed is not None:
            both, before = self.tested & self.smaller.known, self.smaller.means
            for name in (means.keys() & before.keys()) - {"residual"}:
                slope, intercept = _line(before[name][both], means[name][both])
                means[name][self._borrowed] = intercept + slope * before[name][self._borrowed]
        return means

    @cached_property
    def units(self) -> list[np.ndarray]:
        """For the known rows, each way in which they may go together."""
        return dependent_units(np.flatnonzero(self.known), self.data)

    @property
    def n_groups(self) -> int:
        """Among the known rows, where the table has groups."""
        return int(self.units[1].max()) + 1

    @cached_property
    def prediction_variance(self) -> np.ndarray:
        """Of a regression's predictions for each row, over its splits (not corrected for bias)."""
        return np.maximum(self.means["mse"] - self.means["residual"] ** 2, 0) * self.tested

    @property
    def variance_share(self) -> float:
        """The share of the MSE that comes from a row's prediction changing between splits."""
        repeated = self.count > 1
        if not repeated.any():
            return math.nan
        shares = self.as_shares(repeated)
        variance = shares @ (self.prediction_variance * self.count / np.maximum(self.count - 1, 1))
        mse = shares @ self.means["mse"]
        return min(variance / mse, 1.0) if mse else math.nan

    def describe(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and standard deviation of each row's prediction, and its mean loss."""
        data, means = self.data, self.means
        if data.task == "regression":
            mean, variance, loss = (
                data.y - means["residual"],
                self.prediction_variance,
                means["mse"],
            )
        else:
            mean, loss = means.get("probability", means["accuracy"]), 1 - means["accuracy"]
            variance = np.maximum(means.get("probability_squared", mean) - mean**2, 0)
            if data.positive is not None:
                mean = np.where(data.y == data.positive, mean, 1 - mean)
        repeats = np.where(self.count > 1, self.count - 1, np.nan)
        return mean, np.sqrt(variance * self.count / repeats), loss

    def noise_left(self, loss: str, train_share: float) -> float:
        """The Monte Carlo error of the average over rows, as a share of the plain mean's."""
        means, count = self.means[loss], self.count
        if loss == "accuracy":
            variances = means * (1 - means)
        elif loss == "mae":
            variances = self.means["mse"] - means**2
        else:  # as if a row's predictions were Gaussian
            variances = self.prediction_variance * (4 * means - 2 * self.prediction_variance)
        n_tests, n_known = count.sum(), np.count_nonzero(self.known)
        if n_tests == np.count_nonzero(self.tested):
            return 1.0
        within = max(variances @ count, 0) / (n_tests - np.count_nonzero(self.tested))
        between = self.shares @ (means - self.shares @ means) ** 2
        plain = (between * train_share + SHARED_FIT * within) / n_tests
        by_rows = SHARED_FIT * within * (self.shares @ (1 / np.maximum(count, 1)))
        by_rows += between * (1 - n_known / len(count))
        return math.sqrt(by_rows / n_known / plain) if plain else 1.0


def _line(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """Least squares, with a slope of at most 1 that predicts no negative loss."""
    mean_before, mean_after = before.mean(), after.mean()
    centred = before - mean_before
    if not (squares := centred @ centred):
        return 0.0, mean_after
    slope = max(min(centred @ after / squares, 1.0, mean_after / mean_before), 0.0)
    return slope, mean_after - slope * mean_before
