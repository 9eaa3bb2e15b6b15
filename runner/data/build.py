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
from runner.data.inference import read_codes
from runner.data.markers import marker_notes
from runner.data.roles import Roles, joined, with_structure
from runner.data.schema import Schema, find_columns
from runner.data.settings import DatasetConfig, blaming
from runner.data.target import from_target
from runner.data.transforms import NO_TRANSFORM, Transform, parse_transforms, take_log
from runner.data.unusable import (
    COUNTER,
    FREE_TEXT,
    IDENTIFIER,
    NESTED,
    identity_codes,
    named_like_id,
    row_names,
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
    if config.max_levels is not None and not (
        isinstance(config.max_levels, int | np.integer) and config.max_levels >= 2
    ):
        raise InputError(f"dataset.max_levels: {config.max_levels!r} is not 2 or more.")
    target = roles.target
    dataset, column = from_target(
        name, target, test.target if test else None, config, hint, **choices
    )
    notes = column_notes([(target, column)]) + dataset.notes
    if column.n_marked:
        notes += marker_notes({target.name: column.n_marked})
    rows, test_rows = source_rows(dataset)
    dataset = replace(dataset, notes=notes, max_levels=config.max_levels)
    return with_structure(dataset, roles.take(rows), test.take(test_rows) if test else None)


def source_rows(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The dataset's rows in the training table, and in the test table."""
    n_train = dataset.n_rows if dataset.is_test is None else int((~dataset.is_test).sum())
    return dataset.rows[:n_train], dataset.rows[n_train:]


def with_features(
    dataset: Dataset,
    table: Table,
    test: Table | None,
    config: DatasetConfig,
    target: str | None,
    roles: set[str],
    *,
    prune: bool = True,
    block: np.ndarray | None = None,
) -> Dataset:
    """Add the features. `target` and `roles` name the table's columns that have other uses.

    `block` is the candidate columns as floats, and becomes the matrix if all of them are used.
    """
    rows, test_rows = source_rows(dataset)
    chosen, left_out = candidates(table, config, target, roles)
    check_names(table, chosen)
    transforms = parse_transforms(table, config.columns)
    if target in transforms:
        dataset = _log_target(dataset, table, test, transforms[target])
    used, unused = _read_columns(chosen, rows, transforms, prune and config.features is None)
    left_out |= {cells.name: why for cells, _, why in unused}
    if not used:
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:5])
        fix = " Name some in dataset.features." if left_out else " Check dataset.separator."
        fix = "" if table.columns[0].in_memory and not left_out else fix
        raise InputError(f"{table.name} has no feature columns: {reasons or 'only a target'}.{fix}")
    with blaming("dataset.test_path"):
        names = [cells.name for cells, _, _ in used]
        tested = (
            {c: t.take(test_rows) for c, t in zip(names, find_columns(test, names), strict=True)}
            if test
            else {}
        )
    types, values = [], []
    marked = {cells.name: column.n_marked for cells, column, _ in unused if cells.markers}
    for cells, column, by_value in used:
        transform = transforms.get(cells.name, NO_TRANSFORM)
        kind, parts, n_marked = encode(cells, column, transform, by_value, tested.get(cells.name))
        types.append(kind)
        values += parts
        if cells.markers:
            marked[cells.name] = n_marked
    if block is None or block.shape != (dataset.n_rows, len(values)):
        block = to_matrix(values)
    excluded = set(table.columns).difference(chosen)
    skipped = [c.take(rows) for c in table.columns if c in excluded and c.name not in roles]
    codes = _identities(unused + _judge_names(skipped, rows), test, test_rows)
    shown = roles.difference([target, dataset.weight_name, dataset.fold_name]).union(codes)
    every = tuple(cells.name for cells in table.columns)
    notes = column_notes((cells, column) for cells, column, _ in used)
    if any(marked.values()) or not any("dataset.missing blanked" in note for note in dataset.notes):
        notes += marker_notes(marked)
    return replace(
        dataset,
        matrix=block,
        features=tuple(feature for kind in types for feature in features_of(kind)),
        schema=Schema(
            every, tuple(types), None, target, tuple(name for name in every if name in shown)
        ),
        left_out=left_out,
        identifiers={
            name: each
            for name, each in codes.items()
            if left_out[name] == IDENTIFIER and each is not None and each.max() + 1 < len(each)
        },
        row_names=row_names([each for each in codes.values() if each is not None]),
        notes=table.notes + dataset.notes + notes,
    )


def column_notes(columns: Iterable[tuple[Cells, Column]]) -> tuple[str, ...]:
    """One sentence for each remark, naming the columns that share it."""
    names: dict[str, list[str]] = {}
    for cells, column in columns:
        if column.note:
            names.setdefault(column.note, []).append(f'"{cells.name}"')
    return tuple(f"In {', '.join(quoted)}, {note}." for note, quoted in names.items())


def _read_columns(
    chosen: list[Cells], rows: np.ndarray, transforms: dict[str, Transform], prune: bool
) -> tuple[list[tuple[Cells, Column, bool]], list[tuple[Cells, Column, str]]]:
    """The columns to use, as `read_feature` gives them, and the others with the reason."""
    used, unused = [], []
    for whole in chosen:
        cells = whole.take(rows)
        judged = prune and cells.name not in transforms
        if judged and (cells.nested or named_like_id(cells.name)):
            column, by_value = read_codes(cells), False
        else:
            column, by_value = read_feature(cells, transforms.get(cells.name, NO_TRANSFORM))
        why = None
        if judged:
            why = NESTED if cells.nested else why_constant(column)
            why = why or why_identifying(cells.name, column, rows)
        if why is None or (why == COUNTER and len(chosen) == 1):
            used.append((cells, column, by_value))
        else:
            unused.append((cells, column, why))
    return used, unused


def _judge_names(skipped: list[Cells], rows: np.ndarray) -> list[tuple[Cells, Column, str]]:
    """Of the columns that the settings leave out, those that name their rows."""
    likely = (cells for cells in skipped if cells.is_text or named_like_id(cells.name))
    typed = ((cells, read_codes(cells)) for cells in likely if not cells.nested)
    return [
        (c, column, why) for c, column in typed if (why := why_identifying(c.name, column, rows))
    ]


def _identities(
    unused: list[tuple[Cells, Column, str]], test: Table | None, test_rows: np.ndarray
) -> dict[str, np.ndarray | None]:
    """Codes for each column that names its rows, and None for one that only counts them."""
    found: dict[str, np.ndarray | None] = {}
    for cells, column, why in unused:
        if why == COUNTER or (why == IDENTIFIER and _is_serial(column)):
            found[cells.name] = None
        elif why in (IDENTIFIER, FREE_TEXT):
            n_rows = len(cells.lines) + len(test_rows)
            if test and (others := test.named(cells.name)):
                column = read_codes(joined(cells, others[0].take(test_rows)))
            found[cells.name] = identity_codes(column, n_rows, blanks_differ=why == IDENTIFIER)
    return found


def _is_serial(column: Column) -> bool:
    return column.kind == "number" and bool((np.diff(column.values) == 1).all())


def _log_target(
    dataset: Dataset, table: Table, test: Table | None, transform: Transform
) -> Dataset:
    if transform != Transform(log=True) or dataset.task != "regression":
        raise InputError(
            f'dataset.columns: "{dataset.target}" is the target, which can only take log, '
            "and only in regression."
        )
    rows, test_rows = source_rows(dataset)
    y = take_log(table.named(dataset.target)[0].take(rows), dataset.y[: len(rows)])
    if test:
        lines = test.columns[0].lines[test_rows]
        cells = Cells(dataset.target, dataset.y[len(rows) :], lines)
        with blaming("dataset.test_path"):
            y = np.r_[y, take_log(cells, cells.values)]
    note = f'The target is the logarithm of "{dataset.target}", and scores are on that scale.'
    return replace(dataset, y=y, log_target=True, notes=(*dataset.notes, note))
