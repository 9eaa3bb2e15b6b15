"""scikit-learn's own tree and lasso, whose input checks cost about as much as a small fit."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from runner.engines.engine import Batch, Engine, Fitted, Workspace, is_stock_class
from runner.engines.inputs import inputs
from runner.engines.outputs import of_chances, of_numbers
from runner.engines.traits import traits
from runner.models import Model

TREES = ("DecisionTreeRegressor", "DecisionTreeClassifier")
LASSOS = ("Lasso", "ElasticNet")
BLOCK_CELLS = 2**14


def decline(model: Model, workspace: Workspace) -> str | None:
    estimator = model.estimator
    if not is_stock_class(estimator, *TREES, *LASSOS):
        return ""
    categories = getattr(estimator, "categorical_features", None)
    if not traits(model, workspace).stock or categories not in (None, "from_dtype"):
        return "it treats some columns specially"
    if isinstance(estimator.random_state, np.random.RandomState):
        return "random_state is a generator"
    if is_stock_class(estimator, *TREES):
        if estimator.criterion == "poisson":
            return "the criterion needs its check of the target"
        return workspace.beyond_float32(model)
    if estimator.warm_start or not isinstance(estimator.precompute, bool):
        return "it starts from earlier results"
    return workspace.beyond_float64(model)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    (model,), workspace, split = models, batch.workspace, batch.split
    # Making a generator takes longer than seeding one, so a thread keeps its estimator.
    estimator = workspace.once((model, threading.get_ident()), lambda: _reusable(model))
    seed = model.estimator.random_state
    estimator.random_state.seed(workspace.split_seed(split) if seed is None else seed)
    (train, test), target = inputs(model, batch), workspace.data.labels[split.train]
    if not is_stock_class(estimator, *TREES):
        _fit(estimator, _by_columns(train), target)
        values = np.concatenate([rows @ estimator.coef_ for rows in (train, test)])
        yield Fitted(of_numbers(values + estimator.intercept_, split, workspace.truth))
        return
    rows = np.concatenate([train, test], dtype=np.float32)
    _fit(estimator, rows[: len(train)], target)
    if len(workspace.truth.classes):
        chances = estimator.predict_proba(rows, check_input=False)
        yield Fitted(of_chances(chances, split, workspace.truth, estimator.classes_))
    else:
        yield Fitted(of_numbers(estimator.tree_.predict(rows), split, workspace.truth))


def _reusable(model: Model) -> Any:
    estimator = clone(model.estimator).set_params(random_state=np.random.RandomState(0))
    # Each fit asks for these several times.
    estimator.__sklearn_tags__ = cache(estimator.__sklearn_tags__)
    # A lasso gets a copy of its own already.
    return estimator.set_params(copy_X=False) if hasattr(estimator, "copy_X") else estimator


def _by_columns(rows: np.ndarray) -> np.ndarray:
    """A copy in Fortran order, made in blocks that stay in the cache."""
    copy, step = np.empty(rows.shape, order="F"), max(BLOCK_CELLS // rows.shape[1], 64)
    for start in range(0, len(rows), step):
        copy[start : start + step] = rows[start : start + step]
    return copy


def _fit(estimator: Any, rows: np.ndarray, target: np.ndarray) -> None:
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        estimator.fit(rows, target, check_input=False)


ENGINE = Engine("unchecked", "scikit-learn's own fit, on rows that are checked once", fit, decline)
