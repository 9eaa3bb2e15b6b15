"""Any scikit-learn-compatible estimator, fitted split by split without the repeated checks."""

from collections.abc import Hashable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from runner.data import take_rows
from runner.engines import inner
from runner.engines.engine import Batch, Engine, Fitted, Workspace, other_params
from runner.engines.outputs import predict
from runner.engines.traits import traits
from runner.models import Model, from_sklearn
from runner.splits import Split

# Growing these further with `warm_start` gives exactly the model that a fresh fit would.
GROWN_BY = {
    "RandomForestRegressor": "n_estimators",
    "RandomForestClassifier": "n_estimators",
    "ExtraTreesRegressor": "n_estimators",
    "ExtraTreesClassifier": "n_estimators",
    "GradientBoostingRegressor": "n_estimators",
    "GradientBoostingClassifier": "n_estimators",
    "HistGradientBoostingRegressor": "max_iter",
    "HistGradientBoostingClassifier": "max_iter",
}


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    workspace, split, first = batch.workspace, batch.split, models[0]
    estimator, known = _fresh(first, workspace, split), traits(first, workspace)
    counter = _grown_by(first) if len(models) > 1 else None
    counts = [getattr(model.estimator, counter) if counter else 0 for model in models]
    train, test = (rows.copy() if known.overwrites else rows for rows in inputs(first, batch))
    results = {}
    with sklearn.config_context(**known.skipped_checks):
        for count in sorted(set(counts)):
            if counter:
                estimator.set_params(warm_start=True, **{counter: count})
            exposed = train.copy() if known.overwrites else train
            estimator.fit(exposed, workspace.data.labels[split.train])
            results[count] = Fitted(predict(estimator, train, test, split, workspace))
    return (results[count] for count in counts)


def inputs(model: Model, batch: Batch) -> tuple[Any, Any]:
    """A split's training and test rows, as this model's estimator gets them."""
    if model.preprocess:
        return batch.prepared(model.scale)
    workspace, split, known = batch.workspace, batch.split, traits(model, batch.workspace)
    matrix = workspace.plain_matrix if known.stock else None
    if matrix is None:
        train, test = (
            take_rows(workspace.data.original, rows) for rows in (split.train, split.test)
        )
    else:
        # Sums differ in their last bits between layouts, which can flip a tie between neighbours.
        order = workspace.once("layout", lambda: _layout(workspace.data.original))
        train, test = (np.asarray(matrix[rows], order=order) for rows in (split.train, split.test))
    if known.pairwise:
        return np.asarray(train)[:, split.train], np.asarray(test)[:, split.train]
    return train, test


def family(model: Model) -> Hashable:
    counter = _grown_by(model)
    return other_params(model, model.estimator, counter) if counter else id(model)


def _grown_by(model: Model) -> str | None:
    estimator = model.estimator
    if not from_sklearn(estimator):
        return None
    counter = GROWN_BY.get(type(estimator).__name__)
    stops_early = getattr(estimator, "n_iter_no_change", None) is not None
    if counter == "max_iter":
        stops_early = estimator.early_stopping is not False or estimator.max_features != 1
    return None if stops_early else counter


def _fresh(model: Model, workspace: Workspace, split: Split) -> Any:
    # The model holds an unfitted clone, and for scikit-learn's own a plain copy is quicker.
    known = traits(model, workspace)
    estimator = (deepcopy if known.stock else clone)(model.estimator)
    if model.unseeded:
        estimator.set_params(**dict.fromkeys(model.unseeded, workspace.split_seed(split)))
    if known.splits_inside:
        inner.govern(estimator, workspace, split)
    return estimator


def _layout(table: Any) -> Any:
    some_rows = np.asarray(take_rows(table, np.array([1, 0, 0])))
    return "C" if some_rows.flags.c_contiguous else "F"


ENGINE = Engine("sklearn", "no faster engine applies", fit, family=family)
