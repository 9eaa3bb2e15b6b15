"""Least squares and ridge for many splits at once, from Gram matrices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.engines.linear.design import Design
from runner.engines.linear.gram import training_moments
from runner.engines.linear.permuted import permuted_coefficients
from runner.engines.linear.predictions import LinearPredictions, predicted
from runner.engines.linear.solve import Solver, solve
from runner.engines.matrices import LinearColumns, beyond_float64, linear_columns
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
from runner.models import Model
from runner.study import Study

MAX_COLUMNS = 3000
GRAM_CELLS = 2**16  # Gram matrices of about this size in all are made and solved together


def decline(model: Model, study: Study) -> str | None:
    if (objection := unusual(model, study)) is not None:
        return objection
    if (columns := linear_columns(model, study)) is None:
        return "its preprocessing is more than mean imputation, scaling and one-hot columns"
    width = sum(levels or 1 for levels in columns.n_levels)
    return None if width < min(study.data.n_rows, MAX_COLUMNS) else "the table is too wide"


def unusual(model: Model, study: Study) -> str | None:
    """As `decline`, for all but the preprocessing and the table's shape."""
    linear = model.estimator
    if type(linear) not in (LinearRegression, Ridge):
        return ""
    if linear.positive or not linear.fit_intercept or np.ndim(getattr(linear, "alpha", 0)):
        return "it needs an intercept, free signs and a single alpha"
    if getattr(linear, "solver", "auto") not in ("auto", "cholesky", "svd"):
        return f"the solver {linear.solver} is approximate"
    return beyond_float64(model, study)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    """Models share their sums if they differ only in the penalty and in the columns they use."""
    columns: list[Any] = [linear_columns(model, batch.study) for model in models]
    alike = defaultdict(list)
    for position, own in enumerate(columns):
        alike[id(own.table), own.scalings.tobytes()].append(position)
    solved = {}
    for positions in alike.values():
        design, how = _design(columns[positions[0]], batch.study), columns[positions[0]].scalings
        solvers = [
            Solver.of(models[at].estimator, np.isin(design.source, columns[at].used))
            for at in positions
        ]
        solve_all = _coefficients if batch.splits[0].target is None else permuted_coefficients
        for at, coefficients in zip(positions, solve_all(design, batch, how, solvers), strict=True):
            solved[at] = design, coefficients
    return (_predictions(model, batch, *solved[at]) for at, model in enumerate(models))


def _design(columns: LinearColumns, study: Study) -> Design:
    data, (table, n_levels, *_) = study.data, columns
    return study.once(
        ("design", id(table)), lambda: Design.of(table, n_levels, data.y, data.weights)
    )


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


ENGINE = Engine(
    "least_squares", "batched, from Gram matrices", fit, decline, lambda model: None, batched=True
)
