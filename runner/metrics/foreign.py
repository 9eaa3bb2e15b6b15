"""Users' functions and scikit-learn's scorers as metrics."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils import Tags

from runner.data import Dataset
from runner.errors import InputError, one_line
from runner.metrics.metric import Metric
from runner.metrics.predictions import Predictions, Truth, entries
from runner.metrics.sample import Sample

PROBE_ROWS = 1000


class Replay(BaseEstimator):
    """Hands a scorer predictions that are already made, in place of a fitted estimator."""

    def __init__(self, predictions: Predictions, split: int = 0) -> None:
        self.predictions = predictions
        self.split = split

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if len(self.classes_) else "regressor"
        return tags

    @property
    def classes_(self) -> np.ndarray:
        return self.predictions.truth.classes

    def actual(self, rows: np.ndarray) -> np.ndarray:
        return self._labelled(entries(self.predictions.truth.by_split, np.array(self.split), rows))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self._labelled(self._at(self.predictions.values, rows))

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self._at(self.predictions.probabilities, rows)

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        scores = self._at(self.predictions.scores, rows)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def _labelled(self, values: np.ndarray) -> np.ndarray:
        return self.classes_[values] if len(self.classes_) else values

    def _at(self, values: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
        if values is None:
            raise ValueError("the model gives no scores or probabilities")
        return entries(values, np.array(self.split), rows)


@dataclass(frozen=True)
class SplitBySplit:
    """A scorer, called as `scorer(estimator, X, y)`, over a batch of splits."""

    scorer: Callable[..., float]
    sign: int = 1
    zero_one: bool = False  # show two classes as 0 and 1, since the scorer takes 1 for positive

    def __call__(self, sample: Sample) -> np.ndarray:
        values = np.full(len(sample.rows.count), np.nan)
        predictions = self.shown(sample.predictions)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", UndefinedMetricWarning)
            for split, rows in enumerate(sample.rows.listed()):
                with suppress(ValueError, ArithmeticError, UndefinedMetricWarning):
                    values[split] = self.on(Replay(predictions, split), rows)
        return values

    def shown(self, predictions: Predictions) -> Predictions:
        truth, positive = predictions.truth, predictions.truth.positive
        if not self.zero_one or positive is None:
            return predictions
        by_class = (
            None if array is None else array[..., [1 - positive, positive]]
            for array in (predictions.scores, predictions.probabilities)
        )
        recoded = Truth((truth.y == positive) * 1, np.arange(2), 1)
        return Predictions(recoded, (predictions.values == positive) * 1, *by_class)

    def on(self, replay: Replay, rows: np.ndarray) -> float:
        return self.sign * float(self.scorer(replay, rows, replay.actual(rows)))


def from_function(name: str, function: Callable[..., float], data: Dataset) -> Metric:
    """A metric from `function(y_true, y_pred)`."""
    return _probed(name, SplitBySplit(partial(_call_function, function)), data)


def from_scorer(name: str, scorer: Any, data: Dataset, zero_one: bool = False) -> Metric:
    """A metric from a scikit-learn scorer. Errors, which scorers negate, are shown positive."""
    # A scorer tells what it asks of an estimator, and its sign, only in its repr.
    described = repr(scorer)
    sign = -1 if "greater_is_better=False" in described else 1
    found = _probed(name.removeprefix("neg_"), SplitBySplit(scorer, sign, zero_one), data)
    found = replace(found, higher_is_better=sign > 0, lowest=None if sign > 0 else 0.0)
    if "decision_function" in described:
        return replace(found, needs="scores")
    return replace(found, needs="probabilities") if "predict_proba" in described else found


def _call_function(
    function: Callable[..., float], replay: Replay, rows: np.ndarray, actual: np.ndarray
) -> float:
    return function(actual, replay.predict(rows))


def _probed(name: str, compute: SplitBySplit, data: Dataset) -> Metric:
    """Try it on perfect and on shuffled predictions: that shows if it works, and its direction."""
    one_of_each: Any = np.unique(data.y, return_index=True)[1] if len(data.classes) else []
    y = data.y[np.union1d(one_of_each, np.arange(min(PROBE_ROWS, data.n_rows))).astype(int)]
    truth = Truth(y, data.classes, data.positive)
    results = []
    for guess in (y, np.random.default_rng(0).permutation(y)):
        certain = np.equal.outer(guess, np.arange(len(data.classes)))[None] * 1.0
        try:
            with warnings.catch_warnings(action="ignore"):
                replay = Replay(compute.shown(Predictions(truth, guess[None], certain, certain)))
                results.append(compute.on(replay, np.arange(len(y))))
        except Exception as error:
            raise InputError(f"metrics: {name} fails on this target. {one_line(error)}") from error
    higher_is_better = results[0] > results[1]
    return Metric(name, data.task, higher_is_better, lowest=None, compute=compute)
