"""Least squares and ridge on a table with more columns than rows, from products of its rows."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.linalg import lapack

from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.engines.inputs import inputs
from runner.engines.linear import least_squares
from runner.engines.linear.gram import CANCELLED
from runner.engines.linear.solve import MARGIN, MAX_CONDITION, SMALLEST_CUT_OFF, Solver
from runner.engines.matrices import input_width, plain_matrix
from runner.engines.outputs import of_numbers
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
from runner.models import Model
from runner.study import Study


def decline(model: Model, study: Study) -> str | None:
    if (objection := least_squares.unusual(model, study)) is not None:
        return objection
    if input_width(model, study) < study.data.n_rows:
        return ""
    return None if study.data.weights is None else "it takes no weights"


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    split, truth = batch.split, batch.truth
    products, target = _products(models[0], batch), truth.y[split.train]
    for model in models:
        alpha, tol, *_ = Solver.of(model.estimator)
        weights = _solve(products[: len(target)], target - target.mean(), alpha, tol)
        if weights is None:
            yield from sklearn.fit([model], batch)
        else:
            yield (of_numbers(products @ weights + target.mean(), split, truth))


def _products(model: Model, batch: Batch) -> np.ndarray:
    """Of the training and then the test rows with the training rows, about these rows' mean."""
    split, study = batch.split, batch.study
    if not model.steps:  # then one matrix serves all splits
        every = study.once("products", lambda: _of_table(plain_matrix(study)))
        products = every[np.concatenate([split.train, split.test])].take(split.train, axis=1)
        before = products.trace()
        products -= products[: split.n_train].mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        if products.trace() > CANCELLED * before:
            return products
    train, test = inputs(model, batch)
    centre = train.mean(axis=0)
    train = train - centre
    return np.vstack([train @ train.T, (test - centre) @ train.T])


def _of_table(table: Any) -> np.ndarray:
    centred = table - table.mean(axis=0)
    return centred @ centred.T


def _solve(products: np.ndarray, target: np.ndarray, alpha: float, tol: float) -> np.ndarray | None:
    """A weight for each training row, unless scikit-learn's answer could differ."""
    # Centring leaves one direction empty, and the target has no part in it.
    system = products + products.trace() / len(target) ** 2
    system[np.diag_indices_from(system)] += alpha
    factor, weights, failed = lapack.dposv(system.T, target)
    if failed or not (alpha or tol >= SMALLEST_CUT_OFF):
        return None
    inverse_condition = lapack.dpocon(factor, np.abs(system).sum(axis=0).max())[0]
    return weights if inverse_condition > max((MARGIN * tol) ** 2, 1 / MAX_CONDITION) else None


ENGINE = Engine("dual", "from the products of rows", fit, decline, attrgetter("preparation"))
