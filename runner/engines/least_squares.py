"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from runner.data import Feature
from runner.engines import generic
from runner.engines.design import Design
from runner.engines.engine import Batch, Engine, Fitted, Workspace
from runner.engines.gram import training_moments
from runner.engines.solve import solve
from runner.metrics import LinearPredictions, Predictions
from runner.models import MAX_LEVELS, Model, encoded_width, level_columns, scalings

MAX_COLUMNS = 2000
GRAM_CELLS = 2**16  # Gram matrices are made and solved in stacks of about this size


def decline(model: Model, workspace: Workspace, pooling: bool = False) -> str | None:
    if (objection := unusual(model, workspace)) is not None:
        return objection
    features = features_of(model, workspace)
    if encoded_width(features) >= min(workspace.data.n_rows, MAX_COLUMNS):
        return "the table is too wide"
    return None if pooling or all(len(each.levels) < MAX_LEVELS for each in features) else ""


def unusual(model: Model, workspace: Workspace) -> str | None:
    """As `decline`, for all but the table's shape."""
    linear = model.estimator
    if type(linear) not in (LinearRegression, Ridge):
        return ""
    if linear.positive or not linear.fit_intercept or np.ndim(getattr(linear, "alpha", 0)):
        return "it needs an intercept, free signs and a single alpha"
    if getattr(linear, "solver", "auto") not in ("auto", "cholesky", "svd"):
        return f"the solver {linear.solver} is approximate"
    return workspace.beyond_float64(model)


def features_of(model: Model, workspace: Workspace) -> Sequence[Feature]:
    if model.preprocess:
        return workspace.data.features
    return [Feature("", scaling=model.scaler)] * workspace.data.original.shape[1]


def penalty_and_cut_off(model: Model) -> tuple[float, float]:
    """Ridge cuts off no singular value, so any doubt about the rank goes to scikit-learn."""
    linear = model.estimator
    return (float(linear.alpha), 0.0) if type(linear) is Ridge else (0.0, linear.tol)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    workspace, first = batch.workspace, models[0]
    table: Any = workspace.dense_matrix(first)
    n_levels, y = _columns(first, workspace)[0], workspace.data.y
    design = workspace.once(("design", first.preprocess), lambda: Design.of(table, n_levels, y))
    return map(Fitted, _fit(models, batch, design))


def fit_pooled(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    """Each split pools its own rare levels, and so has its own design."""
    data = batch.workspace.data
    table, n_levels = data.matrix.copy(), list(_columns(models[0], batch.workspace)[0])
    for column in np.flatnonzero(n_levels):
        codes = table[:, column].astype(int)
        place, _ = level_columns(codes[batch.split.train], n_levels[column])
        table[:, column], n_levels[column] = place[codes], place.max() + 1
    for predictions in _fit(models, batch, Design.of(table, n_levels, data.y)):
        yield Fitted(Predictions(predictions.truth, predictions.values))  # without the design


def _fit(models: Sequence[Model], batch: Batch, design: Design) -> Iterator[Predictions]:
    truth, width = batch.workspace.truth, design.matrix.shape[1]
    how = _columns(models[0], batch.workspace)[1]
    weights = np.empty((len(models), len(batch.splits), width))
    step = max(GRAM_CELLS // width**2, 1)
    for members, moments in training_moments(design, batch.splits, how, step):
        for index, model in enumerate(models):
            weights[index, members] = moments.weights(solve(moments, *penalty_and_cut_off(model)))
    for model, of_model in zip(models, weights, strict=True):
        unsolved = np.flatnonzero(np.isnan(of_model).any(axis=1)).tolist()
        if not (unsolved or sparse.issparse(design.matrix)):
            yield LinearPredictions(truth, of_model, design.for_predicting, design.total)
            continue
        values = np.ascontiguousarray(of_model @ design.matrix.T)
        for member in unsolved:
            alone = Batch(batch.workspace, [batch.splits[member]])
            values[member] = next(generic.fit([model], alone)).predictions.values[0]
        yield Predictions(truth, values)


def _columns(model: Model, workspace: Workspace) -> tuple[list[int], np.ndarray]:
    """Each column's number of levels, and how the numbers are scaled."""

    def work_out() -> tuple[list[int], np.ndarray]:
        features = features_of(model, workspace)
        n_levels = [len(feature.levels) for feature in features]
        return n_levels, scalings(features, model.preprocess and model.scale)

    return workspace.once(("columns", model.preparation), work_out)


family = attrgetter("preparation")
ENGINE = Engine("least_squares", "batched, from Gram matrices", fit, decline, family, batched=True)
POOLED = Engine(
    "least_squares",
    "from a Gram matrix for each split",
    fit_pooled,
    partial(decline, pooling=True),
    family,
)
