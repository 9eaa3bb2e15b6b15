"""Calling a scorer on predictions that are already made, one split at a time."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from runner.errors import one_line
from runner.metrics.predictions import Predictions, Truth, entries
from runner.metrics.sample import Sample


class Replay(BaseEstimator):
    """Stands in for one split's fitted estimator. Its X is a list of rows.

    With `zero_one`, two classes appear as 0 and 1, and 1 is the positive class.
    """

    def __init__(self, predictions: Predictions, split: int = 0, zero_one: bool = False) -> None:
        self.predictions = predictions
        self.split = split
        self.zero_one = zero_one

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if len(self.classes_) else "regressor"
        return tags

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(2) if self.zero_one else self.predictions.truth.classes

    @property
    def positive(self) -> int | None:
        """The positive class's position in `classes_`."""
        return 1 if self.zero_one else self.predictions.truth.positive

    def actual(self, rows: np.ndarray) -> np.ndarray:
        return self._labels(self.predictions.truth.by_split, rows)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self._labels(self.predictions.values, rows)

    @available_if(lambda self: self.predictions.probabilities is not None)
    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self._by_class(self.predictions.probabilities, rows)

    @available_if(lambda self: self.predictions.probabilities is not None)
    def predict_log_proba(self, rows: np.ndarray) -> np.ndarray:
        return np.log(self.predict_proba(rows))

    @available_if(lambda self: self.predictions.has_decisions)
    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        scores = self._by_class(self.predictions.scores, rows)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def _labels(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        picked = entries(values, np.array(self.split), rows)
        if self.zero_one:
            return (picked == self.predictions.truth.positive) * 1
        return self.classes_[picked] if len(self.classes_) else picked

    def _by_class(self, values: Any, rows: np.ndarray) -> np.ndarray:
        picked = entries(values, np.array(self.split), rows)
        return picked[:, ::-1] if self.zero_one and self.predictions.truth.positive == 0 else picked


@dataclass(frozen=True)
class SplitBySplit:
    """A `scorer(estimator, X, y)` as a function of a `Sample`."""

    name: str
    scorer: Callable[..., float]
    methods: tuple[str, ...]  # it calls one of these; none means that it needs the real estimator
    sign: int = 1
    zero_one: bool = False

    def __call__(self, sample: Sample) -> np.ndarray:
        values = np.full(len(sample.rows.count), np.nan)
        if self.methods and not any(hasattr(Replay(sample.predictions), m) for m in self.methods):
            return values
        for split, rows in enumerate(sample.rows.listed()):
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    values[split], failed = self.on(sample.predictions, split, rows), []
                except (ValueError, ArithmeticError) as error:
                    failed = [error]
            said = map(one_line, [*(each.message for each in caught or ()), *failed])
            for message in dict.fromkeys(said):
                sample.warnings.setdefault(split, []).append(f"in scoring {self.name}, {message}")
        return values

    def on(self, predictions: Predictions, split: int, rows: np.ndarray) -> float:
        estimator, table = Replay(predictions, split, self.zero_one), rows
        actual = estimator.actual(rows)
        if not self.methods:
            assert predictions.fitted is not None
            estimator, table = predictions.fitted.estimator, predictions.fitted.take(rows)
        weighted = _weights(predictions.truth, rows)
        return self.sign * float(self.scorer(estimator, table, actual, **weighted))


@dataclass(frozen=True)
class FunctionScorer:
    """`function(y_true, y_pred)` as a scorer.

    Unlike `make_scorer`, it gives a function the positive class's scores, not the later class's.
    """

    function: Callable[..., float]
    methods: tuple[str, ...]
    pos_label: Any = None  # that the function is bound to
    takes_pos_label: bool = False

    def __call__(self, replay: Replay, rows: np.ndarray, actual: np.ndarray, **more: Any) -> float:
        method = next(name for name in self.methods if hasattr(replay, name))
        given, positive = getattr(replay, method)(rows), replay.positive
        if positive is not None:
            classes = replay.classes_.tolist()
            if self.pos_label is not None:
                positive = classes.index(self.pos_label)
            if method == "predict_proba":
                given = given[:, positive]
            elif method == "decision_function" and positive == 0:
                given = -given
            if self.takes_pos_label:
                more["pos_label"] = classes[positive]
        return self.function(actual, given, **more)


def _weights(truth: Truth, rows: np.ndarray) -> dict[str, np.ndarray]:
    return {} if truth.weights is None else {"sample_weight": truth.weights[rows]}
