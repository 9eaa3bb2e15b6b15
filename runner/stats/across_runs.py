"""The difference between two runs' scores on the splits that they share."""

import math

import numpy as np
from scipy.special import stdtr

from runner.stats.intervals import corrected_error, quantile

# A spread this small beside the scores is rounding.
ROUNDING = 1e-9


def paired_difference(a: np.ndarray, b: np.ndarray, test_ratio: float) -> tuple[float, ...]:
    """The mean of b − a, with its 95% interval and p value by the corrected t.

    Where the differences do not vary, their spread is unknown, and there is neither.
    """
    differences, count = b - a, len(a)
    mean = float(differences.mean())
    if np.ptp(differences) <= ROUNDING * np.abs(a).max():
        return mean, math.nan, math.nan, math.nan
    error = float(corrected_error(differences.std(ddof=1), np.array(count), test_ratio))
    half = quantile(count - 1) * error
    return mean, mean - half, mean + half, float(2 * stdtr(count - 1, -abs(mean) / error))
