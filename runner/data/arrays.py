"""Datasets from what Python callers hold: arrays, lists, sparse matrices and frames."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from runner.data.build import with_features, without_features
from runner.data.containers import as_container
from runner.data.dataset import Dataset, Task
from runner.data.features import candidates
from runner.data.markers import with_markers
from runner.data.raw import Raw, with_matrix, with_raw
from runner.data.schema import Schema
from runner.data.settings import DatasetConfig
from runner.data.vectors import find_vectors
from runner.errors import InputError
from runner.io.table import Table

CLEANING = ("columns", "missing", "max_levels")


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
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError("test: pass the test rows as a pair, (X, y).")
    X = Raw(as_container(X))
    X_test = None if test is None else Raw(as_container(test[0], "test")).like(X)
    config = DatasetConfig(
        task=task,
        positive=None if positive is None else str(positive),
        features=_names(features, X),
        drop=_names(drop, X),
        columns=_by_name(columns, X),
        missing=_by_name(missing, X),
        max_levels=max_levels,
    )
    cleaning = [f"dataset.{key}" for key in CLEANING if getattr(config, key) is not None]
    if cleaning and not prepare:
        raise InputError(
            f"{cleaning[0]}: it is part of the automatic preprocessing of named models, and your "
            "own estimator gets X as it is. Add that step to your pipeline."
        )
    vectors = partial(
        find_vectors,
        X.view,
        {"target": y, "group": groups, "time": time, "weight": sample_weight, "fold": fold},
        (X_test.view, test[1]) if X_test and test else None,
        task or task_hint,
        missing=missing,
    )
    roles, test_roles, named = vectors(verbatim=bool(keep_raw) or not prepare)
    dataset = without_features("data", roles, test_roles, config, task_hint, hint_is_firm=True)
    if roles.target.is_text and dataset.classes.dtype.kind in "ib":
        # Labels such as "1" or "True" stay text, for a final model's to equal the caller's.
        exact = without_features("data", *vectors(verbatim=True)[:2], config, dataset.task)
        dataset = exact if len(exact.classes) == len(dataset.classes) else dataset
    if keep_raw and cleaning:
        note = f"Your own estimators get X as it is, without {' or '.join(cleaning)}."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    dataset = _with_columns(dataset, X, X_test, config, named, prepare, keep_raw, pairwise)
    # An array is kept in any case: engines follow its layout in memory.
    needed = keep_raw is not False or isinstance(dataset.raw, np.ndarray)
    return dataset if needed else replace(dataset, raw=None)


def _with_columns(
    dataset: Dataset,
    X: Raw,
    test: Raw | None,
    config: DatasetConfig,
    named: dict[str, str],
    prepare: bool,
    keep_raw: bool | None,
    pairwise: bool,
) -> Dataset:
    kept = None
    if named or config.features is not None or config.drop is not None:
        header = Table.of_names("X", X.names)
        chosen, left_out = candidates(header, config, named)
        kept, dataset = tuple(header.positions(chosen)), replace(dataset, left_out=left_out)
        if not kept:
            raise InputError("X: no column is left. Check dataset.features and dataset.drop.")
        kept = kept if X.view.ndim > 1 else None
    changed = config.columns is not None or config.missing is not None
    typed = prepare and (changed or not X.is_numeric_array)
    if keep_raw is not False or not typed:
        dataset = with_raw(dataset, X, test, kept, pairwise)
    if typed:
        tables = (with_markers(X.table(), config.missing), test.table() if test else None)
        block = None if changed or test else X.floats(kept)
        dataset = with_features(dataset, *tables, config, named, prune=X.has_names, block=block)
    else:
        names = None if kept is None or pairwise else tuple(X.names[at] for at in kept)
        cut = X if dataset.raw is X.container else Raw(dataset.raw, names)
        dataset = with_matrix(dataset, cut, prepare)
    if pairwise and len(rows := dataset.source_rows()[0]) < len(kept or X.names):
        kept = tuple(np.take(kept or range(len(X.names)), rows).tolist())
    schema = dataset.schema or Schema(X.names, target=named.get("target"))
    return replace(dataset, schema=replace(schema, kept=kept, named=X.is_frame))


def _name(column: Any, X: Raw) -> str:
    """An array's columns go by position, or as x0, x1 and so on."""
    return str(column) if X.is_frame or isinstance(column, str) else f"x{column}"


def _names(given: Any, X: Raw) -> list[str] | None:
    if given is None:
        return None
    one = isinstance(given, str) or not np.iterable(given)
    return [_name(column, X) for column in ([given] if one else given)]


def _by_name(given: Any, X: Raw) -> Any:
    if not isinstance(given, dict):
        return given
    return {_name(column, X): value for column, value in given.items()}
