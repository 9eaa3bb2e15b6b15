"""Paired comparisons of two models on the same splits or rows."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from runner.evaluate import TEST
from runner.stats.estimates import Estimate
from runner.stats.intervals import corrected_error, moments

SIGNIFICANT = 0.05
# Differences this small beside the scores are rounding, however consistent they are.
ROUNDING = 1e-9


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


def compare_all(cells: list[Estimate]) -> list[Comparison]:
    """Every pair, with Holm's adjustment across the pairs."""
    pairs = [_compare(a, b) for a, b in combinations(cells, 2)]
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


def _compare(a: Estimate, b: Estimate) -> Comparison:
    metrics = a.study.metrics
    shown = slice(len(metrics))
    sign = np.array([metric.sign for metric in metrics])
    upsets, exact_p = np.full(len(metrics), np.nan), {}
    if a.tested and b.tested and np.array_equal(a.tested.rows, b.tested.rows):
        difference = (a.estimates - b.estimates)[TEST, shown]
        error, degrees = a.standard_error((a.replicates - b.replicates)[:, shown])
        for column, metric in enumerate(metrics):
            if metric.by_row and a.tested.independent and len(a.replicates):
                by_row = (metric.by_row(a.tested.sample) - metric.by_row(b.tested.sample))[0]
                error[column] = a.row_factor * by_row.std(ddof=1) / np.sqrt(len(by_row))
                degrees[column] = len(by_row) - 1
                if metric.trials and len(a.splits) == 1:
                    exact_p[column] = _mcnemar(int((by_row > 0).sum()), int((by_row < 0).sum()))
    else:
        _, of_a, of_b = np.intersect1d(a.splits, b.splits, assume_unique=True, return_indices=True)
        by_split = a.scores[of_a, TEST, shown] - b.scores[of_b, TEST, shown]
        count, difference, sd = moments(by_split)
        error, degrees = corrected_error(sd, count, a.test_ratio), count - 1
        upsets = (by_split * np.sign(difference) < 0).sum(axis=0) / np.maximum(count, 1)

    tied = np.hypot(difference, error) <= ROUNDING * np.abs(a.estimates[TEST, shown])
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(tied, 0.0, difference / error)
    half = stdtrit(degrees, 0.975) * error
    p_value = 2 * stdtr(degrees, -np.abs(t))
    p_value[list(exact_p)] = list(exact_p.values())
    low, high, chance = difference - half, difference + half, stdtr(degrees, sign * t)
    return Comparison(a, b, difference, low, high, t, p_value, p_value, chance, upsets)


def _mcnemar(only_a_right: int, only_b_right: int) -> float:
    """The exact, two-sided test."""
    fewer, disputed = min(only_a_right, only_b_right), only_a_right + only_b_right
    return min(2 * float(bdtr(fewer, disputed, 0.5)), 1.0) if disputed else 1.0
