"""95% intervals, on a scale that suits the metric."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from runner.metrics import Metric

# Differences this small beside the scores are rounding, however consistent they are.
ROUNDING = 1e-9
MOST_CORRELATION = 0.8
Interval = tuple[float, float]
NO_INTERVAL = (math.nan, math.nan)


@lru_cache(maxsize=256)
def quantile(degrees: float) -> float:
    return float(stdtrit(degrees, 0.975))


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and standard deviation down each column, of the values that are defined."""
    n, total = len(values), np.add.reduce(values)
    empty = np.isnan(total)
    if n > 1 and np.count_nonzero(np.isnan(values)) == n * np.count_nonzero(empty):  # no gaps
        mean = total / n
        return n * ~empty, mean, np.sqrt(np.add.reduce(np.square(values - mean)) / (n - 1))
    defined = ~np.isnan(values)
    count = defined.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(defined, values, 0).sum(axis=0) / count
        squares = np.where(defined, values - mean, 0) ** 2
        return count, mean, np.sqrt(squares.sum(axis=0) / np.maximum(count - 1, 0))


def corrected_error(sd: np.ndarray, count: np.ndarray, test_ratio: float) -> np.ndarray:
    """Nadeau and Bengio's standard error for the mean of splits that share rows."""
    return sd * np.sqrt(1 / np.maximum(count, 1) + test_ratio)


def serial_inflation(deviations: np.ndarray) -> float:
    """How much a likeness between neighbours in time raises the variance of their mean (AR(1))."""
    squares = deviations @ deviations
    correlation = deviations[1:] @ deviations[:-1] / squares if squares > 0 else 0.0
    correlation = min(max(correlation, 0.0), MOST_CORRELATION)
    return (1 + correlation) / (1 - correlation)


def log_slope(metric: Metric, estimate: float) -> float:
    """How much a pooled metric moves with the log of its loss."""
    if metric.pooled_as == "explained":
        return estimate - 1
    return estimate / 2 if metric.pooled_as == "root" else estimate


def interval(
    metric: Metric, estimate: float, error: float, degrees: float, most_trials: float, skew: float
) -> Interval:
    """`most_trials` caps how many independent trials a bounded metric can claim to rest on."""
    if not (math.isfinite(estimate) and math.isfinite(error) and degrees > 0):
        return NO_INTERVAL
    t, lowest, highest = quantile(degrees), metric.lowest, metric.highest
    if lowest is not None and highest is not None and most_trials > 0:
        span = highest - lowest
        share = min(max((estimate - lowest) / span, 0.0), 1.0)
        variance = share * (1 - share)
        implied = variance * (span / error) ** 2 if error and variance else math.inf
        z = quantile(math.inf)
        low, high = wilson(share, min(implied * (z / t) ** 2, most_trials), z)
        return lowest + span * low, lowest + span * high
    if error <= ROUNDING * abs(estimate - (metric.perfect or 0.0)):
        return NO_INTERVAL  # scores that happen to be equal do not show that there is no doubt
    if metric.pooled_as == "explained" and estimate < 1:
        low, high = on_log_scale(1 - estimate, error / (1 - estimate), t, skew)
        return 1 - high, 1 - low
    if lowest == 0 and estimate > 0:
        return on_log_scale(estimate, error / estimate, t, skew)
    return estimate - t * error, estimate + t * error


def on_log_scale(estimate: float, relative_error: float, t: float, skew: float) -> Interval:
    half = min(t * relative_error, 50)
    return estimate * math.exp(half * (skew - 1)), estimate * math.exp(half * (skew + 1))


def wilson(share: float, trials: float, z: float) -> Interval:
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)
