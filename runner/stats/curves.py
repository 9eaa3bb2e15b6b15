"""What a curve over training sizes says: which split size to use, and what more rows would give."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from runner.evaluate import TEST, TRAIN
from runner.stats.estimates import Estimate, Estimates
from runner.stats.intervals import quantile, serial_inflation

FEWEST_REPEATS, FEWEST_CURVES = 5, 3
# Sizes whose error is within this factor of the least are as good as the best.
NEARLY_BEST = 1.1
# Repeats share their rows, so however many there are, this share of their variance remains.
SHARED_VARIANCE = 0.07
# A model whose training error is under this share of its test error keeps learning for longer.
FLEXIBLE = 0.7


class SplitAdvice(NamedTuple):
    sizes: list[Estimate]  # those with enough repeats
    best: int  # a position in `sizes`, like the next two
    low: int
    high: int
    noise: float  # of one split's score at the best size
    cost: float  # of training on the best size's rows, against the largest size's


class Gain(NamedTuple):
    """In the lead metric, positive for better, with its range."""

    gain: float
    low: float
    high: float


def advise_split(along: list[Estimate]) -> SplitAdvice | None:
    """The size at which one split's score is closest to that of a model refitted on all rows.

    Both the bias and the noise are smoothed over sizes, so that no one size's luck decides.
    """
    sizes = [
        each
        for each in along
        if each.moments[0][TEST, 0] >= FEWEST_REPEATS and math.isfinite(each.test)
    ]
    if len({each.sizes[TRAIN] for each in sizes}) < 2:
        return None
    shares = np.array([1 / (1 + each.test_ratio) for each in sizes])
    errors = -sizes[0].study.lead.sign * np.array([each.test for each in sizes])
    missing = 1 / shares - 1
    slope = max(float(_slope(missing, errors)), 0.0)
    variance = np.mean([each.moments[2][TEST, 0] ** 2 for each in sizes] * (1 - shares))
    noise = np.sqrt(variance / (shares * (1 - shares)))
    risk = np.hypot(slope * missing, noise)
    best, good = int(np.argmin(risk)), np.flatnonzero(risk <= NEARLY_BEST * risk.min())
    cost = slope * (missing[best] - missing[-1])
    return SplitAdvice(sizes, best, int(good[0]), int(good[-1]), noise[best], cost)


def forecast(estimates: Estimates, main: Estimate) -> Gain | None:
    """From twice the rows, by curves a + b/n, a + b/√n and a + b·log n fitted to each repeat."""
    curve = [each for each in estimates.along(main.label) if each.place <= main.place]
    # The smallest sizes say little about the far end, and can be wild.
    recent = [each for each in curve if each.sizes[TRAIN] >= main.sizes[TRAIN] / 3]
    curve = recent if len(recent) >= FEWEST_CURVES else curve[-FEWEST_CURVES:]
    merits = by_repeat(estimates, curve)
    if len({each.sizes[TRAIN] for each in curve}) < 3 or len(merits) < FEWEST_CURVES:
        return None
    if np.ptp(merits, axis=1).max() == 0:
        return Gain(0.0, 0.0, 0.0)
    rows = np.array([*(each.sizes[TRAIN] / main.sizes[TRAIN] for each in curve), 1, 2])
    shapes = 1 / rows, rows**-0.5, np.log(rows)
    gains = np.array([_slope(shape[:-2], merits.T) * (shape[-1] - shape[-2]) for shape in shapes])
    means, n_repeats = gains.mean(axis=1), len(merits)
    errors = gains.std(axis=1, ddof=1) * math.sqrt(1 / n_repeats + SHARED_VARIANCE)
    # Whether more rows help at all is a one-sided question.
    low = (means - stdtrit(n_repeats - 1, 0.95) * errors).min()
    high, perfect = (means + quantile(n_repeats - 1) * errors).max(), main.study.lead.perfect
    flexible = perfect is not None and abs(main.train - perfect) < FLEXIBLE * main.error
    gain = (means[1:] if flexible else means[:2]).mean()
    room = math.inf if perfect is None else main.error
    return Gain(*np.minimum([gain, low, high], room))


def by_repeat(estimates: Estimates, curve: list[Estimate]) -> np.ndarray:
    """The lead metric, higher for better, by repeat and size. Repeats with a gap are left out."""
    study, repeat = estimates.study, estimates.table.repeat
    merits = np.full((repeat.max() + 1, len(curve)), np.nan)
    for column, each in enumerate(curve):
        merits[repeat[each.splits], column] = study.lead.sign * each.by_split[:, 0]
    return merits[~np.isnan(merits).any(axis=1)]


def gain_over_origins(merits: np.ndarray, a: int, b: int, n_choices: int = 1) -> Gain:
    """How much better size `a` scores than size `b`, with a range that allows for the choice."""
    gains = merits[:, a] - merits[:, b]
    mean, n_origins = gains.mean(), len(gains)
    error = gains.std(ddof=1) * math.sqrt(serial_inflation(gains - mean) / n_origins)
    half = error * stdtrit(n_origins - 1, 1 - 0.025 / n_choices)
    return Gain(mean, mean - half, mean + half)


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = x - x.mean()
    return centred @ y / (centred @ centred)
