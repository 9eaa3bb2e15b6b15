"""The methods to beat, which see only each split's score: Nadeau and Bengio's corrected t."""

import numpy as np

from runner.evaluate import TEST
from runner.stats.curves import by_repeat
from runner.stats.intervals import quantile, wilson

LEAST_QUANTILE = 2.6


def corrected(scores, estimate):
    """The mean of the scores, its standard error and the t quantile."""
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2:
        return np.nan, np.nan, np.nan
    error = scores.std(ddof=1) * np.sqrt(1 / len(scores) + estimate.test_ratio)
    return scores.mean(), error, quantile(len(scores) - 1)


def interval(estimate, column):
    """On a log scale for losses, and Wilson's for shares."""
    study, scores = estimate.study, estimate.scores[:, TEST]
    metric, support = study.metrics[column], study.support
    mean, error, t = corrected(scores[:, column], estimate)
    if study.task == "classification":
        span, rows = 1 - metric.lowest, min(study.n_rows, estimate.sizes[TEST] * len(scores))
        share, error = (mean - metric.lowest) / span, error / span * max(LEAST_QUANTILE / t, 1)
        variance = share * (1 - share)
        trials = min(variance / error**2, rows) if error and variance > 0 else rows
        return tuple(metric.lowest + span * np.array(wilson(share, trials, t)))
    name = metric.pooled_from or metric.name
    loss, mismatch = scores[:, support[name]], 0.0
    value, relative = loss.mean(), loss / loss.mean()
    if metric.pooled_as == "root":
        value, relative = np.sqrt(value), relative / 2
    elif metric.pooled_as:
        spread = scores[:, support[f"{'reference' if study.shuffled else 'spread'}_{name}"]]
        whole = study.spread[name] if study.shuffled else spread.mean()
        value, relative = value / whole, relative - spread / spread.mean()
        mismatch = np.log(spread.mean() / whole)
    _, error, t = corrected(relative, estimate)
    ends = value * np.exp(
        np.array([-t, t]) * np.hypot(error * max(LEAST_QUANTILE / t, 1), mismatch)
    )
    return tuple(1 - ends[::-1] if metric.pooled_as == "explained" else ends)


def difference(a, b, column):
    mean, error, t = corrected((a.scores - b.scores)[:, TEST, column], a)
    return mean - t * error, mean + t * error


def forecast(estimates, main):
    """The range of the gain from twice the rows, over curves a + b/n and a + b/√n."""
    along = estimates.along(main.label)
    merits, rows = by_repeat(estimates, along), np.array([each.sizes[0] for each in along])
    ends = []
    for power in (1, 0.5):
        gains = np.polyfit((rows / rows[-1]) ** -power, merits.T, 1)[0] * (2**-power - 1)
        mean, error, t = corrected(gains, main)
        ends += [mean - t * error, mean + t * error]
    return min(ends), max(ends)
