"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from runner.data import Feature
from runner.engines import generic
from runner.engines.engine import Batch, Engine, Fitted, Workspace
from runner.engines.gram import Design, training_moments
from runner.engines.solve import solve
from runner.metrics import LinearPredictions, Predictions
from runner.models import MAX_LEVELS, Model, encoded_width, scalings

MAX_COLUMNS = 2000
GRAM_CELLS = 2**16  # Gram matrices are made and solved in stacks of about this size


def decline(model: Model, workspace: Workspace) -> str | None:
    last, data = model.estimator, workspace.data
    if type(last) not in (LinearRegression, Ridge):
        return ""
    if last.positive or not last.fit_intercept or np.ndim(getattr(last, "alpha", 0)):
        return "it needs an intercept, free signs and a single alpha"
    if getattr(last, "solver", "auto") not in ("auto", "cholesky", "svd"):
        return f"the solver {last.solver} is approximate"
    if objection := workspace.beyond_float64(model):
        return objection
    features = _features(model, workspace)
    if any(len(feature.levels) >= MAX_LEVELS for feature in features):
        return "a category's rare levels are pooled"
    if encoded_width(features) >= min(data.n_rows, MAX_COLUMNS):
        return "the table is too wide"
    return None


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    workspace, first = batch.workspace, models[0]
    design, how = workspace.once(("design", first), lambda: _set_up(first, workspace))
    width = design.matrix.shape[1]
    weights = np.empty((len(models), len(batch.splits), width))
    step = max(GRAM_CELLS // width**2, 1)
    for members, moments in training_moments(design, batch.splits, how, step):
        for index, model in enumerate(models):
            last = model.estimator
            # Ridge cuts off no singular value, so any doubt about the rank goes to scikit-learn.
            alpha, tol = (float(last.alpha), 0.0) if type(last) is Ridge else (0.0, last.tol)
            weights[index, members] = moments.weights(solve(moments, alpha, tol))
    for model, of_model in zip(models, weights, strict=True):
        predictions = LinearPredictions(workspace.truth, of_model, design.matrix, design.total)
        unsolved = np.flatnonzero(np.isnan(of_model).any(axis=1)).tolist()
        for member in unsolved:
            alone = batch.part(member, member + 1)
            predictions.values[member] = next(generic.fit([model], alone)).predictions.values[0]
        yield Fitted(Predictions(workspace.truth, predictions.values) if unsolved else predictions)


def _features(model: Model, workspace: Workspace) -> Sequence[Feature]:
    if model.preprocess:
        return workspace.data.features
    return [Feature("", scaling=model.scaler)] * workspace.data.original.shape[1]


def _set_up(model: Model, workspace: Workspace) -> tuple[Design, np.ndarray]:
    features, data = _features(model, workspace), workspace.data
    matrix: Any = workspace.dense_matrix(model)
    design = workspace.once(("gram", model.preprocess), lambda: Design.of(matrix, features, data.y))
    return design, scalings(features, model.preprocess and model.scale)


ENGINE = Engine(
    "least_squares",
    "batched, from Gram matrices",
    fit,
    decline,
    lambda model: model.preparation,
    batched=True,
)
