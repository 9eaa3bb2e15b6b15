"""From a table and the `dataset.*` keys to a Dataset."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from runner.data.columns import is_whole, ranks, read_codes, read_column
from runner.data.dataset import Dataset, Task
from runner.data.features import candidates, encode, select, to_matrix
from runner.data.settings import DatasetConfig
from runner.data.table import Cells, Column, Table, fold
from runner.data.target import infer_task, make_target, parse_task, read_outcome
from runner.data.transforms import Transform, parse_transforms, take_log
from runner.errors import InputError, suggest

FEWEST_ROWS = 4


def find_roles(table: Table, config: DatasetConfig) -> tuple[Cells, Cells | None, Cells | None]:
    """The target, group and time columns."""
    if config.target is None:
        hint = suggest("", (cells.name for cells in table.columns))
        raise InputError(f"dataset.target: name the column of {table.name} to predict. {hint}")
    return (
        table.find("target", config.target),
        None if config.group is None else table.find("group", config.group),
        None if config.time is None else table.find("time", config.time),
    )


def without_features(
    name: str,
    target: Cells,
    group: Cells | None,
    time: Cells | None,
    config: DatasetConfig,
    hint: Task | None,
    *,
    hint_is_firm: bool = False,
    absent: np.ndarray | None = None,
) -> Dataset:
    """The rows that have a target (and are not `absent`), with their groups and times."""
    task = parse_task(config.task, target.style)
    column = read_outcome(target, task)
    untargeted = column.blank
    rows = np.flatnonzero(~(untargeted if absent is None else untargeted | absent))
    fewest = FEWEST_ROWS if absent is None else 2
    if len(rows) < fewest:
        raise InputError(
            f'{name} has too few rows: {len(rows)} with a value of "{target.name}", '
            f"and at least {fewest} are needed."
        )
    dropped = {"no target": int(untargeted.sum())}
    dropped["no prediction"] = len(untargeted) - len(rows) - dropped["no target"]
    if len(rows) < len(untargeted):
        target = target.take(rows)
        column = read_outcome(target, task)
    if task is None and hint_is_firm and column.kind == "number":
        task = hint if hint == "regression" or is_whole(column.values) else None
    outcome = make_target(target, column, task or infer_task(target, column, hint), config.positive)
    notes = column_notes([(target, column)])
    if outcome.classes.dtype.kind == "U" and not target.style.in_memory:
        notes += tuple(
            f'"{label}" counts as a class. If it means no value, list it in dataset.missing.'
            for label in outcome.classes
            if fold(label) in ("na", "n/a", "null", "-")
        )
    return Dataset(
        name=name,
        target=target.name,
        task=outcome.task,
        y=outcome.y,
        matrix=np.empty((len(rows), 0)),
        features=(),
        rows=rows,
        classes=outcome.classes,
        positive=outcome.positive,
        groups=None if group is None else _structure(group.take(rows), "group"),
        time=None if time is None else _structure(time.take(rows), "time"),
        times=None if time is None else _times(time.take(rows)),
        max_levels=config.max_levels,
        group_name=None if group is None else group.name,
        time_name=None if time is None else time.name,
        dropped_rows={why: count for why, count in dropped.items() if count},
        notes=notes,
    )


def with_features(
    dataset: Dataset,
    table: Table,
    config: DatasetConfig,
    *,
    prune: bool = True,
    block: np.ndarray | None = None,
) -> Dataset:
    """Add the table's features. `block` is the table as floats, used if nothing changes it."""
    structure = {dataset.group_name, dataset.time_name}
    chosen, left_out = candidates(table, config, dataset.target, structure)
    transforms = parse_transforms(table, config.columns)
    if dataset.target in transforms:
        dataset = _transform_target(dataset, table, transforms[dataset.target])
    selection = select(chosen, dataset.rows, transforms, prune=prune and config.features is None)
    left_out |= selection.left_out
    encoded = [
        pair
        for cells, column in selection.used
        for pair in encode(cells, column, transforms.get(cells.name, Transform())).items()
    ]
    if not encoded:
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:5])
        fix = " Name some in dataset.features." if left_out else " Check dataset.separator."
        fix = "" if table.columns[0].style.in_memory else fix
        raise InputError(f"{table.name} has no feature columns: {reasons or 'only a target'}.{fix}")
    if block is None or block.shape != (dataset.n_rows, len(encoded)):
        block = to_matrix([values for _, values in encoded])
    return replace(
        dataset,
        matrix=block,
        features=tuple(feature for feature, _ in encoded),
        left_out=left_out,
        identifiers=selection.identifiers,
        notes=table.notes + dataset.notes + column_notes(selection.used),
    )


def column_notes(columns: Iterable[tuple[Cells, Column]]) -> tuple[str, ...]:
    """One sentence for each remark, naming the columns that share it."""
    names: dict[str, list[str]] = {}
    for cells, column in columns:
        if column.note:
            names.setdefault(column.note, []).append(f'"{cells.name}"')
    return tuple(f"In {', '.join(quoted)}, {note}." for note, quoted in names.items())


def _structure(cells: Cells, role: str) -> np.ndarray:
    # Numbers keep their own order, even in a categorical.
    column = (read_codes if role == "group" else read_column)(replace(cells, categorical=False))
    key = cells.style.key(role)
    if (blank := column.blank).any():
        raise InputError(
            f'{key}: "{cells.name}" has no value in row {cells.lines[np.argmax(blank)]}. '
            f"Every row needs a {role}: fill it in, or remove the row."
        )
    if role == "time" and column.kind == "category":
        raise InputError(
            f'{key}: "{cells.name}" holds text such as "{cells.values[0]}", which has no order '
            "in time. Use a column of numbers, or of dates such as 2024-01-31."
        )
    return ranks(column)


def _times(cells: Cells) -> np.ndarray:
    column = read_column(replace(cells, categorical=False))
    if column.kind != "date":
        return column.values
    return np.rint(column.values * 86_400e3).astype("datetime64[ms]").astype("datetime64[us]")


def _transform_target(dataset: Dataset, table: Table, transform: Transform) -> Dataset:
    if transform != Transform(log=True) or dataset.task != "regression":
        raise InputError(
            f'dataset.columns: "{dataset.target}" is the target, which can only take log, '
            "and only in regression."
        )
    cells = table.find("target", dataset.target).take(dataset.rows)
    note = f'The target is the logarithm of "{dataset.target}", and scores are on that scale.'
    y = take_log(cells, Column("number", dataset.y)).values
    return replace(dataset, y=y, notes=(*dataset.notes, note))
