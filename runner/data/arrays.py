"""Datasets from what Python callers hold: arrays, lists, sparse matrices and frames."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.data.build import source_rows, with_features, without_features
from runner.data.categories import read_labels
from runner.data.column import in_order
from runner.data.containers import (
    as_container,
    as_view,
    count_rows,
    stack_rows,
    take_columns,
    take_rows,
)
from runner.data.dataset import Dataset, Feature, Task
from runner.data.dates import read_dates
from runner.data.features import candidates, level_names, to_matrix
from runner.data.markers import with_markers
from runner.data.schema import Schema, find_columns
from runner.data.settings import DatasetConfig, blaming
from runner.data.vectors import find_vectors
from runner.errors import InputError
from runner.io.frames import series_cells
from runner.io.table import Cells, Table

NOTHING = np.empty(0)


def from_arrays(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    task_hint: Task | None = None,
    groups: Any = None,
    time: Any = None,
    positive: object = None,
    sample_weight: Any = None,
    fold: Any = None,
    test: Any = None,
    features: Any = None,
    drop: Any = None,
    columns: Any = None,
    missing: Any = None,
    max_levels: int | None = None,
    prepare: bool = True,
    keep_raw: bool | None = None,
    pairwise: bool = False,
) -> Dataset:
    """A dataset of the caller's data, which is never changed.

    `y`, `groups`, `time`, `sample_weight` and `fold` go by position, or name columns of a frame.
    `task_hint` settles the task whenever `y` allows it. `prepare` says that some model takes the
    automatic preprocessing, so X is typed as a file is. `keep_raw` says that some model takes X
    itself, so labels stay as they are; if False, X is not kept. `pairwise` says that X is a
    kernel or distance matrix.
    """
    X = as_container(X)
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError("test: pass the test rows as a pair, (X, y).")
    X_test, y_test = (None, None) if test is None else (as_container(test[0], "test"), test[1])
    cleaning = {"columns": columns, "missing": missing, "max_levels": max_levels}
    cleaning = {key: value for key, value in cleaning.items() if value is not None}
    if cleaning and not prepare:
        raise InputError(
            f"{next(iter(cleaning))}: it is part of the automatic preprocessing of named models, "
            "and your own estimator gets X as it is. Add that step to your pipeline."
        )
    view, test_view = as_view(X), None if test is None else as_view(X_test)
    is_frame = isinstance(view, pd.DataFrame)
    config = DatasetConfig(
        task=task,
        positive=None if positive is None else str(positive),
        features=_names(features, is_frame),
        drop=_names(drop, is_frame),
        **{k: _by_name(value, is_frame) for k, value in cleaning.items()},
    )
    given = {"target": y, "group": groups, "time": time, "weight": sample_weight, "fold": fold}
    verbatim = bool(keep_raw) or not prepare
    hinted = task or task_hint
    roles, test_roles, named = find_vectors(
        view, given, test_view, y_test, hinted, verbatim, missing
    )
    dataset = without_features("data", roles, test_roles, config, task_hint, hint_is_firm=True)
    target, reserved = named.get("target"), set(named.values())

    names, kept = _column_names(view), None
    if named or features is not None or drop is not None:
        header = Table("X", [Cells(name, NOTHING, NOTHING) for name in names])
        chosen, left_out = candidates(header, config, target, reserved)
        position = {cells: at for at, cells in enumerate(header.columns)}
        kept, dataset = (
            tuple(position[cells] for cells in chosen),
            replace(dataset, left_out=left_out),
        )
    typed = prepare and (not _is_numeric(view) or columns is not None or missing is not None)
    if keep_raw is not False or not typed:
        dataset = _with_raw(dataset, X, X_test, view, test_view, kept, pairwise)
    if typed:
        table = with_markers(_table("X", view, names), missing)
        test_table = None if test is None else _table("X", test_view, _test_names(view, test_view))
        block = None
        if is_frame and not cleaning and test is None:
            block = _floats(view if kept is None else view.take(kept, axis=1))
        dataset = with_features(
            dataset,
            table,
            test_table,
            config,
            target,
            reserved,
            prune=_has_names(view),
            block=block,
        )
    else:
        dataset = _untyped(
            dataset, view if dataset.raw is X else as_view(dataset.raw), names, kept, prepare
        )
    if keep_raw and cleaning:
        note = f"{' and '.join(cleaning)}: only named models' features are affected."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    if dataset.pairwise and len(rows := source_rows(dataset)[0]) < len(names):
        kept = tuple(rows.tolist())
    schema = replace(dataset.schema or Schema(names), kept=kept, named=is_frame, target=target)
    needed = keep_raw is not False or isinstance(dataset.raw, np.ndarray)  # engines use its layout
    return replace(dataset, schema=schema, raw=dataset.raw if needed else None)


def _has_names(view: Any) -> bool:
    return isinstance(view, pd.DataFrame | pd.Series)


def _is_numeric(view: Any) -> bool:
    return not _has_names(view) and view.dtype.kind in "fiub" and view.ndim <= 2


def _column_names(view: Any) -> tuple[str, ...]:
    if isinstance(view, pd.DataFrame):
        return tuple(str(name).strip() for name in view.columns)
    if getattr(view, "name", None) is not None:
        return (str(view.name).strip(),)
    return tuple(f"x{position}" for position in range(view.shape[1] if view.ndim > 1 else 1))


def _name(column: Any, is_frame: bool) -> str:
    """An array's columns go by position, or as x0, x1 and so on."""
    return str(column) if is_frame or isinstance(column, str) else f"x{column}"


def _names(given: Any, is_frame: bool) -> list[str] | None:
    if given is None:
        return None
    one = isinstance(given, str) or not np.iterable(given)
    return [_name(column, is_frame) for column in ([given] if one else given)]


def _by_name(given: Any, is_frame: bool) -> Any:
    if not isinstance(given, dict):
        return given
    return {_name(column, is_frame): value for column, value in given.items()}


def _test_names(view: Any, test_view: Any) -> tuple[str, ...]:
    """The test columns' own names if both tables have names, and else the training table's."""
    names, own = _column_names(view), _column_names(test_view)
    if isinstance(view, pd.DataFrame) and isinstance(test_view, pd.DataFrame):
        return own
    if len(own) != len(names):
        raise InputError(f"test: its X has {len(own):,} columns, but X has {len(names):,}.")
    return names


def _table(name: str, view: Any, names: tuple[str, ...]) -> Table:
    if sparse.issparse(view):
        raise InputError("X: it is sparse, so columns and missing do not apply. Make it dense.")
    if view.ndim > 2:
        raise InputError(f"X: its shape is {view.shape}, but named models need rows by columns.")
    if not names:
        raise InputError("X: it has no columns.")
    frame = pd.DataFrame(view) if _has_names(view) else pd.DataFrame(view).infer_objects()
    lines = np.arange(len(frame))
    pairs = zip(names, frame.items(), strict=True)
    return Table(name, [series_cells(n, series, lines, in_memory=True) for n, (_, series) in pairs])


def _floats(frame: pd.DataFrame) -> np.ndarray | None:
    """A frame's values, usually without a copy, if all are floats."""
    return frame.to_numpy() if set(frame.dtypes) == {np.dtype(float)} else None


def _with_raw(
    dataset: Dataset,
    X: Any,
    X_test: Any,
    view: Any,
    test_view: Any,
    kept: tuple[int, ...] | None,
    pairwise: bool,
) -> Dataset:
    """The caller's own container, with the dataset's rows and the chosen columns."""
    rows, test_rows = source_rows(dataset)
    n_rows = count_rows(X)
    raw = X if kept is None else take_columns(X, kept)
    if pairwise and (view.ndim != 2 or (view.shape[1] if kept is None else len(kept)) != n_rows):
        raise InputError(
            f"X: its shape is {view.shape}, but a precomputed kernel or distance matrix must be "
            "square, with a column for each row."
        )
    raw = raw if len(rows) == n_rows else take_rows(raw, rows)
    if X_test is not None:
        names, test_names = _column_names(view), _test_names(view, test_view)
        if kept is not None or names != test_names:
            header = Table("X", [Cells(name, NOTHING, NOTHING) for name in test_names])
            with blaming("test"):
                found = find_columns(header, [names[at] for at in kept or range(len(names))])
            position = {cells: at for at, cells in enumerate(header.columns)}
            X_test = take_columns(X_test, [position[cells] for cells in found])
        raw = stack_rows(raw, take_rows(X_test, test_rows))
    if pairwise and (len(rows) < n_rows or X_test is not None):
        # Test rows are never trained on, so their columns only make the matrix square.
        raw = take_columns(raw, np.r_[rows, np.zeros_like(test_rows)])
    return replace(dataset, raw=raw, pairwise=pairwise)


def _untyped(
    dataset: Dataset, view: Any, names: tuple[str, ...], kept: tuple[int, ...] | None, prepare: bool
) -> Dataset:
    """The matrix of a numeric array. Of anything else, as much as the data checks can use."""
    if not _is_numeric(view):
        is_table = view.ndim == 2 or (_has_names(view) and view.dtype.kind in "fiub")
        return _for_checks(dataset, view) if is_table and view.size else dataset
    matrix = view.astype(float, copy=False)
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
    if dataset.pairwise:
        names = _column_names(matrix)
    elif kept is not None:
        names = tuple(names[position] for position in kept)
    return replace(dataset, matrix=matrix, features=tuple(map(Feature, names)))


def _for_checks(dataset: Dataset, view: Any) -> Dataset:
    """Each column as numbers or codes. Nothing is judged, as no model is fitted on these."""
    names = _column_names(view)
    if isinstance(view, pd.DataFrame) and (block := _floats(view)) is not None:
        return replace(dataset, matrix=block, features=tuple(map(Feature, names)))
    features, values = [], []
    for cells in _table("X", view, names).columns:
        if cells.is_text:
            column = read_labels(replace(cells, verbatim=True))
            levels, codes = in_order(column.levels, column.values)
            features.append(Feature(cells.name, "category", level_names(levels)))
            values.append(codes)
        else:
            dates = read_dates(cells)
            features.append(Feature(cells.name, "date" if dates else "number"))
            values.append(dates.values if dates else cells.values)
    return replace(dataset, matrix=to_matrix(values), features=tuple(features))
