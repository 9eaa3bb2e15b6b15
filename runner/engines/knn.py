"""Nearest neighbours on small tables: one distance matrix serves every k."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import Engine, is_stock_class, other_params
from runner.engines.inputs import inputs
from runner.engines.matrices import beyond_float64
from runner.engines.outputs import of_chances, of_numbers
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
from runner.models import Model
from runner.splits import Split
from runner.study import Study

MOST_ROWS, MOST_NEIGHBOURS = 1000, 50  # beyond these, scikit-learn's trees and heaps are quicker
TIED = 1e-11  # squared distances this close, beside the rows' lengths, may be equal


def decline(model: Model, study: Study) -> str | None:
    knn, n_rows = model.estimator, study.data.n_rows
    if not is_stock_class(knn, "KNeighborsRegressor", "KNeighborsClassifier"):
        return ""
    if (knn.weights, knn.metric, knn.p, knn.metric_params) != ("uniform", "minkowski", 2, None):
        return "it needs uniform weights and Euclidean distance"
    if n_rows > MOST_ROWS or knn.n_neighbors > min(MOST_NEIGHBOURS, n_rows - 2):
        return "there are too many rows or neighbours"
    if objection := beyond_float64(model, study):
        return objection
    try:
        with warnings.catch_warnings(action="ignore"):  # each split's fit will repeat them
            whole = Batch(study, [Split(np.arange(n_rows), np.arange(1))])
            rows = inputs(model, whole)[0].astype(float)
    except ValueError:
        return "its preprocessing fails on the whole table"
    tied = not _nearest(rows, n_rows, knn.n_neighbors)[1][-1]
    return "distances tie, and scikit-learn has its own way to break that" if tied else None


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    split, truth = batch.split, batch.truth
    counts = [model.estimator.n_neighbors for model in models]
    rows = np.vstack(inputs(models[0], batch), dtype=float)
    nearest, clear = _nearest(rows, split.n_train, min(max(counts), split.n_train - 1))
    targets = truth.y[split.train][nearest]
    for model, k in zip(models, counts, strict=True):
        if k > len(clear) or not clear[k - 1]:
            yield from sklearn.fit([model], batch)
        elif len(truth.classes):
            votes = (targets[:, :k, None] == np.arange(len(truth.classes))).mean(axis=1)
            yield of_chances(votes, split, truth)
        else:
            yield of_numbers(targets[:, :k].mean(axis=1), split, truth)


def _nearest(rows: np.ndarray, n_train: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest among the first `n_train`, and for each k whether no tie blurs them."""
    lengths = np.vecdot(rows, rows)
    distances = rows @ (-2 * rows[:n_train].T)
    distances += lengths[:n_train]
    every = np.arange(len(rows))
    nearest, closeness = np.empty((most + 1, len(rows)), int), np.empty((most + 1, len(rows)))
    for place in range(most + 1):  # for the usual few, quicker than a partition
        nearest[place] = distances.argmin(axis=1)
        closeness[place] = distances[every, nearest[place]]
        distances[every, nearest[place]] = np.inf
    margin = TIED * (lengths + lengths[nearest[1:]])
    return nearest.T, (np.diff(closeness, axis=0) > margin).all(axis=1)


ENGINE = Engine(
    "neighbours",
    "one distance matrix a split",
    fit,
    decline,
    family=lambda model: other_params(model, model.estimator, "n_neighbors"),
)
