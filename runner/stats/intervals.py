"""95% intervals, on a scale that suits the metric."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from runner.metrics import Metric

# Both constants are set by benchmarks/honesty.py. With many splits, the corrected t trusts its
# standard error as if they brought new rows, and its intervals fall short.
LEAST_QUANTILE = 2.6
# A few test rows tend to lack the rare large losses, and with them a true idea of their spread.
SMALL_SAMPLE = 1.5
Interval = tuple[float, float]
NO_INTERVAL = (math.nan, math.nan)


@lru_cache(maxsize=256)
def quantile(degrees: float) -> float:
    return float(stdtrit(degrees, 0.975))


def widening_for_splits(count: int) -> float:
    return max(LEAST_QUANTILE / quantile(count - 1), 1.0)


def widening_for_rows(count: int) -> float:
    return 1 + SMALL_SAMPLE / math.sqrt(count)


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and standard deviation down each column, of the values that are defined."""
    defined = ~np.isnan(values)
    count = defined.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(defined, values, 0).sum(axis=0) / count
        squares = np.where(defined, values - mean, 0) ** 2
        return count, mean, np.sqrt(squares.sum(axis=0) / np.maximum(count - 1, 0))


def corrected_error(sd: np.ndarray, count: np.ndarray, test_ratio: float) -> np.ndarray:
    """Nadeau and Bengio's standard error for the mean of splits that share rows."""
    return sd * np.sqrt(1 / np.maximum(count, 1) + test_ratio)


def interval(
    metric: Metric, estimate: float, error: float, degrees: float, rows: float
) -> Interval:
    """`rows` caps how many independent trials a bounded metric can claim to rest on."""
    if not (math.isfinite(estimate) and math.isfinite(error)):
        return NO_INTERVAL
    t, lowest, highest = quantile(degrees), metric.lowest, metric.highest
    if lowest is not None and highest is not None:
        span = highest - lowest
        share = min(max((estimate - lowest) / span, 0.0), 1.0)
        variance = share * (1 - share)
        trials = min(variance * (span / error) ** 2, rows) if error and variance else rows
        low, high = wilson(share, trials, t)
        return lowest + span * low, lowest + span * high
    if lowest == 0 and estimate > 0:
        return on_log_scale(estimate, error / estimate, t)
    return estimate - t * error, estimate + t * error


def on_log_scale(estimate: float, relative_error: float, t: float) -> Interval:
    factor = math.exp(min(t * relative_error, 50))
    return estimate / factor, estimate * factor


def wilson(share: float, trials: float, z: float) -> Interval:
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)
