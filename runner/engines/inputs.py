"""A split's rows, as a model's estimator gets them."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from runner.data import Scaling, take_rows
from runner.engines.engine import Batch, Workspace
from runner.engines.traits import traits
from runner.models import Model, prepare, rescale
from runner.splits import Split

SCALERS: dict[type, Scaling] = {StandardScaler: "standardise", MinMaxScaler: "min-max"}


def unwrapped(model: Model, workspace: Workspace) -> Model:
    """The model without its pipeline's default scaler, which `inputs` then applies, to the bit.

    Every engine can so take the estimator behind it, and models share the scaled rows.
    """
    pipeline = model.estimator
    if type(pipeline) is not Pipeline or model.grid or workspace.sklearn_only:
        return model
    (_, first), *rest = pipeline.steps
    if not rest:
        return replace(model, estimator=first)
    if (
        type(first) not in SCALERS
        or first.get_params() != type(first)().get_params()
        or model.preprocess
        or not traits(model, workspace).stock
        or workspace.beyond_float64(model)
    ):
        return model
    behind = rest[0][1] if len(rest) == 1 else Pipeline(rest, memory=pipeline.memory)
    return replace(model, estimator=behind, scaler=SCALERS[type(first)])


def inputs(model: Model, batch: Batch) -> tuple[Any, Any]:
    """The training and the test rows. Models share those that are preprocessed or scaled."""
    workspace, split = batch.workspace, batch.split
    if model.preprocess:
        return batch.once(
            model.scale, lambda: prepare(workspace.data, split.train, split.test, model.scale)
        )
    if scaler := model.scaler:
        return batch.once(scaler, lambda: rescale(*_plain_rows(workspace, split), scaler))
    known = traits(model, workspace)
    if known.stock and workspace.plain_matrix is not None:
        train, test = _plain_rows(workspace, split)
    else:
        train, test = (take_rows(workspace.data.original, at) for at in (split.train, split.test))
    if known.pairwise:
        return np.asarray(train)[:, split.train], np.asarray(test)[:, split.train]
    return train, test


def _plain_rows(workspace: Workspace, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """In the layout that scikit-learn would get.

    Sums differ in their last bits between layouts, which can flip a tie between neighbours.
    """
    matrix: Any = workspace.plain_matrix
    if workspace.once("by rows", lambda: _comes_by_rows(workspace.data.original)):
        train, test = (take_rows(matrix, rows) for rows in (split.train, split.test))
        return np.ascontiguousarray(train), np.ascontiguousarray(test)
    return matrix.T.take(split.train, axis=1).T, matrix.T.take(split.test, axis=1).T


def _comes_by_rows(table: Any) -> bool:
    return np.asarray(take_rows(table, np.array([1, 0, 0]))).flags.c_contiguous
