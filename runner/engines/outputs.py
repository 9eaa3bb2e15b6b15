"""What a fitted estimator says about a split's rows, lined up with the table's rows and classes."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import is_stock_class
from runner.metrics import Predictions, Truth
from runner.models.estimators import lost_class
from runner.splits import Split

# Their `predict` is the likeliest class, so a second pass over the rows would add nothing.
PREDICT_FROM_PROBABILITIES = {
    "ExtraTreesClassifier",
    "HistGradientBoostingClassifier",
    "KNeighborsClassifier",
    "RandomForestClassifier",
}
# And these predict the first class with the highest decision.
PREDICT_FROM_DECISIONS = {
    "HistGradientBoostingClassifier",
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "RidgeClassifier",
    "SGDClassifier",
}


# From a method's name to its output, whole or in blocks, for the training and then the test rows.
Ask = Callable[[str], np.ndarray | Iterable[np.ndarray]]


def predict(estimator: Any, ask: Ask, batch: Batch, coded: bool = False) -> Predictions:
    """`coded` says that the estimator was fitted on the classes' positions."""
    split, truth, needs = batch.split, batch.truth, batch.needs
    if not len(truth.classes):
        return of_numbers(np.concatenate(list(_blocks(ask, "predict"))), split, truth)

    classes = np.arange(len(truth.classes)) if coded else truth.classes
    seen = _positions(np.asarray(getattr(estimator, "classes_", classes)), classes)
    has_decision = hasattr(estimator, "decision_function") and not lost_class(estimator)
    has_probabilities = hasattr(estimator, "predict_proba")
    # As in scikit-learn's ROC AUC: the decision function for two classes, else probabilities.
    by_decision = has_decision and (len(truth.classes) == 2 or not has_probabilities)
    probabilities = decisions = None
    if has_probabilities and ("probabilities" in needs or ("scores" in needs and not by_decision)):
        # A booster that saw one class still gives two columns.
        chances = (block[:, : len(seen)] for block in _blocks(ask, "predict_proba"))
        probabilities = _by_class(chances, seen, split, truth, 0.0)
    if (by_decision and "scores" in needs) or (has_decision and "decisions" in needs):
        blocks = (
            np.column_stack([-block, block])[:, : len(seen)] if block.ndim == 1 else block
            for block in _blocks(ask, "decision_function")
        )
        first = next(blocks)
        if first.shape[1] == len(seen):  # one-against-one decisions rank no class
            decisions = _by_class(chain([first], blocks), seen, split, truth, -np.inf)
    if probabilities is not None and is_stock_class(estimator, *PREDICT_FROM_PROBABILITIES):
        values = probabilities.argmax(axis=2)
    elif decisions is not None and is_stock_class(estimator, *PREDICT_FROM_DECISIONS):
        values = decisions.argmax(axis=2)
    else:
        labels = np.concatenate(list(_blocks(ask, "predict"))).ravel()
        values = _in_table_order(_positions(labels, classes), split, len(truth.y))
    scores = probabilities if decisions is None else decisions
    return Predictions(truth, values, scores, probabilities)


def _blocks(ask: Ask, method: str) -> Iterable[np.ndarray]:
    answer = ask(method)
    return [answer] if isinstance(answer, np.ndarray) else answer


def of_numbers(values: np.ndarray, split: Split, truth: Truth) -> Predictions:
    """From values for the training rows and then the test rows."""
    values = values.astype(float, copy=False).reshape(split.n_train + split.n_test)
    if not np.isfinite(values).all():
        raise ValueError("the model predicted NaN or infinity")
    return Predictions(truth, _in_table_order(values, split, len(truth.y)))


def of_chances(
    chances: np.ndarray, split: Split, truth: Truth, classes: np.ndarray | None = None
) -> Predictions:
    """The same from probabilities, of these classes or of all. The likeliest is predicted."""
    seen = np.arange(len(truth.classes)) if classes is None else _positions(classes, truth.classes)
    chances = _by_class([chances], seen, split, truth, 0.0)
    return Predictions(truth, chances.argmax(axis=2), chances, chances)


def _in_table_order(values: np.ndarray, split: Split, n_rows: int) -> np.ndarray:
    """Values for training rows and then test rows, as a batch of one split over all rows."""
    place = np.zeros(n_rows, np.intp)  # a row that the split leaves out gets any value
    place[np.concatenate([split.train, split.test])] = np.arange(len(values))
    return values.take(place, axis=0)[None]


def _positions(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    positions = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
    if (classes[positions] != labels).any():
        raise ValueError("the model predicted a label that is not one of the target's classes")
    return positions


def _by_class(
    blocks: Iterable[np.ndarray], seen: np.ndarray, split: Split, truth: Truth, unseen: float
) -> np.ndarray:
    """Columns for the classes `seen` as columns for all, in the table's order of rows."""
    n_rows, n_classes = len(truth.y), len(truth.classes)
    complete = np.array_equal(seen, np.arange(n_classes))
    rows, start, every = np.concatenate([split.train, split.test]), 0, None
    for block in blocks:
        if complete and len(block) == len(rows):
            return _in_table_order(block.astype(float, copy=False), split, n_rows)
        if every is None:
            every = np.full((1, n_rows, n_classes), unseen)
        own, start = rows[start : start + len(block)], start + len(block)
        every[0][own if complete else (own[:, None], seen)] = block
    assert every is not None
    return every
