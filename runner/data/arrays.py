"""Datasets from what Python callers hold: arrays, sparse matrices and DataFrames."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.data.build import with_features, without_features
from runner.data.dataset import Dataset, Feature, Task, take_rows
from runner.data.dates import read_dates
from runner.data.features import encode, to_matrix
from runner.data.frames import series_cells
from runner.data.labels import read_labels
from runner.data.settings import DatasetConfig
from runner.data.table import Cells, Column, Style, Table
from runner.data.transforms import Transform
from runner.errors import InputError, suggest

IN_MEMORY = Style(in_memory=True)


def from_arrays(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    task_hint: Task | None = None,
    groups: Any = None,
    time: Any = None,
    positive: object = None,
    prepare: bool = True,
) -> Dataset:
    """A dataset of the caller's data, which is never changed.

    `y`, `groups` and `time` go by position, or name columns of a DataFrame `X`. `task_hint`
    settles the task whenever `y` allows it. With `prepare=False`, only the caller's estimators
    will run, on `raw`, so `X` is not judged and labels stay as they are.
    """
    X = _indexable(X)
    given = {"y": y, "groups": groups, "time": time}
    named = {role: name for role, name in given.items() if isinstance(name, str)}
    for role, name in named.items():
        if not isinstance(X, pd.DataFrame):
            raise InputError(f'{role}: "{name}" can name a column only if X is a DataFrame.')
        if name not in X.columns:
            raise InputError(f'{role}: X has no column "{name}". {suggest(name, X.columns)}')
        given[role] = X[name]
    if named:
        X = X.drop(columns=list(named.values()))
    lines = np.arange(X.shape[0])
    series = _series("y", given["y"], lines, "X")
    if _content(series) == "boolean" and (task or task_hint) == "regression":
        series = series.astype("Float64")
    target = vector_cells("y", series, lines, "X", verbatim=not prepare)
    group, moments = structure_cells(given["groups"], given["time"], lines, "X")
    config = DatasetConfig(task=task, positive=None if positive is None else str(positive))
    dataset = without_features("data", target, group, moments, config, task_hint, hint_is_firm=True)
    raw = X if dataset.n_rows == len(lines) else take_rows(X, dataset.rows)
    dataset = replace(dataset, raw=raw)
    if isinstance(X, pd.Series | pd.DataFrame):
        return _from_frame(dataset, X, prepare)
    if X.dtype.kind in "fiub" and X.ndim <= 2:
        return _from_numbers(dataset, prepare)
    if X.ndim == 2 or (X.ndim == 1 and prepare):
        frame = pd.DataFrame(X).infer_objects().add_prefix("x")
        return _from_frame(dataset, frame, prepare, prune=False)
    if prepare:
        raise InputError(f"X: its shape is {X.shape}, but named models need rows by columns.")
    return dataset


def vector_cells(
    role: str, values: Any, lines: np.ndarray, other: str, *, verbatim: bool = False
) -> Cells:
    series = _series(role, values, lines, other)
    cells = series_cells(series.name, series, lines, IN_MEMORY)
    return replace(cells, verbatim=verbatim and _content(series) == "string")


def _content(series: pd.Series) -> str:
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    return pd.api.types.infer_dtype(series.cat.categories if is_category else series)


def _series(role: str, values: Any, lines: np.ndarray, other: str) -> pd.Series:
    """One value for each row of `other`, taken by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        values = _array(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        raise InputError(f"{role}: its shape is {values.shape}, but one value a row is needed.")
    if len(values) != len(lines):
        raise InputError(f"{role}: it has {len(values):,} values, but {other} has {len(lines):,}.")
    series = pd.Series(values, copy=False)
    return series.rename(role) if series.name is None else series


def structure_cells(groups: Any, time: Any, lines: np.ndarray, other: str) -> list[Cells | None]:
    return [
        None if values is None else vector_cells(role, values, lines, other, verbatim=keep)
        for role, values, keep in (("groups", groups, True), ("time", time, False))
    ]


def _array(values: Any) -> np.ndarray:
    """An array in which a list's numbers stay numbers beside its text."""
    if isinstance(values, np.ndarray):
        return np.asarray(values)
    with suppress(ValueError):
        if (array := np.asarray(values)).dtype.kind not in "US":
            return array
        return np.asarray(values, dtype=object)
    return np.fromiter(values, dtype=object)


def _indexable(X: Any) -> Any:
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, pd.Series | pd.DataFrame):
        return X
    if (array := _array(X)).ndim == 0:
        raise InputError(f"X: a {type(X).__name__} has no rows. Pass an array or a DataFrame.")
    return array


def _from_numbers(dataset: Dataset, prepare: bool) -> Dataset:
    matrix = dataset.raw.astype(float, copy=False)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if prepare and not matrix.shape[1]:
        raise InputError("X: it has no columns.")
    if prepare and np.isinf(matrix.data if sparse.issparse(matrix) else matrix).any():
        rows, columns, values = sparse.find(matrix)
        at = np.argmax(np.isinf(values))
        raise InputError(
            f"X: row {dataset.rows[rows[at]]}, column {columns[at]} is infinite. "
            "Correct it, or make it NaN to have it imputed."
        )
    features = tuple(Feature(f"x{position}") for position in range(matrix.shape[1]))
    return replace(dataset, matrix=matrix, features=features)


def _from_frame(dataset: Dataset, X: Any, prepare: bool, *, prune: bool = True) -> Dataset:
    if isinstance(X, pd.Series):
        if not prepare and X.dtype.kind not in "fiub":
            return dataset
        X = X.to_frame("x0" if X.name is None else X.name)
    lines = np.arange(len(X))
    columns = [series_cells(name, series, lines, IN_MEMORY) for name, series in X.items()]
    all_floats = all(not cells.is_text and cells.values.dtype == float for cells in columns)
    block = X.to_numpy() if all_floats and set(X.dtypes) == {np.dtype(float)} else None
    if not prepare:
        return _best_effort(dataset, columns, block)
    if not columns:
        raise InputError("X: it has no columns.")
    # Columns of X are features, even if y or groups came from a Series of the same name.
    apart = replace(dataset, target="", group_name=None, time_name=None)
    apart = with_features(apart, Table("X", columns), DatasetConfig(), prune=prune, block=block)
    return replace(
        apart, target=dataset.target, group_name=dataset.group_name, time_name=dataset.time_name
    )


def _best_effort(dataset: Dataset, columns: list[Cells], block: np.ndarray | None) -> Dataset:
    encoded = []
    for whole in columns:
        cells = whole.take(dataset.rows)
        if cells.is_text:
            column = read_labels(replace(cells, verbatim=True))
        else:
            column = read_dates(cells) or Column("number", cells.values)
        encoded += list(encode(cells, column, Transform()).items())[:1]
    if not encoded:
        return dataset
    if block is None or len(block) != dataset.n_rows:
        block = to_matrix([values for _, values in encoded])
    return replace(dataset, matrix=block, features=tuple(feature for feature, _ in encoded))
