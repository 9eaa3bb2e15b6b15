"""Metrics for the order in which scores put the rows. More than two classes go one against rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from runner.metrics.classification import share
from runner.metrics.sample import Sample, mean_where_defined


class Ranking(NamedTuple):
    """Rows by falling score: whether each is in the class, and whether it ends a run of ties."""

    positives: np.ndarray
    negatives: np.ndarray
    ends_tie: np.ndarray

    def down_to_score(self, weights: np.ndarray) -> np.ndarray:
        """For each row, the total of `weights` over all rows that score at least as high."""
        totals = np.cumsum(weights, axis=1)
        if self.ends_tie.all():
            return totals
        at_ends = np.where(self.ends_tie, totals, np.inf)
        return np.minimum.accumulate(at_ends[:, ::-1], axis=1)[:, ::-1]


def rank(sample: Sample, label: int, by_probabilities: bool = True) -> Ranking:
    """scikit-learn's ROC AUC for more than two classes goes by probabilities, if there are any."""
    rows, by_class = sample.rows, sample.predictions.scores
    if (
        by_probabilities
        and rows.truth.positive is None
        and sample.predictions.probabilities is not None
    ):
        by_class = sample.predictions.probabilities
    assert by_class is not None
    scores = rows.pick(by_class[..., label])
    if scores.shape[1] == 1:  # one score for all rows, as from the baseline
        positives = rows.support[:, [label]]
        negatives = rows.support.sum(axis=1, keepdims=True) - positives
        return Ranking(positives, negatives, np.ones((1, 1), bool))
    order = np.argsort(-scores, axis=1)
    if rows.are_resamples and len(scores) == len(rows.actual) == 1 < len(rows.count):
        return _in_runs(scores[0], order[0], rows.actual[0] == label, rows.weights)
    scores, weights, actual = (
        _ordered(values, order) for values in (scores, rows.weights, rows.actual)
    )
    ends_tie = np.ones(scores.shape, bool)
    ends_tie[:, :-1] = scores[:, :-1] != scores[:, 1:]
    positives = weights * (actual == label)
    return Ranking(positives, weights - positives, ends_tie)


def _ordered(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`np.take_along_axis`, which is several times slower on a single split."""
    if len(values) == 1:
        return values[0].take(order)
    return values.take(order + np.arange(0, values.size, values.shape[1])[:, None])


def _in_runs(
    scores: np.ndarray, order: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> Ranking:
    """For resamples, which share their scores: ties merge, and so do stretches of negatives."""
    tie = np.cumsum(np.append(False, scores[order[1:]] != scores[order[:-1]]))
    has_positive = np.bincount(tie, is_positive[order]) > 0
    run = np.cumsum(np.append(False, has_positive[1:] | has_positive[:-1]))[tie]
    cells = (np.ones(len(order)), (2 * run + is_positive[order], order))
    sums = (sparse.csr_array(cells, shape=(2 * run[-1] + 2, len(order))) @ weights.T).T
    return Ranking(sums[:, 1::2], sums[:, ::2], np.ones((1, 1), bool))


def _over_classes(
    sample: Sample, measure: Callable[[Ranking], np.ndarray], of_two: Any, by_probabilities: bool
) -> np.ndarray:
    """`of_two` is the class to rank, where there are two."""
    truth = sample.rows.truth
    if truth.positive is not None:
        return measure(rank(sample, of_two, by_probabilities))
    labels = range(len(truth.classes))
    return mean_where_defined(
        np.column_stack([measure(rank(sample, label, by_probabilities)) for label in labels])
    )


@share(default=True, title="ROC AUC", needs="scores", undefined_when="the rows hold one class")
def roc_auc(sample: Sample) -> np.ndarray:
    def area(ranking: Ranking) -> np.ndarray:
        positives, negatives, _ = ranking
        pairs = positives.sum(axis=1) * negatives.sum(axis=1)
        right_or_tied = np.vecdot(negatives, ranking.down_to_score(positives))
        wrong_or_tied = np.vecdot(positives, ranking.down_to_score(negatives))
        return (pairs + right_or_tied - wrong_or_tied) / (2 * pairs)

    # Either class gives the same area, but for ties by rounding. scikit-learn ranks the later one.
    return _over_classes(sample, area, 1, by_probabilities=True)


@share(
    title="average precision",
    needs="scores",
    also=("decisions",),
    undefined_when="no row is positive",
)
def average_precision(sample: Sample) -> np.ndarray:
    def area(ranking: Ranking) -> np.ndarray:
        positives, negatives, _ = ranking
        called = np.maximum(ranking.down_to_score(positives + negatives), np.finfo(float).tiny)
        precision = ranking.down_to_score(positives) / called
        return np.vecdot(positives, precision) / positives.sum(axis=1)

    return _over_classes(sample, area, sample.rows.truth.positive, by_probabilities=False)
