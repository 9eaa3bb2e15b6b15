"""What a fitted estimator says about a split's rows, lined up with the table's rows and classes."""

from typing import Any

import numpy as np

from runner.engines.engine import Workspace, is_stock_class
from runner.metrics import Predictions
from runner.splits import Split

# Their `predict` is the likeliest class, so a second pass over the rows would add nothing.
PREDICT_FROM_PROBABILITIES = {
    "ExtraTreesClassifier",
    "HistGradientBoostingClassifier",
    "KNeighborsClassifier",
    "RandomForestClassifier",
}


def predict(
    estimator: Any, train: Any, test: Any, split: Split, workspace: Workspace
) -> Predictions:
    truth, needs = workspace.truth, workspace.needs(split)

    def ask(method: str) -> np.ndarray:
        return np.concatenate([getattr(estimator, method)(rows) for rows in (train, test)])

    if not len(truth.classes):
        values = ask("predict").astype(float).reshape(split.n_train + split.n_test)
        if not np.isfinite(values).all():
            raise ValueError("the model predicted NaN or infinity")
        return Predictions(truth, in_table_order(values, split, len(truth.y)))

    seen = _positions(getattr(estimator, "classes_", truth.classes), truth.classes)
    has_decision = hasattr(estimator, "decision_function")
    has_probabilities = hasattr(estimator, "predict_proba")
    # As scikit-learn's scorers do: the decision function for two classes, else probabilities.
    by_decision = has_decision and (len(truth.classes) == 2 or not has_probabilities)
    scores = probabilities = None
    if has_probabilities and ("probabilities" in needs or ("scores" in needs and not by_decision)):
        scores = probabilities = _for_all_classes(ask("predict_proba"), seen, truth.classes, 0.0)
    if by_decision and "scores" in needs:
        decision = ask("decision_function")
        if decision.ndim == 1:
            decision = np.column_stack([-decision, decision])[:, : len(seen)]
        if decision.shape[1] == len(seen):  # one-against-one decisions rank no class
            scores = _for_all_classes(decision, seen, truth.classes, -np.inf)
    if probabilities is not None and is_stock_class(estimator, *PREDICT_FROM_PROBABILITIES):
        values = probabilities.argmax(axis=1)
    else:
        values = _positions(ask("predict").ravel(), truth.classes)
    placed = (
        None if part is None else in_table_order(part, split, len(truth.y))
        for part in (scores, probabilities)
    )
    return Predictions(truth, in_table_order(values, split, len(truth.y)), *placed)


def in_table_order(values: np.ndarray, split: Split, n_rows: int) -> np.ndarray:
    """Values for training rows and then test rows, as a batch of one split over all rows."""
    placed = np.zeros((1, n_rows, *values.shape[1:]), values.dtype)
    placed[0, split.train] = values[: split.n_train]
    placed[0, split.test] = values[split.n_train :]
    return placed


def _positions(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    positions = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
    if (classes[positions] != labels).any():
        raise ValueError("the model predicted a label that is not one of the target's classes")
    return positions


def _for_all_classes(
    columns: np.ndarray, seen: np.ndarray, classes: np.ndarray, unseen: float
) -> np.ndarray:
    every = np.full((len(columns), len(classes)), unseen)
    every[:, seen] = columns
    return every
