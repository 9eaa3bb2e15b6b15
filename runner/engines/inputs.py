"""A split's rows, as a model's estimator gets them."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from runner.data import take_rows
from runner.engines.batch import Batch
from runner.engines.matrices import plain_matrix, source_of, table_of
from runner.engines.sklearn.traits import traits
from runner.models import Model, is_pairwise
from runner.models.encoding import Unsupported


def inputs(model: Model, batch: Batch, dense: bool = False) -> tuple[Any, Any]:
    """The training and the test rows. Models share those that steps have made.

    With `dense`, they are arrays even where the steps give sparse matrices.
    """
    study, split = batch.study, batch.split
    if not model.steps:
        if not traits(model, study).plain_rows:
            return source_rows(model, batch, split.train), source_rows(model, batch, split.test)
        return _plain_rows(model, batch)
    # An ablation's many models take turns in one place, to spare memory.
    key = model.preparation, dense
    place = "ablated" if model.dropped else key
    if batch.cache.get(place, [None])[0] != key:
        batch.cache[place] = key, _transformed(model, batch, dense)
    train, test, warned = batch.cache[place][1]
    for message in warned:
        warnings.warn(message, stacklevel=1)
    return train, test


def source_rows(model: Model, batch: Batch, rows: np.ndarray) -> Any:
    """These rows of the pipeline's X. A kernel keeps only the training rows' columns."""
    source = source_of(model, batch.study)
    if not batch.study.once(("pairwise", model), lambda: is_pairwise(model.pipeline)):
        return take_rows(source, rows)
    return (source if sparse.issparse(source) else np.asarray(source))[
        np.ix_(rows, batch.split.train)
    ]


def _transformed(model: Model, batch: Batch, dense: bool) -> tuple[Any, Any, list[Any]]:
    rows = batch.split.train, batch.split.test
    try:
        if model.encoding:
            return model.encoding.apply(table_of(model, batch.study), rows, dense)
    except Unsupported:
        pass  # such as an unknown level or a blank column, on which scikit-learn has its say
    steps = make_pipeline(*(clone(step, safe=False) for step in model.steps), "passthrough")
    with warnings.catch_warnings(record=True, action="always") as caught:
        train = steps.fit_transform(source_rows(model, batch, rows[0]), batch.labels)
        test = steps[:-1].transform(source_rows(model, batch, rows[1]))
    if dense and sparse.issparse(train):
        train, test = train.toarray(), test.toarray()
    if model.preprocess and caught:  # the imputer knows its columns only by their positions
        return train, test, [_blank_columns(model, batch)]
    return train, test, [each.message for each in caught or ()]


def _blank_columns(model: Model, batch: Batch) -> str:
    data = batch.study.data
    blank = np.flatnonzero(np.isnan(data.matrix[batch.split.train]).all(axis=0))
    features = (data.features[column] for column in blank)
    names = ", ".join(each.name for each in features if each.column not in model.dropped)
    return f"Left out where blank in all the training rows: {names}."


def _plain_rows(model: Model, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """In the layout that scikit-learn would get.

    Sums differ in their last bits between layouts, which can flip a tie between neighbours.
    """
    study, split = batch.study, batch.split
    matrix: Any = plain_matrix(study)
    if study.once("by rows", lambda: np.asarray(table_of(model, study).head).flags.c_contiguous):
        train, test = (take_rows(matrix, rows) for rows in (split.train, split.test))
        return np.ascontiguousarray(train), np.ascontiguousarray(test)
    return matrix.T.take(split.train, axis=1).T, matrix.T.take(split.test, axis=1).T
