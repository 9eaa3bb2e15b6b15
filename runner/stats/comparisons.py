"""Paired comparisons of two models on the same splits or rows."""

import math
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from runner.evaluate import TEST
from runner.stats import uncertainty
from runner.stats.estimate import Estimate
from runner.stats.intervals import ROUNDING, moments, quantile

SIGNIFICANT = 0.05
# A gain or a difference under this share of the error is too small to matter.
NEGLIGIBLE = 0.02
# A table that lacks the rare large errors understates a lead more often than it overstates one.
LONGER_TAIL = 1.5


class Comparison(NamedTuple):
    """Each array has a value for each metric."""

    a: Estimate
    b: Estimate
    difference: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    t: np.ndarray
    p_value: np.ndarray
    p_adjusted: np.ndarray
    prob_a_better: np.ndarray
    upsets: np.ndarray  # the share of splits that favour the model that is worse on average


def compare_all(estimates: list[Estimate]) -> list[Comparison]:
    """Every pair, with Holm's adjustment across the pairs."""
    pairs = [compare(a, b) for a, b in combinations(estimates, 2)]
    if len(pairs) < 2:
        return pairs
    adjusted = np.apply_along_axis(holm, 0, np.array([pair.p_value for pair in pairs]))
    return [pair._replace(p_adjusted=row) for pair, row in zip(pairs, adjusted, strict=True)]


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    raised = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return adjusted


def compare(a: Estimate, b: Estimate) -> Comparison:
    """One pair, a − b."""
    metrics = a.study.metrics
    sign = np.array([metric.sign for metric in metrics])
    difference, (error, degrees), upsets = _difference(a, b)
    exact_p = _paired_rows(a, b, (error, degrees)) if len(a.splits) == 1 else {}
    if a.study.task == "classification":
        for column, metric in enumerate(metrics):
            if metric.highest is not None:
                # However consistent a lead is, it is worth no more than a sign test on its rows.
                trials = uncertainty.most_trials(a, column, error[column])
                least = abs(difference[column]) / math.sqrt(trials) if trials else 0.0
                error[column] = np.maximum(error[column], least)
    if a.study.sides_overlap:
        error[:], exact_p = np.nan, {}

    tied = np.hypot(difference, error) <= ROUNDING * np.abs(a.estimates[TEST, : len(metrics)])
    # Equal differences leave the spread unknown, and only their sign to test.
    constant = ~tied & (error <= ROUNDING * np.abs(difference))
    error[constant] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(tied, 0.0, difference / error)
    half = stdtrit(degrees, 0.975) * error
    least, most = np.abs(difference) - half, np.abs(difference) + half
    for column in np.flatnonzero(~tied & ~constant).tolist() if _has_ratios(a, b) else ():
        if by_ratio := _by_ratio(a, b, column, least[column]):
            t[column], degrees[column], least[column] = by_ratio
            t[column] *= np.sign(difference[column])
            most[column] += (LONGER_TAIL - 1) * half[column] * uncertainty.is_squared(a, column)
    p_value = np.where(constant, 0.5 ** np.maximum(degrees, 0), 2 * stdtr(degrees, -np.abs(t)))
    chance = np.where(sign * difference > 0, 1 - p_value / 2, p_value / 2)
    p_value[list(exact_p)] = list(exact_p.values())
    low, high = np.where(difference < 0, [-most, -least], [least, most])
    return Comparison(a, b, difference, low, high, t, p_value, p_value, chance, upsets)


def _has_ratios(a: Estimate, b: Estimate) -> bool:
    study = a.study
    if study.task != "regression" or study.sides_overlap or not (a.varies_by_rows and b.rows):
        return False
    return (a.samples_the_table or study.timed) and np.array_equal(a.splits, b.splits)


def _by_ratio(
    a: Estimate, b: Estimate, column: int, least: float
) -> tuple[float, float, float] | None:
    """For a regression's errors from rows: |t|, its degrees of freedom, and the least lead.

    Hard rows or groups raise both models' errors, which blurs their difference but not their ratio.
    """
    perfect, losses = a.study.metrics[column].perfect, []
    for each in (a, b):
        found = each.row_scores.get(each.names[column])
        if found is None or not (loss := abs(each.estimates[TEST, column] - (perfect or 0.0))):
            return None
        losses.append((loss, found.influence / loss))
    (better, of_better), (worse, of_worse) = sorted(losses, key=itemgetter(0))
    error, degrees = uncertainty.error_over_units(a, of_worse - of_better)
    if not error > ROUNDING:
        return None
    gap = math.log(worse / better)
    lead = -worse * math.expm1(min(quantile(degrees) * error - gap, 50))
    if lead > 0:  # the larger error, of which the lead is a share, is in doubt too
        doubt, its_degrees = uncertainty.error_over_units(a, of_worse)
        lead = max(lead * math.exp(-quantile(its_degrees) * doubt), least)
    return gap / error, degrees, lead


def _difference(a: Estimate, b: Estimate) -> tuple[np.ndarray, uncertainty.Errors, np.ndarray]:
    """With its standard error, and the share of splits that disagree with it."""
    metrics = a.study.metrics
    shown = slice(len(metrics))
    same_splits = np.array_equal(a.splits, b.splits)
    of_a = of_b = np.arange(len(a.splits))
    if not same_splits:
        _, of_a, of_b = np.intersect1d(a.splits, b.splits, assume_unique=True, return_indices=True)
    own = by_split = a.scores[of_a, TEST, shown] - b.scores[of_b, TEST, shown]
    if same_splits and (a.steady or a.varies_by_rows or a.tested):
        difference = (a.estimates - b.estimates)[TEST, shown]
        by_split = a.by_split - b.by_split
    else:
        difference = moments(by_split)[1]
    error, degrees = uncertainty.errors_over_splits(a, by_split)
    for column, metric in enumerate(metrics):
        if uncertainty.counts_rows(metric):
            least = uncertainty.least_error(a, abs(difference[column]))
            error[column] = np.maximum(error[column], least)

    if same_splits and a.replicates is not None and b.replicates is not None:
        resampled = uncertainty.errors_over_resamples(a, (a.replicates - b.replicates)[:, shown])
        known = np.isfinite(resampled[0])
        error[known], degrees[known] = resampled[0][known], resampled[1][known]
    if same_splits and a.varies_by_rows and b.rows:
        uncertainty.use_rows((error, degrees), a, b)

    counted = np.count_nonzero(~np.isnan(own), axis=0)
    upsets = (own * np.sign(difference) < 0).sum(axis=0) / np.maximum(counted, 1)
    return difference, (error, degrees), upsets * np.nan if a.tested else upsets


def _paired_rows(a: Estimate, b: Estimate, errors: uncertainty.Errors) -> dict[int, float]:
    """On one split, put in the paired t test of means over rows, and return McNemar's p values."""
    (error, degrees), exact_p = errors, {}
    if not (a.tested and b.tested and a.tested.independent and np.array_equal(a.splits, b.splits)):
        return {}
    rows = a.tested.sample.rows
    shares, n = rows.weights[0] / rows.total[0], len(a.tested.rows)
    for column, metric in enumerate(a.study.metrics):
        if metric.by_row and np.isfinite(error[column]):
            by_row = (metric.by_row(a.tested.sample) - metric.by_row(b.tested.sample))[0]
            parts = shares * (by_row - shares @ by_row)
            error[column], degrees[column] = math.sqrt(parts @ parts * n / (n - 1)), n - 1
            if metric.trials and rows.truth.weights is None:
                exact_p[column] = _mcnemar(int((by_row > 0).sum()), int((by_row < 0).sum()))
    return exact_p


def _mcnemar(only_a_right: int, only_b_right: int) -> float:
    """The exact, two-sided test."""
    fewer, disputed = min(only_a_right, only_b_right), only_a_right + only_b_right
    return min(2 * float(bdtr(fewer, disputed, 0.5)), 1.0) if disputed else 1.0
