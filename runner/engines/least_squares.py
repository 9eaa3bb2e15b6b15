"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from runner.data import Feature
from runner.engines import generic
from runner.engines.engine import Batch, Engine, Fitted, Workspace
from runner.engines.gram import Design, training_moments
from runner.engines.solve import solve
from runner.metrics import LinearPredictions, Predictions
from runner.models import MAX_LEVELS, Model, encoded_width, scalings

MAX_COLUMNS = 2000
GRAM_CELLS = 2**16  # Gram matrices are made and solved in stacks of about this size
SCALERS = {repr(StandardScaler()): "standardise", repr(MinMaxScaler()): "min-max"}


def decline(model: Model, workspace: Workspace) -> str | None:
    steps, data = _steps(model), workspace.data
    last = steps[-1]
    if type(last) not in (LinearRegression, Ridge):
        return ""
    if len(steps) > 1 and (model.preprocess or len(steps) > 2 or repr(steps[0]) not in SCALERS):
        return "the pipeline has steps other than a default scaler"
    if last.positive or not last.fit_intercept or np.ndim(getattr(last, "alpha", 0)):
        return "it needs an intercept, free signs and a single alpha"
    if getattr(last, "solver", "auto") not in ("auto", "cholesky", "svd"):
        return f"the solver {last.solver} is approximate"
    matrix = workspace.dense_matrix(model)
    if matrix is None:
        return "X is not dense and finite"
    if matrix.dtype.kind == "f" and matrix.dtype != np.float64:
        return f"scikit-learn fits {matrix.dtype} at that precision"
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
            last = _steps(model)[-1]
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


def family(model: Model) -> Hashable:
    return model.preprocess, model.scale, repr(_steps(model)[:-1])


def _steps(model: Model) -> list[Any]:
    if type(model.estimator) is Pipeline:
        return [step for _, step in model.estimator.steps]
    return [model.estimator]


def _features(model: Model, workspace: Workspace) -> Sequence[Feature]:
    if model.preprocess:
        return workspace.data.features
    scaling: Any = SCALERS.get(repr(_steps(model)[0]))
    return [Feature("", scaling=scaling)] * workspace.data.original.shape[1]


def _set_up(model: Model, workspace: Workspace) -> tuple[Design, np.ndarray]:
    features, data = _features(model, workspace), workspace.data
    matrix: Any = workspace.dense_matrix(model)
    design = workspace.once(("gram", model.preprocess), lambda: Design.of(matrix, features, data.y))
    return design, scalings(features, model.preprocess and model.scale)


ENGINE = Engine("least_squares", "batched, from Gram matrices", fit, decline, family, batched=True)
