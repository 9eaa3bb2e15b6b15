"""From a table and the `dataset.*` keys to a Dataset."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data.column import Column
from runner.data.dataset import Dataset, Task
from runner.data.features import (
    candidates,
    check_names,
    encode,
    features_of,
    read_feature,
    to_matrix,
)
from runner.data.identifiers import with_identifiers
from runner.data.inference import read_codes
from runner.data.roles import Roles, with_structure
from runner.data.schema import ColumnType, Schema, find_columns
from runner.data.settings import DatasetConfig, prefix_errors
from runner.data.target import from_target
from runner.data.transforms import NO_TRANSFORM, Transform, parse_transforms, take_log
from runner.data.unusable import (
    COUNTER,
    NESTED,
    named_like_id,
    why_constant,
    why_identifying,
)
from runner.errors import InputError
from runner.io.table import Cells, Table


def without_features(
    name: str,
    roles: Roles,
    test: Roles | None,
    config: DatasetConfig,
    hint: Task | None,
    **choices: Any,
) -> Dataset:
    """The rows that have a target, with their groups, times, weights and folds."""
    levels = config.max_levels
    if levels is not None and not (isinstance(levels, int | np.integer) and levels >= 2):
        raise InputError(f"dataset.max_levels: {levels!r} is not a whole number from 2 up.")
    target, test_target = roles.target, test.target if test else None
    dataset, column = from_target(name, target, test_target, config, hint, **choices)
    dataset = replace(
        dataset,
        max_levels=levels,
        blanked={target.name: column.n_marked} if target.markers else {},
        notes=column_notes([(target, column)]) + dataset.notes,
    )
    rows, test_rows = dataset.source_rows()
    return with_structure(dataset, roles.take(rows), test.take(test_rows) if test else None)


def with_features(
    dataset: Dataset,
    table: Table,
    test: Table | None,
    config: DatasetConfig,
    roles: dict[str, str],
    *,
    prune: bool = True,
    block: np.ndarray | None = None,
) -> Dataset:
    """Add the features. `roles` names the table's columns that have other uses, by their use.

    `block` is the candidate columns as floats, and becomes the matrix if all of them are used.
    """
    chosen, left_out = candidates(table, config, roles)
    check_names(table, chosen)
    transforms = parse_transforms(table, config.columns)
    if (target := roles.get("target")) in transforms:
        dataset = _log_target(dataset, table, test, transforms[target])
    rows = dataset.source_rows()[0]
    typed, unusable = _read_columns(chosen, rows, transforms, prune and config.features is None)
    left_out |= unusable
    if not (used := [(cells, column) for cells, column in typed if cells.name not in unusable]):
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:5])
        fix = " Name some in dataset.features." if left_out else " Check dataset.separator."
        fix = "" if table.columns[0].in_memory and not left_out else fix
        raise InputError(f"{table.name} has no feature columns: {reasons or 'only a target'}.{fix}")
    dataset = replace(
        dataset,
        left_out=left_out,
        blanked=dataset.blanked | {c.name: column.n_marked for c, column in typed if c.markers},
        notes=table.notes + dataset.notes + column_notes(used),
    )
    dataset, types = _with_matrix(dataset, used, test, transforms, block)
    unused = {cells.name: column for cells, column in typed if cells.name in unusable}
    dataset, identifying = with_identifiers(dataset, table, test, unused)
    shown = {*identifying, *(roles.get(role) for role in ("group", "time", "time_of_day"))}
    names = tuple(cells.name for cells in table.columns)
    identifiers = tuple(name for name in names if name in shown)
    return replace(dataset, schema=Schema(names, types, target=target, identifiers=identifiers))


def column_notes(columns: Iterable[tuple[Cells, Column]]) -> tuple[str, ...]:
    """One sentence for each remark, naming the columns that share it."""
    names: dict[str, list[str]] = {}
    for cells, column in columns:
        if column.note:
            names.setdefault(column.note, []).append(f'"{cells.name}"')
    return tuple(f"In {', '.join(quoted)}, {note}." for note, quoted in names.items())


def _read_columns(
    chosen: list[Cells], rows: np.ndarray, transforms: dict[str, Transform], prune: bool
) -> tuple[list[tuple[Cells, Column]], dict[str, str]]:
    """The typed columns, and with `prune` why some of them are unusable."""
    typed, unusable = [], {}
    for whole in chosen:
        cells = whole.take(rows)
        judged = prune and cells.name not in transforms
        if judged and (cells.nested or named_like_id(cells.name)):
            column = read_codes(cells)
        else:
            column = read_feature(cells, transforms.get(cells.name, NO_TRANSFORM))
        typed.append((cells, column))
        if judged:
            why = NESTED if cells.nested else why_constant(column)
            why = why or why_identifying(cells.name, column, rows)
            if why and not (why == COUNTER and len(chosen) == 1):
                unusable[cells.name] = why
    return typed, unusable


def _with_matrix(
    dataset: Dataset,
    used: list[tuple[Cells, Column]],
    test: Table | None,
    transforms: dict[str, Transform],
    block: np.ndarray | None,
) -> tuple[Dataset, tuple[ColumnType, ...]]:
    names, test_rows = [cells.name for cells, _ in used], dataset.source_rows()[1]
    with prefix_errors("dataset.test_path"):
        tested = dict(zip(names, find_columns(test, names), strict=True)) if test else {}
    types, values, blanked = [], [], dict(dataset.blanked)
    for cells, column in used:
        more = tested[cells.name].take(test_rows) if test else None
        spec, parts, n_marked = encode(
            cells, column, transforms.get(cells.name, NO_TRANSFORM), more
        )
        types.append(spec)
        values += parts
        if cells.markers:
            blanked[cells.name] = n_marked
    if block is None or block.shape != (dataset.n_rows, len(values)):
        block = to_matrix(values)
    features = tuple(feature for spec in types for feature in features_of(spec))
    return replace(dataset, matrix=block, features=features, blanked=blanked), tuple(types)


def _log_target(
    dataset: Dataset, table: Table, test: Table | None, transform: Transform
) -> Dataset:
    if transform != Transform(log=True) or dataset.task != "regression":
        raise InputError(
            f'dataset.columns: "{dataset.target}" is the target, which can only take log, '
            "and only in regression."
        )
    rows, test_rows = dataset.source_rows()
    y = take_log(table.named(dataset.target)[0].take(rows), dataset.y[: len(rows)])
    if test:
        lines = test.columns[0].lines[test_rows]
        cells = Cells(dataset.target, dataset.y[len(rows) :], lines)
        with prefix_errors("dataset.test_path"):
            y = np.r_[y, take_log(cells, cells.values)]
    note = f'The target is the logarithm of "{dataset.target}", and scores are on that scale.'
    return replace(dataset, y=y, log_target=True, notes=(*dataset.notes, note))
