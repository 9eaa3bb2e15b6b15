"""Metrics for predicted classes and their probabilities."""

from functools import partial

import numpy as np

from runner.metrics.metric import metric
from runner.metrics.sample import Sample, mean_where_defined

share = partial(metric, "classification", higher_is_better=True, highest=1.0)
EPSILON = np.finfo(float).eps


def _of_positive(sample: Sample, counts: np.ndarray) -> np.ndarray:
    """A macro mean is no proportion, so with more than two classes it has no trials."""
    positive = sample.rows.truth.positive
    return np.full(len(counts), np.nan) if positive is None else counts[:, positive]


def by_class(sample: Sample) -> dict[str, np.ndarray]:
    hits, calls, support = sample.hits, sample.calls, sample.rows.support
    return {"precision": hits / calls, "recall": hits / support, "f1": 2 * hits / (calls + support)}


@share(
    default=True,
    by_row=lambda s: (s.predicted == s.rows.actual) * 1.0,
    trials=lambda s: s.rows.count,
)
def accuracy(sample: Sample) -> np.ndarray:
    return sample.hits.sum(axis=1) / sample.rows.count


@share(
    default=True,
    undefined_when="no row is predicted positive",
    trials=lambda s: _of_positive(s, s.calls),
)
def precision(sample: Sample) -> np.ndarray:
    return sample.over_classes(by_class(sample)["precision"])


@share(
    default=True,
    undefined_when="no row is positive",
    trials=lambda s: _of_positive(s, s.rows.support),
)
def recall(sample: Sample) -> np.ndarray:
    return sample.over_classes(by_class(sample)["recall"])


@share(default=True, title="F1", undefined_when="no row is positive or predicted so")
def f1(sample: Sample) -> np.ndarray:
    return sample.over_classes(by_class(sample)["f1"])


@share(default=True, title="balanced accuracy")
def balanced_accuracy(sample: Sample) -> np.ndarray:
    return mean_where_defined(by_class(sample)["recall"])


@share(
    default=True,
    title="MCC",
    lowest=-1.0,
    undefined_when="the truth or the predictions hold one class",
)
def mcc(sample: Sample) -> np.ndarray:
    n, calls, support = sample.rows.count, sample.calls, sample.rows.support
    covariance = sample.hits.sum(axis=1) * n - np.vecdot(calls, support)
    variances = (n**2 - np.vecdot(calls, calls)) * (n**2 - np.vecdot(support, support))
    return covariance / np.sqrt(variances)


def uncalled_classes(sample: Sample) -> np.ndarray:
    """How many classes that are present a macro precision has to leave out."""
    uncalled = (sample.calls == 0) & (sample.rows.support > 0)
    return uncalled.sum(axis=1) * (sample.rows.truth.positive is None)


def _probabilities(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The probability of every class, and that of the true one."""
    assert sample.predictions.probabilities is not None
    every = sample.rows.pick(sample.predictions.probabilities)
    return every, np.take_along_axis(every, sample.rows.actual[..., None], axis=2)[..., 0]


@metric("classification", title="log loss", needs="probabilities")
def log_loss(sample: Sample) -> np.ndarray:
    return sample.rows.mean(-np.log(np.clip(_probabilities(sample)[1], EPSILON, 1 - EPSILON)))


@metric("classification", title="Brier score", needs="probabilities")
def brier(sample: Sample) -> np.ndarray:
    every, true = _probabilities(sample)
    total = sample.rows.mean(np.vecdot(every, every) - true**2 + (1 - true) ** 2)
    # For two classes the custom, and scikit-learn's default, is to count one of them.
    return total / 2 if every.shape[2] == 2 else total
