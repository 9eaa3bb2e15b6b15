"""Any scikit-learn-compatible estimator, fitted split by split."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import sklearn

from runner.data.containers import count_rows, take_rows
from runner.engines.batch import Batch
from runner.engines.contract import Engine, other_params
from runner.engines.inputs import inputs, source_rows
from runner.engines.outputs import Ask, predict
from runner.engines.sklearn.fitting import booster_threads, fit_copy, fit_pipeline, fresh
from runner.engines.sklearn.traits import Traits, traits
from runner.metrics import FittedModel, Predictions
from runner.models import Model, from_sklearn
from runner.models.estimators import last_step, library
from runner.models.searches import chosen_inside

JOINED_CELLS = 2**17  # up to this, a copy of the rows costs less than a second call
BLOCK_CELLS = 2**21  # of rows × classes in one call, so that many classes take little memory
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
    first = models[0]
    literal = batch.study.engine == "sklearn" or (first.steps and not first.encoding)
    if literal or "estimator" in batch.needs:
        return (_clone_fit_predict(model, batch) for model in models)
    return _with_shortcuts(models, batch)


def _clone_fit_predict(model: Model, batch: Batch) -> Predictions:
    fitted, take = fit_pipeline(model, batch), partial(source_rows, model, batch)

    def ask(method: str) -> Iterator[np.ndarray]:
        for rows in (batch.split.train, batch.split.test):
            yield from _answers(fitted, method, take(rows), batch)

    predictions = _predictions(fitted, ask, batch)
    if "estimator" in batch.needs:
        predictions.fitted = FittedModel(fitted, take)
    return predictions


def _with_shortcuts(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    """On rows that are encoded and checked once. The models differ only in their size."""
    first = models[0]
    estimator, known = fresh(first.estimator, batch), traits(first, batch.study)
    counter = _grown_by(first) if len(models) > 1 else None
    counts = [getattr(model.estimator, counter) if counter else 0 for model in models]
    train, test = inputs(first, batch)
    labels = batch.truth.y[batch.split.train] if known.takes_codes else batch.labels
    results = {}
    with sklearn.config_context(**known.skipped_checks):
        for count in sorted(set(counts)):
            if counter:
                estimator.set_params(warm_start=True, **{counter: count})
            fitted = fit_copy(estimator, first.estimator, known.exposed(train), labels, batch)
            ask = _asker(fitted, train, test, known, batch)
            results[count] = _predictions(fitted, ask, batch, known.takes_codes)
    return (results[count] for count in counts)


def _predictions(fitted: Any, ask: Ask, batch: Batch, coded: bool = False) -> Predictions:
    predictions = predict(fitted, ask, batch, coded)
    predictions.chosen = chosen_inside(fitted) or None
    return predictions


def _asker(fitted: Any, train: Any, test: Any, known: Traits, batch: Batch) -> Ask:
    parts = [train, test]
    if known.shortcut or (known.row_by_row and train.size < JOINED_CELLS):
        parts = [np.concatenate(parts)]
    ready = known.shortcut(fitted, parts[0], len(train)) if known.shortcut else {}

    def ask(method: str) -> Iterator[np.ndarray]:
        if method in ready:
            yield ready[method]
            return
        for rows in parts:
            yield from _answers(fitted, method, known.exposed(rows), batch)

    return ask


def _answers(fitted: Any, method: str, table: Any, batch: Batch) -> Iterator[np.ndarray]:
    call = getattr(fitted, method)
    if library(last_step(fitted)) == "catboost":  # which predicts on every core unless told
        call = partial(call, thread_count=booster_threads(batch))
    n_rows, step = count_rows(table), BLOCK_CELLS // max(len(batch.truth.classes), 1)
    if n_rows <= step or len(batch.truth.classes) <= 2:
        yield np.asarray(call(table))
        return
    for start in range(0, n_rows, step):
        yield np.asarray(call(take_rows(table, np.arange(start, min(start + step, n_rows)))))


def family(model: Model) -> Hashable:
    counter = _grown_by(model)
    return other_params(model, model.estimator, counter) if counter else id(model)


def _grown_by(model: Model) -> str | None:
    estimator = model.estimator
    counter = GROWN_BY.get(type(estimator).__name__) if from_sklearn(estimator) else None
    # A forest warns of `warm_start` with a preset for the class weights.
    if not counter or isinstance(getattr(estimator, "class_weight", None), str):
        return None
    stops_early = getattr(estimator, "n_iter_no_change", None) is not None
    if counter == "max_iter":
        stops_early = estimator.early_stopping is not False or estimator.max_features != 1
    return None if stops_early else counter


ENGINE = Engine("sklearn", "no faster engine applies", fit, family=family)
