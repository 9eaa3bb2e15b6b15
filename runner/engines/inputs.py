"""A split's rows, as a model's estimator gets them."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from runner.data import Scaling, take_rows
from runner.engines.batch import Batch
from runner.engines.matrices import beyond_float64, plain_matrix
from runner.engines.sklearn.traits import traits
from runner.models import Model, prepare, rescale
from runner.splits import Split
from runner.study import Study

SCALERS: dict[type, Scaling] = {StandardScaler: "standardise", MinMaxScaler: "min-max"}


def unwrapped(model: Model, study: Study) -> Model:
    """The model without its pipeline's default scaler, which `inputs` then applies, to the bit.

    Every engine can so take the estimator behind it, and models share the scaled rows.
    """
    pipeline = model.estimator
    if type(pipeline) is not Pipeline or model.grid or study.engine == "sklearn":
        return model
    (_, first), *rest = pipeline.steps
    if not rest:
        return replace(model, estimator=first)
    if (
        type(first) not in SCALERS
        or first.get_params() != type(first)().get_params()
        or model.preprocess
        or not traits(model, study).stock
        or beyond_float64(model, study)
    ):
        return model
    behind = rest[0][1] if len(rest) == 1 else Pipeline(rest, memory=pipeline.memory)
    return replace(model, estimator=behind, scaler=SCALERS[type(first)])


def inputs(model: Model, batch: Batch) -> tuple[Any, Any]:
    """The training and the test rows. Models share those that are preprocessed or scaled."""
    study, split = batch.study, batch.split
    if model.preprocess:
        return batch.once(
            model.scale, lambda: prepare(study.data, split.train, split.test, model.scale)
        )
    if scaler := model.scaler:
        return batch.once(scaler, lambda: rescale(*_plain_rows(study, split), scaler))
    known = traits(model, study)
    if known.stock and plain_matrix(study) is not None:
        train, test = _plain_rows(study, split)
    else:
        train, test = (take_rows(study.data.original, at) for at in (split.train, split.test))
    if known.pairwise:
        return np.asarray(train)[:, split.train], np.asarray(test)[:, split.train]
    return train, test


def _plain_rows(study: Study, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """In the layout that scikit-learn would get.

    Sums differ in their last bits between layouts, which can flip a tie between neighbours.
    """
    matrix: Any = plain_matrix(study)
    if study.once("by rows", lambda: _comes_by_rows(study.data.original)):
        train, test = (take_rows(matrix, rows) for rows in (split.train, split.test))
        return np.ascontiguousarray(train), np.ascontiguousarray(test)
    return matrix.T.take(split.train, axis=1).T, matrix.T.take(split.test, axis=1).T


def _comes_by_rows(table: Any) -> bool:
    return np.asarray(take_rows(table, np.array([1, 0, 0]))).flags.c_contiguous
