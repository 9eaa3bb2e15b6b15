"""Choosing a decision threshold for two classes, and measuring what it gains."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runner.metrics import Costs, Sample
from runner.stats.intervals import NO_INTERVAL, Interval, quantile
from runner.stats.resampling import FEWEST_UNITS

PARTS = 10  # each part of the rows is judged at a threshold that the others chose
CLEARLY = 2.0  # standard errors by which a threshold must beat the one that the costs imply
# Rows share their fitted models and thresholds, so they are not quite independent.
WIDENING = 1.33


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Test rows by rising score. A row is called positive if its score reaches the threshold."""

    scores: np.ndarray
    is_positive: np.ndarray
    weights: np.ndarray
    places: np.ndarray  # each row's position in the sample
    are_probabilities: bool

    @classmethod
    def of(cls, sample: Sample) -> "ScoredRows | None":
        """None unless the sample has scores, and two classes that both occur."""
        truth, predictions = sample.rows.truth, sample.predictions
        are_probabilities = predictions.probabilities is not None
        by_class = predictions.probabilities if are_probabilities else predictions.scores
        if truth.positive is None or by_class is None or not sample.rows.support.all():
            return None
        scores = np.broadcast_to(by_class[0, :, truth.positive], truth.n_rows)
        order = np.argsort(scores, kind="stable")
        order = order[truth.row_weights[order] > 0]
        is_positive = truth.y[order] == truth.positive
        return cls(scores[order], is_positive, truth.row_weights[order], order, are_probabilities)

    def where(self, keep: np.ndarray) -> "ScoredRows":
        names = ("scores", "is_positive", "weights", "places")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})

    @cached_property
    def below(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the positive and of the negative rows before each position."""
        positives = self.weights * self.is_positive
        return np.append(0, positives.cumsum()), np.append(0, (self.weights - positives).cumsum())

    def total_costs(self, costs: Costs) -> np.ndarray:
        """Of calling the rows positive from each position on."""
        positives, negatives = self.below
        return costs["fn"] * positives + costs["fp"] * (negatives[-1] - negatives)

    def row_costs(self, called: np.ndarray | bool, costs: Costs) -> np.ndarray:
        """Weighted, as are the totals."""
        if_wrong = self.weights * np.where(self.is_positive, costs["fn"], costs["fp"])
        return if_wrong * (called != self.is_positive)


class Advice(NamedTuple):
    """Costs are for a row, on average."""

    threshold: float
    called: np.ndarray  # for each row, at a threshold that other rows chose
    cost: float
    constant: bool  # the cheaper constant answer: whether that is to call every row positive
    constant_cost: float
    interval: Interval  # of the gain

    @property
    def gain(self) -> float:
        return self.constant_cost - self.cost


def implied_threshold(costs: Costs) -> float:
    """The best one if the probabilities are calibrated."""
    return costs["fp"] / (costs["fp"] + costs["fn"])


def choose_threshold(rows: ScoredRows, costs: Costs) -> float:
    """The cheapest on these rows. As that is noisy, it has to beat the implied one clearly."""
    implied = implied_threshold(costs) if rows.are_probabilities else 0.0
    if not len(rows.scores):
        return implied
    totals = rows.total_costs(costs)
    cuts = np.flatnonzero(np.concatenate([[True], rows.scores[1:] > rows.scores[:-1], [True]]))
    best = int(cuts[totals[cuts].argmin()])
    if rows.are_probabilities:
        usual = int(np.searchsorted(rows.scores, implied))
        at_stake = rows.row_costs(~rows.is_positive, costs)[min(usual, best) : max(usual, best)]
        if totals[usual] - totals[best] <= CLEARLY * math.sqrt(at_stake @ at_stake):
            return implied
    bounds = (0.0, 1.0) if rows.are_probabilities else (rows.scores[0] - 1, rows.scores[-1] + 1)
    edges = np.concatenate([bounds[:1], rows.scores, bounds[1:]])
    if best == 0:
        return float(math.floor(edges[0]))
    return _round_between(float(edges[best]), float(edges[best + 1]))


def advise(
    rows: ScoredRows, costs: Costs, units: np.ndarray, periods: np.ndarray | None, seed: int
) -> Advice:
    """`units` numbers the sample's independent rows or groups, and `periods` its blocks of time."""
    units = np.unique(units[rows.places], return_inverse=True)[1]
    n_units, total = int(units.max()) + 1, rows.weights.sum()
    if in_time := periods is not None:
        parts = periods[rows.places]
    else:
        parts = (np.random.default_rng(seed).permutation(n_units) % PARTS)[units]
    called = np.zeros(len(units), bool)
    for part in np.unique(parts):
        chooser, own = rows.where(parts < part if in_time else parts != part), parts == part
        called[own] = rows.scores[own] >= choose_threshold(chooser, costs)
    constant = bool(rows.total_costs(costs)[0] < rows.total_costs(costs)[-1])
    ours, theirs = rows.row_costs(called, costs), rows.row_costs(constant, costs)
    cost, constant_cost = float(ours.sum() / total), float(theirs.sum() / total)
    gain, interval = constant_cost - cost, NO_INTERVAL
    if n_units >= FEWEST_UNITS:
        by_unit = np.bincount(units, theirs - ours - gain * rows.weights)
        # One more mistake of each kind, since a few rows may lack the rare, dear one.
        unseen = rows.weights.mean() ** 2 * (costs["fp"] ** 2 + costs["fn"] ** 2)
        error = math.sqrt(by_unit @ by_unit * n_units / (n_units - 1) + unseen) / total
        half = WIDENING * quantile(n_units - 1) * error
        interval = gain - half, gain + half
    return Advice(choose_threshold(rows, costs), called, cost, constant, constant_cost, interval)


def _round_between(low: float, high: float) -> float:
    """A number with few digits that is above `low`, and up to `high` if there is room."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 18))
    return next((each for each in rounded if low < each <= high), math.nextafter(low, math.inf))
