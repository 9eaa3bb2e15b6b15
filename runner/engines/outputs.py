"""What a fitted estimator says about a split's rows, lined up with the table's rows and classes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import is_stock_class
from runner.metrics import Predictions, Truth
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


def predict(estimator: Any, ask: Callable[[str], np.ndarray], batch: Batch) -> Predictions:
    """`ask` gives a method's output, by its name, for the training rows and then the test rows."""
    split, truth, needs = batch.split, batch.truth, batch.needs
    if not len(truth.classes):
        return of_numbers(ask("predict"), split, truth)

    seen = _positions(getattr(estimator, "classes_", truth.classes), truth.classes)
    has_decision = hasattr(estimator, "decision_function")
    has_probabilities = hasattr(estimator, "predict_proba")
    # As in scikit-learn's ROC AUC: the decision function for two classes, else probabilities.
    by_decision = has_decision and (len(truth.classes) == 2 or not has_probabilities)
    scores = probabilities = decision = None
    if has_probabilities and ("probabilities" in needs or ("scores" in needs and not by_decision)):
        scores = probabilities = _for_all_classes(ask("predict_proba"), seen, truth.classes, 0.0)
    if (by_decision and "scores" in needs) or (has_decision and "decisions" in needs):
        decision = ask("decision_function")
        if decision.ndim == 1:
            decision = np.column_stack([-decision, decision])[:, : len(seen)]
        if decision.shape[1] == len(seen):  # one-against-one decisions rank no class
            scores = _for_all_classes(decision, seen, truth.classes, -np.inf)
    if probabilities is not None and is_stock_class(estimator, *PREDICT_FROM_PROBABILITIES):
        values = probabilities.argmax(axis=1)
    elif decision is not None and is_stock_class(estimator, *PREDICT_FROM_DECISIONS):
        values = seen[decision.argmax(axis=1)]
    else:
        values = _positions(ask("predict").ravel(), truth.classes)
    placed = (
        None if part is None else _in_table_order(part, split, len(truth.y))
        for part in (scores, probabilities)
    )
    return Predictions(truth, _in_table_order(values, split, len(truth.y)), *placed)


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
    if classes is not None:
        chances = _for_all_classes(chances, _positions(classes, truth.classes), truth.classes, 0.0)
    chances = _in_table_order(chances, split, len(truth.y))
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


def _for_all_classes(
    columns: np.ndarray, seen: np.ndarray, classes: np.ndarray, unseen: float
) -> np.ndarray:
    if np.array_equal(seen, np.arange(len(classes))):
        return columns.astype(float, copy=False)
    every = np.full((len(columns), len(classes)), unseen)
    every[:, seen] = columns
    return every
