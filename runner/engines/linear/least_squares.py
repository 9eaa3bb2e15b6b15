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
from runner.engines.linear.permuted import permuted_coefficients
from runner.engines.linear.predictions import LinearPredictions, predicted
from runner.engines.linear.solve import Solver, solve
from runner.engines.matrices import beyond_float64, dense_matrix
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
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


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    study, first = batch.study, models[0]
    table: Any = dense_matrix(first, study)
    n_levels, y = _columns(first, study)[0], study.data.y
    design = study.once(
        ("design", first.preprocess), lambda: Design.of(table, n_levels, y, study.data.weights)
    )
    how, solvers = _columns(first, study)[1], [Solver.of(model.estimator) for model in models]
    solve_all = _coefficients if batch.splits[0].target is None else permuted_coefficients
    for model, coefficients in zip(models, solve_all(design, batch, how, solvers), strict=True):
        yield _predictions(model, batch, design, coefficients)


def _coefficients(
    design: Design, batch: Batch, how: np.ndarray, solvers: list[Solver]
) -> np.ndarray:
    """By model, split and column of the design; NaN where scikit-learn must fit the split."""
    width = design.matrix.shape[1]
    coefficients = np.empty((len(solvers), len(batch.splits), width))
    step = max(GRAM_CELLS // width**2, 1)
    for members, moments in training_moments(design, batch.splits, how, step):
        for of_model, solver in zip(coefficients, solvers, strict=True):
            of_model[members] = moments.coefficients(solve(moments, solver)[:, 0])
    return coefficients


def _predictions(
    model: Model, batch: Batch, design: Design, coefficients: np.ndarray
) -> Predictions:
    unsolved = np.flatnonzero(np.isnan(coefficients).any(axis=1)).tolist()
    if sparse.issparse(design.matrix):
        values = np.ascontiguousarray(coefficients @ design.matrix.T)
    elif batch.splits[0].n_test == 1 and not unsolved:
        gram = design.total[: design.matrix.shape[1]]
        return LinearPredictions(batch.truth, coefficients, design.for_predicting, gram)
    else:
        values = predicted(coefficients, design.for_predicting)
    for member in unsolved:
        alone = Batch(batch.study, [batch.splits[member]])
        values[member] = next(sklearn.fit([model], alone)).values[0]
    return Predictions(batch.truth, values)


def _columns(model: Model, study: Study) -> tuple[list[int], np.ndarray]:
    """Each column's number of levels, and how the numbers are scaled."""

    def work_out() -> tuple[list[int], np.ndarray]:
        features = features_of(model, study)
        n_levels = [len(feature.levels) for feature in features]
        return n_levels, scalings(features, model.preprocess and model.scale)

    return study.once(("columns", model.preparation), work_out)


family = attrgetter("preparation")
ENGINE = Engine("least_squares", "batched, from Gram matrices", fit, decline, family, batched=True)
