"""Any scikit-learn-compatible estimator, fitted split by split without the repeated checks."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from runner.engines.batch import Batch
from runner.engines.contract import Engine, other_params
from runner.engines.inputs import inputs
from runner.engines.outputs import predict
from runner.engines.sklearn import inner_cv
from runner.engines.sklearn.traits import Traits, traits
from runner.metrics import Predictions
from runner.models import Model, from_sklearn

JOINED_CELLS = 2**17  # up to this, a copy of the rows costs less than a second call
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


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    study, first = batch.study, models[0]
    estimator, known = _fresh(first, batch), traits(first, study)
    counter = _grown_by(first) if len(models) > 1 else None
    counts = [getattr(model.estimator, counter) if counter else 0 for model in models]
    train, test = inputs(first, batch)
    results = {}
    with sklearn.config_context(**known.skipped_checks):
        for count in sorted(set(counts)):
            if counter:
                estimator.set_params(warm_start=True, **{counter: count})
            estimator.fit(known.exposed(train), batch.labels)
            ask = _asker(estimator, train, test, known)
            results[count] = predict(estimator, ask, batch)
    return (results[count] for count in counts)


def _asker(estimator: Any, train: Any, test: Any, known: Traits) -> Callable[[str], np.ndarray]:
    parts = [train, test]
    if known.shortcut or (known.row_by_row and train.size < JOINED_CELLS):
        parts = [np.concatenate(parts)]
    ready = known.shortcut(estimator, parts[0], len(train)) if known.shortcut else {}

    def ask(method: str) -> np.ndarray:
        if method in ready:
            return ready[method]
        return np.concatenate([getattr(estimator, method)(known.exposed(rows)) for rows in parts])

    return ask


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


def _fresh(model: Model, batch: Batch) -> Any:
    # The model holds an unfitted clone, and for scikit-learn's own a plain copy is quicker.
    known = traits(model, batch.study)
    estimator = (deepcopy if known.stock else clone)(model.estimator)
    if model.unseeded:
        estimator.set_params(**dict.fromkeys(model.unseeded, batch.seed))
    if known.splits_inside:
        inner_cv.govern(estimator, batch)
    return estimator


ENGINE = Engine("sklearn", "no faster engine applies", fit, family=family)
