"""Metrics for predicted classes and their probabilities."""

from functools import partial

import numpy as np

from runner.metrics.metric import metric
from runner.metrics.rows import EPSILON
from runner.metrics.sample import Sample, mean_where_defined

share = partial(metric, "classification", higher_is_better=True, highest=1.0)


def _positive_trials(sample: Sample, labels: np.ndarray) -> np.ndarray:
    """A macro mean is no proportion, so with more than two classes it has no trials."""
    rows = sample.rows
    if rows.truth.positive is None:
        return np.full(len(rows.count), np.nan)
    return rows.effective_count(labels == rows.truth.positive)


def _precisions(sample: Sample) -> np.ndarray:
    return sample.hits / sample.calls


def _recalls(sample: Sample) -> np.ndarray:
    return sample.hits / sample.rows.support


def _f1s(sample: Sample) -> np.ndarray:
    return 2 * sample.hits / (sample.calls + sample.rows.support)


def by_class(sample: Sample) -> dict[str, np.ndarray]:
    return {"precision": _precisions(sample), "recall": _recalls(sample), "f1": _f1s(sample)}


@share(
    default=True,
    by_row=lambda s: (s.predicted == s.rows.actual) * 1.0,
    trials=lambda s: s.rows.effective_count(),
)
def accuracy(sample: Sample) -> np.ndarray:
    return sample.hits.sum(axis=1) / sample.rows.support.sum(axis=1)


@share(
    default=True,
    undefined_when="no row is predicted positive",
    trials=lambda s: _positive_trials(s, s.predicted),
)
def precision(sample: Sample) -> np.ndarray:
    return sample.over_classes(_precisions(sample))


@share(
    default=True,
    undefined_when="no row is positive",
    trials=lambda s: _positive_trials(s, s.rows.actual),
)
def recall(sample: Sample) -> np.ndarray:
    return sample.over_classes(_recalls(sample))


@share(default=True, title="F1", undefined_when="no row is positive or predicted so")
def f1(sample: Sample) -> np.ndarray:
    return sample.over_classes(_f1s(sample))


@share(default=True, title="balanced accuracy")
def balanced_accuracy(sample: Sample) -> np.ndarray:
    return mean_where_defined(_recalls(sample))


@share(
    default=True,
    title="MCC",
    lowest=-1.0,
    undefined_when="the truth or the predictions hold one class",
)
def mcc(sample: Sample) -> np.ndarray:
    calls, support = sample.calls, sample.rows.support
    # Each side's own total, so that one class has a variance of exactly zero under weights too.
    called, n = calls.sum(axis=1), support.sum(axis=1)
    covariance = sample.hits.sum(axis=1) * n - np.vecdot(calls, support)
    variances = (called**2 - np.vecdot(calls, calls)) * (n**2 - np.vecdot(support, support))
    return covariance / np.sqrt(variances)


def uncalled_classes(sample: Sample) -> np.ndarray:
    """How many classes that are present a macro precision has to leave out."""
    uncalled = (sample.calls == 0) & (sample.rows.support > 0)
    return uncalled.sum(axis=1) * (sample.rows.truth.positive is None)


def _probabilities(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The probability of every class, and that of the true one."""
    assert sample.predictions.probabilities is not None
    every = sample.rows.pick(sample.predictions.probabilities)
    if every.shape[2] == 2:  # scikit-learn's scorers take only the later class's
        every = np.stack([1 - every[..., 1], every[..., 1]], axis=2)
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
