"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from runner.data import Feature
from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.engines.linear.design import Design
from runner.engines.linear.gram import training_moments
from runner.engines.linear.solve import solve
from runner.engines.matrices import beyond_float64, dense_matrix
from runner.engines.sklearn import engine as sklearn
from runner.metrics import LinearPredictions, Predictions
from runner.models import MAX_LEVELS, Model, encoded_width, scalings
from runner.study import Study

MAX_COLUMNS = 2000
GRAM_CELLS = 2**16  # Gram matrices are made and solved in stacks of about this size


def decline(model: Model, study: Study) -> str | None:
    if (objection := unusual(model, study)) is not None:
        return objection
    features = features_of(model, study)
    if encoded_width(features) >= min(study.data.n_rows, MAX_COLUMNS):
        return "the table is too wide"
    pooled = any(len(each.levels) >= MAX_LEVELS for each in features)
    return "rare levels are pooled" if pooled else None


def unusual(model: Model, study: Study) -> str | None:
    """As `decline`, for all but the table's shape."""
    linear = model.estimator
    if type(linear) not in (LinearRegression, Ridge):
        return ""
    if linear.positive or not linear.fit_intercept or np.ndim(getattr(linear, "alpha", 0)):
        return "it needs an intercept, free signs and a single alpha"
    if getattr(linear, "solver", "auto") not in ("auto", "cholesky", "svd"):
        return f"the solver {linear.solver} is approximate"
    return beyond_float64(model, study)


def features_of(model: Model, study: Study) -> Sequence[Feature]:
    if model.preprocess:
        return study.data.features
    return [Feature("", scaling=model.scaler)] * study.data.original.shape[1]


def penalty_and_cut_off(model: Model) -> tuple[float, float]:
    """Ridge cuts off no singular value, so any doubt about the rank goes to scikit-learn."""
    linear = model.estimator
    return (float(linear.alpha), 0.0) if type(linear) is Ridge else (0.0, linear.tol)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    study, first = batch.study, models[0]
    table: Any = dense_matrix(first, study)
    n_levels, y = _columns(first, study)[0], study.data.y
    design = study.once(("design", first.preprocess), lambda: Design.of(table, n_levels, y))
    return _fit(models, batch, design)


def _fit(models: Sequence[Model], batch: Batch, design: Design) -> Iterator[Predictions]:
    truth, width = batch.truth, design.matrix.shape[1]
    how = _columns(models[0], batch.study)[1]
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
            alone = batch.part([member])
            values[member] = next(sklearn.fit([model], alone)).values[0]
        yield Predictions(truth, values)


def _columns(model: Model, study: Study) -> tuple[list[int], np.ndarray]:
    """Each column's number of levels, and how the numbers are scaled."""

    def work_out() -> tuple[list[int], np.ndarray]:
        features = features_of(model, study)
        n_levels = [len(feature.levels) for feature in features]
        return n_levels, scalings(features, model.preprocess and model.scale)

    return study.once(("columns", model.preparation), work_out)


family = attrgetter("preparation")
ENGINE = Engine("least_squares", "batched, from Gram matrices", fit, decline, family, batched=True)
