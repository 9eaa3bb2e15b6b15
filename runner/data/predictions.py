"""Predictions that were made elsewhere, beside their truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data.arrays import structure_cells, vector_cells
from runner.data.build import column_notes, find_roles, without_features
from runner.data.columns import is_whole, read_codes
from runner.data.dataset import Dataset, Task
from runner.data.features import candidates
from runner.data.settings import DatasetConfig
from runner.data.sources import read_source
from runner.data.table import Cells, Column, spell
from runner.data.target import (
    FEW_VALUES,
    class_keys,
    either_task,
    label_key,
    match_label,
    parse_task,
    read_outcome,
)
from runner.data.unpack import DEFAULT_MAX_BYTES
from runner.data.unusable import EMPTY, why_constant, why_identifying
from runner.errors import InputError

Scored = tuple[Dataset, dict[str, np.ndarray]]


def load_predictions(config: DatasetConfig, *, max_bytes: int = DEFAULT_MAX_BYTES) -> Scored:
    """A table's truth, as a dataset with no features, and its predictions by column.

    Predictions are float64 values for regression. For classes they are int64 positions in
    `classes`, or float64 probabilities of the positive class.
    """
    table, config = read_source(config, max_bytes)
    truth, group, time = find_roles(table, config)
    structure = {cells.name for cells in (group, time) if cells}
    chosen, left_out = candidates(table, config, truth.name, {*structure})
    if config.features is None:
        left_out |= {cells.name: why for cells in chosen if (why := _why_no_prediction(cells))}
    chosen = [cells for cells in chosen if cells.name not in left_out]
    dataset, values = _align(config.name or table.name, truth, chosen, group, time, config)
    return replace(dataset, left_out=left_out, notes=table.notes + dataset.notes), values


def predictions_from_arrays(
    y_true: Any,
    predictions: Mapping[str, Any],
    *,
    task: str | None = None,
    positive: object = None,
    groups: Any = None,
    time: Any = None,
) -> Scored:
    """As `load_predictions`, for array-likes that go by position."""
    lines = np.arange(len(y_true))
    truth = vector_cells("y_true", y_true, lines, "y_true")
    chosen = [
        replace(vector_cells(str(label), values, lines, "y_true"), name=str(label))
        for label, values in predictions.items()
    ]
    group, moments = structure_cells(groups, time, lines, "y_true")
    config = DatasetConfig(task=task, positive=None if positive is None else str(positive))
    return _align("data", truth, chosen, group, moments, config)


def _why_no_prediction(cells: Cells) -> str | None:
    column = read_codes(cells)
    if column.kind == "date":
        return "a date"
    if why_constant(column) == EMPTY:
        return EMPTY
    return why_identifying(cells.name, column, np.arange(len(cells.lines)))


def _align(
    name: str,
    truth: Cells,
    chosen: list[Cells],
    group: Cells | None,
    time: Cells | None,
    config: DatasetConfig,
) -> Scored:
    if not chosen:
        raise InputError(f'{name} has no predictions beside "{truth.name}".')
    task = parse_task(config.task, truth.style)
    actual = read_outcome(truth, task)
    reading = "classification" if actual.kind == "category" else task
    columns = [read_outcome(cells, reading) for cells in chosen]
    absent = np.any([column.blank for column in columns], axis=0)
    hint = task or _task_shown(truth, actual, columns, ~absent & ~actual.blank)
    dataset = without_features(name, truth, group, time, config, hint, absent=absent)
    chosen = [cells.take(dataset.rows) for cells in chosen]
    pairs = [(cells, read_outcome(cells, dataset.task)) for cells in chosen]
    dataset = replace(dataset, notes=dataset.notes + column_notes(pairs))
    if dataset.task == "regression":
        return dataset, {cells.name: column.values for cells, column in pairs}
    return _as_classes(dataset, pairs)


def _task_shown(
    truth: Cells, actual: Column, columns: list[Column], keep: np.ndarray
) -> Task | None:
    """What the predictions say of a truth that has a few whole numbers."""
    values = np.unique(actual.values[keep])
    if actual.kind != "number" or not 2 < len(values) <= FEW_VALUES or not is_whole(values):
        return None
    numbers = [column.values[keep] for column in columns if column.kind == "number"]
    if not all(map(is_whole, numbers)):
        return "regression"
    if all(np.isin(predicted, values).all() for predicted in numbers):
        return "classification"
    if len(values) <= keep.sum() / 2:
        raise either_task(truth, len(values))
    return "regression"


def _as_classes(dataset: Dataset, pairs: list[tuple[Cells, Column]]) -> Scored:
    labels, keys = dataset.classes.tolist(), class_keys(dataset.classes)
    values, notes = {}, []
    for cells, column in pairs:
        if _holds_probabilities(column, keys) and dataset.positive is not None:
            values[cells.name] = column.values
            positive = labels[dataset.positive]
            notes.append(f'"{cells.name}" is read as the probability of "{positive}".')
        else:
            values[cells.name] = _positions(dataset, cells, column, labels, keys)
    if added := labels[len(dataset.classes) :]:
        notes.append(f"Only the predictions have the classes {', '.join(map(str, added))}.")
        classes, moved = np.unique(np.array(labels), return_inverse=True)
        values = {name: moved[positions] for name, positions in values.items()}
        dataset = replace(dataset, classes=classes, y=moved[dataset.y])
    return replace(dataset, notes=(*dataset.notes, *notes)), values


def _holds_probabilities(column: Column, keys: dict[str, int]) -> bool:
    values = column.values
    if column.kind != "number" or is_whole(values) or values.min() < 0 or values.max() > 1:
        return False
    return not all(label_key(value) in keys for value in np.unique(values)[:3])


def _positions(
    dataset: Dataset, cells: Cells, column: Column, labels: list[Any], keys: dict[str, int]
) -> np.ndarray:
    """A column's positions in `labels`, which grows by those that the truth lacks."""
    used, codes = np.unique(column.values, return_inverse=True)
    is_number = column.kind == "number"
    own = list(map(spell, used.tolist())) if is_number else column.levels.take(used).to_pylist()
    found = [match_label(label, keys) for label in own]
    unknown = np.array([position is None for position in found])
    fix = f"Correct it, leave the column out, or set {cells.style.key('task')}=regression."
    if all(position is None or position >= len(dataset.classes) for position in found):
        problem = f'is not a class of "{dataset.target}", and the column shares no label with it'
        raise cells.fault(np.ones(len(codes), bool), problem, fix)
    if unknown.any() and len(dataset.classes) == 2:
        problem = f'is a third label, where "{dataset.target}" has two classes'
        raise cells.fault(unknown[codes], problem, fix)
    if unknown.any() and is_number and not is_whole(used[unknown]):
        raise cells.fault((unknown & (used % 1 != 0))[codes], "is a fraction, not a class", fix)
    for at in np.flatnonzero(unknown):
        found[at] = keys.setdefault(label_key(own[at]), len(labels))
        if found[at] == len(labels):
            labels.append(int(used[at]) if is_number else own[at])
    return np.array(found, dtype=np.int64)[codes]
