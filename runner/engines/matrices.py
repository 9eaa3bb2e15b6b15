"""Whether a model's rows suit the faster engines."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from runner.models import BASELINE, Model, Saved, encoded_width
from runner.models.encoding import LinearColumns, Table, as_linear
from runner.models.pipelines import assemble, recognised
from runner.study import Study

LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
MOST_DENSE_CELLS = 2**24  # for rows that scikit-learn would keep sparse
NOT_DENSE = "X is not dense and finite"
SPARSE = "the pipeline may give it a sparse matrix"


def source_of(model: Model, study: Study) -> Any:
    """The X of this model's pipeline."""
    return study.data.matrix if model.preprocess else study.data.original


def table_of(model: Model, study: Study) -> Any:
    """Its X as a `Table`, if it can be one."""
    return study.once(("table", model.preprocess), lambda: Table.of(source_of(model, study)))


def unwrapped(model: Model, study: Study) -> Model:
    """The model with its pipeline for this study's data, whose usual steps `inputs` will apply.

    Every engine can so take the estimator behind them, and models share the encoded rows.
    """
    if isinstance(model.source, Saved) or model.label == BASELINE:
        return model
    parts = assemble(model, study.data)
    if study.engine != "sklearn" and not model.grid and isinstance(parts.pipeline, Pipeline):
        parts = recognised(parts, table_of(model, study))
    return replace(model, parts=parts)


def plain_matrix(study: Study) -> np.ndarray | None:
    """The user's X as scikit-learn would convert it, if it is dense, numeric and finite."""

    def convert() -> np.ndarray | None:
        table = study.once(("table", False), lambda: Table.of(study.data.original))
        if table is None or not len(table.kinds) or (table.kinds == "O").any():
            return None
        matrix = table.source
        if table.is_frame:
            matrix = matrix.to_numpy(np.result_type(*matrix.dtypes))
        return matrix if np.isfinite(matrix).all() else None

    return study.once("plain matrix", convert)


def beyond_numbers(model: Model, study: Study) -> str | None:
    """Why this model's rows are not dense numbers, with or without gaps, if they are not."""
    table = table_of(model, study)
    if model.encoding:
        return SPARSE if _may_be_sparse(model, study) else None
    numeric = not model.steps and table is not None and not (table.kinds == "O").any()
    return None if numeric else "X is not dense and numeric"


def beyond_float32(model: Model, study: Study, sparse_too: bool = False) -> str | None:
    """Why this model's rows cannot go to a tree unchecked, if they cannot.

    `sparse_too` is for an engine that asks `inputs` for dense rows.
    """
    if objection := _beyond_finite(model, study, sparse_too):
        return objection
    if not model.encoding and plain_matrix(study).itemsize <= 4:  # type: ignore[union-attr]
        return None
    return "X overflows float32" if table_of(model, study).largest > LARGEST_FLOAT32 else None


def beyond_float64(model: Model, study: Study) -> str | None:
    """Why scikit-learn would not get this model's rows as finite float64, if it would not."""
    if (objection := _beyond_finite(model, study)) or model.encoding:
        return objection
    dtype = plain_matrix(study).dtype  # type: ignore[union-attr]
    narrow = dtype.kind == "f" and dtype != np.float64
    return f"scikit-learn fits {dtype} at that precision" if narrow else None


def is_finite(model: Model, study: Study) -> bool:
    """Whether the estimator gets finite numbers from `inputs`, dense or sparse."""
    if model.encoding:
        return not model.encoding.leaves_gaps
    return not model.steps and plain_matrix(study) is not None


def _beyond_finite(model: Model, study: Study, sparse_too: bool = False) -> str | None:
    if not is_finite(model, study):
        return NOT_DENSE
    if not _may_be_sparse(model, study):
        return None
    fits = input_width(model, study) * study.data.n_rows <= MOST_DENSE_CELLS
    return None if sparse_too and fits else SPARSE


def _may_be_sparse(model: Model, study: Study) -> bool:
    return bool(model.encoding and model.encoding.may_be_sparse(table_of(model, study)))


def input_width(model: Model, study: Study) -> int:
    """The most columns that the estimator gets, for a model whose rows are numbers."""
    if model.preprocess and not model.dropped:
        return encoded_width(study.data)  # which needs no pass over the rows
    table = table_of(model, study)
    return model.encoding.width(table) if model.encoding else len(table.kinds)


def linear_columns(model: Model, study: Study) -> LinearColumns | None:
    """The model's preprocessing, if least squares can do it and scikit-learn would be exact."""
    return study.once(("linear", model.preparation), lambda: _linear_columns(model, study))


def _linear_columns(model: Model, study: Study) -> LinearColumns | None:
    if beyond_float64(model, study):
        return None
    if model.dropped and model.encoding:
        complete = study.once(
            ("complete", id(model.source), model.preprocess, model.scale),
            lambda: (model.source, unwrapped(replace(model, dropped=()), study)),
        )[1]
        if shared := _as_linear(complete, study):
            own = np.concatenate([block.columns for block in model.encoding.blocks])
            return shared[0]._replace(used=np.flatnonzero(np.isin(shared[1], own)))
    found = _as_linear(model, study)
    return found[0] if found else None


def _as_linear(model: Model, study: Study) -> tuple[LinearColumns, np.ndarray] | None:
    def describe() -> tuple[LinearColumns, np.ndarray] | None:
        if model.encoding:
            codes = [len(each.levels) for each in study.data.features] if model.preprocess else None
            return as_linear(model.encoding, table_of(model, study), codes)
        if beyond_float64(model, study):
            return None
        matrix: Any = plain_matrix(study)
        every = np.arange(matrix.shape[1])
        return LinearColumns(matrix, [0] * len(every), np.full(len(every), "none"), every), every

    return study.once(("as linear", model.preparation), describe)
