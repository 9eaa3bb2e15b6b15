"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections.abc import Iterator, Sequence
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
from runner.splits import Split

MAX_COLUMNS = 2000
GRAM_CELLS = 2**16  # Gram matrices are made and solved in stacks of about this size


def decline(model: Model, workspace: Workspace) -> str | None:
    objection = unusual(model, workspace)
    if objection is not None:
        return objection
    width = encoded_width(features_of(model, workspace))
    return "the table is too wide" if width >= min(workspace.data.n_rows, MAX_COLUMNS) else None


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
    n_levels, how = workspace.once(("columns", first), lambda: _columns(first, workspace))
    table: Any = workspace.dense_matrix(first)
    if max(n_levels) < MAX_LEVELS:
        y = workspace.data.y
        design = workspace.once(("design", first.preprocess), lambda: Design.of(table, n_levels, y))
        yield from map(Fitted, _fit(models, batch, design, how))
        return
    # Each split pools its own rare levels, and so has its own design.
    values = np.empty((len(models), len(batch.splits), workspace.data.n_rows))
    for member, single in enumerate(batch.singles):
        design = _pooled(workspace, n_levels, single.split)
        values[:, member] = [each.values[0] for each in _fit(models, single, design, how)]
    for of_model in values:
        yield Fitted(Predictions(workspace.truth, of_model))


def _fit(
    models: Sequence[Model], batch: Batch, design: Design, how: np.ndarray
) -> Iterator[Predictions]:
    truth, width = batch.workspace.truth, design.matrix.shape[1]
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
    features = features_of(model, workspace)
    n_levels = [len(feature.levels) for feature in features]
    return n_levels, scalings(features, model.preprocess and model.scale)


def _pooled(workspace: Workspace, n_levels: list[int], split: Split) -> Design:
    table, n_columns = workspace.data.matrix.copy(), list(n_levels)
    for column in np.flatnonzero(n_levels):
        codes = table[:, column].astype(int)
        place, _ = level_columns(codes[split.train], n_levels[column])
        table[:, column], n_columns[column] = place[codes], place.max() + 1
    return Design.of(table, n_columns, workspace.data.y)


ENGINE = Engine(
    "least_squares",
    "batched, from Gram matrices",
    fit,
    decline,
    lambda model: model.preparation,
    batched=True,
)
