"""scikit-learn's own tree and lasso, whose input checks cost about as much as a small fit."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from runner.engines.batch import Batch
from runner.engines.contract import Engine, is_stock_class
from runner.engines.inputs import inputs
from runner.engines.matrices import beyond_float32, beyond_float64
from runner.engines.outputs import of_chances, of_numbers
from runner.engines.sklearn.traits import traits
from runner.metrics import Predictions
from runner.models import Model
from runner.study import Study

TREES = ("DecisionTreeRegressor", "DecisionTreeClassifier")
LASSOS = ("Lasso", "ElasticNet")
BLOCK_CELLS = 2**14
Answer = tuple[np.ndarray, np.ndarray | None]  # numbers, or probabilities and their classes


def decline(model: Model, study: Study) -> str | None:
    estimator = model.estimator
    if not is_stock_class(estimator, *TREES, *LASSOS):
        return ""
    categories = getattr(estimator, "categorical_features", None)
    if not traits(model, study).stock or categories not in (None, "from_dtype"):
        return "it treats some columns specially"
    if isinstance(estimator.random_state, np.random.RandomState):
        return "random_state is a generator"
    if is_stock_class(estimator, *TREES):
        if estimator.criterion == "poisson":
            return "the criterion needs its check of the target"
        return beyond_float32(model, study)
    if estimator.warm_start or not isinstance(estimator.precompute, bool):
        return "it starts from earlier results"
    return beyond_float64(model, study)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    (model,) = models
    # Making a generator takes longer than seeding one, so a thread keeps its estimator.
    estimator = batch.study.once((model, threading.get_ident()), lambda: _reusable(model))
    is_tree, seed = is_stock_class(estimator, *TREES), model.estimator.random_state
    convert, answer = (_tree_rows, _tree_answer) if is_tree else (_lasso_rows, _lasso_answer)
    train, asked = convert(*inputs(model, batch))
    estimator.random_state.seed(batch.seed if seed is None else seed)
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        estimator.fit(train, batch.labels, sample_weight=batch.weights, check_input=False)
        values, classes = answer(estimator, asked)
    if classes is None:
        yield of_numbers(values, batch.split, batch.truth)
    else:
        yield of_chances(values, batch.split, batch.truth, classes)


def _reusable(model: Model) -> Any:
    estimator = clone(model.estimator).set_params(random_state=np.random.RandomState(0))
    # A lasso gets a copy of its own already.
    return estimator.set_params(copy_X=False) if hasattr(estimator, "copy_X") else estimator


def _tree_rows(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, Any]:
    rows = np.concatenate([train, test], dtype=np.float32)
    return rows[: len(train)], rows


def _tree_answer(tree: Any, rows: np.ndarray) -> Answer:
    if hasattr(tree, "classes_"):
        return tree.predict_proba(rows, check_input=False), tree.classes_
    return tree.predict(rows, check_input=False), None


def _lasso_rows(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, Any]:
    """It fits on a copy in Fortran order, made in blocks that stay in the cache."""
    copy, step = np.empty(train.shape, order="F"), max(BLOCK_CELLS // train.shape[1], 64)
    for start in range(0, len(train), step):
        copy[start : start + step] = train[start : start + step]
    return copy, (train, test)


def _lasso_answer(lasso: Any, parts: Sequence[np.ndarray]) -> Answer:
    return np.concatenate([rows @ lasso.coef_ for rows in parts]) + lasso.intercept_, None


ENGINE = Engine(
    "unchecked",
    "scikit-learn's own fit, on rows that are checked once",
    fit,
    decline,
)
