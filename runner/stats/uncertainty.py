"""Standard errors of a test estimate, or of the difference between two, and intervals from them.

The constants are set by benchmarks/honesty.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from runner.evaluate import TEST, TRAIN
from runner.metrics import Metric
from runner.models import BASELINE
from runner.stats.intervals import (
    NO_INTERVAL,
    ROUNDING,
    Interval,
    corrected_error,
    interval,
    log_slope,
    moments,
    quantile,
    serial_inflation,
    wilson,
)

if TYPE_CHECKING:
    from runner.stats.estimate import Estimate

# With more splits than this, their own spread is known well enough.
FEW_SPLITS = 20
# With many splits, the corrected t trusts its standard error as if they brought new rows.
LEAST_QUANTILE = 2.3
# Rows' losses are not independent: each row also trains the models that predict the others.
SHARED_TRAINING = 1.33
# A few test rows tend to lack the rare large losses, and with them a true idea of their spread.
SMALL_SAMPLE = 1.5
# Under leave-one-out the corrected t doubles the variance of a mean over rows.
LEAVE_ONE_OUT_FACTOR = math.sqrt(2)
# A table that lacks the rare large errors looks both better and surer than it is. So intervals for
# squared errors are this much wider, and lean to the worse side by this share of their half-width.
SQUARED_WIDENING, SQUARED_SKEW = 1.13, 0.1
# A constant prediction scores exactly chance in these, on any rows.
FIXED_BY_CHANCE = ("roc_auc", "balanced_accuracy")

Errors = tuple[np.ndarray, np.ndarray]  # for each metric, a standard error and degrees of freedom


def intervals_of(estimate: Estimate) -> list[Interval]:
    study = estimate.study
    metrics = study.scored[: len(study.metrics) + 1]
    if study.sides_overlap:
        return [NO_INTERVAL] * len(metrics)
    errors, degrees = _own_errors(estimate, metrics)
    found = []
    for column, metric in enumerate(metrics):
        value, error = float(estimate.estimates[TEST, column]), float(errors[column])
        if estimate.label == BASELINE and estimate.names[column] in FIXED_BY_CHANCE:
            found.append(NO_INTERVAL)
        elif math.isfinite(value + error) and (trials := _exact_trials(estimate, metric)):
            found.append(wilson(value, trials, quantile(math.inf)))
        else:
            most = most_trials(estimate, column, error) if study.task == "classification" else 0
            skew = 0.0
            if len(estimate.splits) > 1:
                most /= SHARED_TRAINING**2
            if is_squared(estimate, column) and estimate.sizes[TRAIN]:
                error, skew = error * SQUARED_WIDENING, SQUARED_SKEW
            found.append(interval(metric, value, error, float(degrees[column]), most, skew))
    return found


def errors_over_splits(estimate: Estimate, scores: np.ndarray) -> Errors:
    count, mean, sd = moments(scores)
    error = corrected_error(sd, count, estimate.test_ratio)
    if estimate.study.timed and estimate.study.points[estimate.point].repeats > 1:
        inflation = [serial_inflation(each) for each in np.nan_to_num(scores - mean).T]
        error = np.maximum(error, sd * np.sqrt(inflation / np.maximum(count, 1)))
    elif estimate.n_groups and len(scores) > FEW_SPLITS and estimate.study.shuffled:
        # Many splits of few groups show no more than the groups do.
        error, count = error * SHARED_TRAINING, np.minimum(count, estimate.n_groups)
    return error, count - 1.0


def errors_over_resamples(estimate: Estimate, replicates: np.ndarray) -> Errors:
    assert estimate.tested
    count, _, sd = moments(replicates)
    return sd * _pooling_factor(estimate), np.minimum(count, estimate.tested.n_units) - 1.0


def use_rows(errors: Errors, estimate: Estimate, other: Estimate | None = None) -> None:
    """Put in the errors from rows' losses, for the metrics that have them."""
    (error, degrees), study = errors, estimate.study
    for column, name in enumerate(estimate.names[: len(error)]):
        scores = [each.row_scores.get(name) for each in filter(None, (estimate, other))]
        influences = [each.influence for each in scores if each]
        if len(influences) < len(scores):
            continue
        influence = influences[0] - influences[1] if other else influences[0]
        found = error_over_units(estimate, influence, name == "roc_auc" and not estimate.tested)
        if not (estimate.samples_the_table or study.timed):
            # Splits that were not drawn at random may differ by more than their rows explain.
            found = max(found, (error[column], degrees[column]), key=_half_width)
        error[column], degrees[column] = found


def error_over_units(
    estimate: Estimate, influence: np.ndarray, pairs: bool = False
) -> tuple[float, float]:
    """The widest of the errors over single rows, groups and blocks of time."""
    rows = estimate.rows
    assert rows
    parts, found = (rows.shares * influence)[rows.known], []
    for units in rows.units:
        sums = parts if units is rows.units[0] else np.bincount(units, parts)
        if len(sums) < 2:
            return math.nan, 0.0
        variance = sums @ sums * len(sums) / (len(sums) - 1)
        if rows.data.time is not None and units is rows.units[-1]:
            variance *= serial_inflation(sums)
        if pairs and len(sums) < len(parts):
            # A pair of rows in one unit is in that unit's sum twice.
            variance /= (1 + min(len(parts) / len(sums) / estimate.sizes[TEST], 1)) ** 2
        found.append((SHARED_TRAINING * math.sqrt(variance), len(sums) - 1.0))
    return max(found, key=_half_width)


def most_trials(estimate: Estimate, column: int, error: float) -> float:
    """The most independent trials that a score for classes can rest on."""
    if not estimate.rows:
        return estimate.most_rows_tested
    rows = estimate.rows
    trials = estimate.row_scores.trials(estimate.names[column])
    if error < ROUNDING and rows.data.groups is not None:
        # Nothing then shows that a group's rows are more than one trial.
        trials *= rows.n_groups / np.count_nonzero(rows.known)
    return trials


def _half_width(found: tuple[float, float]) -> float:
    error, degrees = found
    return error * quantile(degrees) if degrees > 0 and math.isfinite(error) else -1.0


def _pooling_factor(estimate: Estimate) -> float:
    return LEAVE_ONE_OUT_FACTOR if estimate.study.leaves_one_out(estimate.point) else 1.0


def _own_errors(estimate: Estimate, metrics: tuple[Metric, ...]) -> Errors:
    tested = estimate.tested
    scores, mismatch = _against_spread(estimate, metrics, estimate.scores[:, TEST])
    error, degrees = errors_over_splits(estimate, scores)
    widening = max(LEAST_QUANTILE / quantile(max(degrees.max(), 1)), 1.0)
    error = np.hypot(widening * error, mismatch)
    for column, metric in enumerate(metrics):
        if counts_rows(metric) and metric.highest is None:
            least = least_error(estimate, estimate.estimates[TEST, column])
            error[column] = np.maximum(error[column], least)
    if tested and estimate.replicates is not None and len(estimate.replicates):
        scores, _ = _against_spread(estimate, metrics, estimate.replicates)
        resampled, resampled_degrees = errors_over_resamples(estimate, scores)
        known = np.isfinite(resampled)
        error[known] = resampled[known] * (1 + SMALL_SAMPLE / math.sqrt(tested.n_units))
        degrees[known] = resampled_degrees[known]
    if estimate.varies_by_rows:
        use_rows((error, degrees), estimate)
    return error, degrees


def is_squared(estimate: Estimate, column: int) -> bool:
    return "mse" in (estimate.study.scored[column].pooled_from, estimate.names[column])


def counts_rows(metric: Metric) -> bool:
    """Such a metric moves in steps, so that its splits can agree by chance."""
    return metric.task == "classification" and metric.needs in ("values", "estimator")


def least_error(estimate: Estimate, share: float) -> float:
    """The error of a count of rows that makes up this share, which splits cannot undercut."""
    return math.sqrt(share * (1 - share) / estimate.most_rows_tested) if 0 < share < 1 else 0.0


def _against_spread(
    estimate: Estimate, metrics: tuple[Metric, ...], scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores with pooled metrics linearised (the delta method), and any further error."""
    study, support = estimate.study, estimate.study.support
    linear, mismatch = scores[:, : len(metrics)].copy(), np.zeros(len(metrics))
    if study.task != "regression":
        return linear, mismatch
    whole = estimate.samples_the_table and not estimate.tested
    means = scores.mean(axis=0)
    relative = np.divide(scores, means, out=np.zeros(scores.shape), where=means != 0)
    for column, metric in enumerate(metrics):
        if name := metric.pooled_from:
            slope = log_slope(metric, estimate.estimates[TEST, column])
            linear[:, column] = slope * relative[:, support[name]]
            if metric.pooled_as != "root":
                against = support[f"reference_{name}" if whole else f"spread_{name}"]
                linear[:, column] -= slope * relative[:, against]
                if whole and not estimate.steady and means[against] and study.spread[name]:
                    # The estimate divides by the table's spread, which these rows may not share.
                    mismatch[column] = slope * math.log(means[against] / study.spread[name])
    return linear, mismatch


def _exact_trials(estimate: Estimate, metric: Metric) -> float | None:
    """For a proportion of the independent rows of one split, how many they are."""
    tested = estimate.tested
    if not (metric.trials and tested and tested.independent and len(estimate.splits) == 1):
        return None
    trials = float(metric.trials(tested.sample)[0])
    return trials if trials > 0 else None
