"""A permutation test's null distribution and p values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from runner.evaluate import TEST
from runner.models import BASELINE
from runner.stats.comparisons import holm
from runner.stats.estimates import Estimate, Estimates

TIED = 1e-10  # engines round differently for permuted targets, and ties count against the model


class Null(NamedTuple):
    """One model's mean test scores over the folds. The last axis runs over the user's metrics."""

    label: str
    observed: np.ndarray
    permutations: np.ndarray  # the numbers of those that were scored on every fold
    scores: np.ndarray
    p_value: np.ndarray
    p_adjusted: np.ndarray  # by Holm's method, across the models


def null_distributions(estimates: Estimates) -> list[Null]:
    if estimates.study.reference != "permutations":
        return []
    nulls = [_null(estimates, each) for each in estimates.all if each.label != BASELINE]
    if len(nulls) < 2:
        return nulls
    adjusted = np.apply_along_axis(holm, 0, np.array([null.p_value for null in nulls]))
    return [null._replace(p_adjusted=row) for null, row in zip(nulls, adjusted, strict=True)]


def permutation_tables(estimates: Estimates) -> dict[str, pd.DataFrame]:
    if not (nulls := null_distributions(estimates)):
        return {}
    names = [metric.name for metric in estimates.study.metrics]
    scores = np.vstack([null.scores for null in nulls])
    columns = {
        "model": [null.label for null in nulls for _ in null.permutations],
        "permutation": np.concatenate([null.permutations for null in nulls]),
    }
    lines = [
        (
            null.label,
            name,
            null.observed[column],
            *by_chance(null, column),
            null.p_value[column],
            null.p_adjusted[column],
            len(null.permutations),
        )
        for null in nulls
        for column, name in enumerate(names)
    ]
    header = ["model", "metric", "score", "null_mean", "null_low", "null_high"]
    header += ["p_value", "p_adjusted", "permutations"]
    return {
        "permutations": pd.DataFrame(columns | dict(zip(names, scores.T, strict=True))),
        "permutation_test": pd.DataFrame(lines, columns=header),
    }


def by_chance(null: Null, column: int = 0) -> tuple[float, float, float]:
    """The mean of a metric's permuted scores, and the range of the middle 95%."""
    scores = np.sort(null.scores[:, column])
    scores = scores[~np.isnan(scores)]
    if not len(scores):
        return np.nan, np.nan, np.nan
    tail = int(0.025 * len(scores))
    return scores.mean(), scores[tail], scores[-1 - tail]


def _null(estimates: Estimates, estimate: Estimate) -> Null:
    table, metrics = estimates.table, estimates.study.metrics
    folds = estimates.study.points[-1].folds
    # Only the folds that have a true score, in case some failed or the budget ended.
    own = table.done[estimate.model, table.point == 0]
    splits = np.flatnonzero(table.point == 1).reshape(-1, folds)[:, np.flatnonzero(own)]
    whole = np.flatnonzero(table.done[estimate.model, splits].all(axis=1))
    scores = _mean_of_folds(table.values[estimate.model, splits[whole], TEST, : len(metrics)])
    observed = _mean_of_folds(estimate.scores[:, TEST, : len(metrics)])
    sign = np.array([metric.sign for metric in metrics])
    as_good = (sign * (scores - observed) >= -TIED * np.abs(observed)).sum(axis=0)
    defined = np.count_nonzero(~np.isnan(scores + observed), axis=0)
    p_value = np.where(defined, (as_good + 1) / (defined + 1), np.nan)
    return Null(estimate.label, observed, whole, scores, p_value, p_value)


def _mean_of_folds(scores: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(scores, axis=-2) / np.count_nonzero(~np.isnan(scores), axis=-2)
