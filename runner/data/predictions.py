"""Predictions that were made elsewhere, beside their truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data.build import column_notes, without_features
from runner.data.categories import label_key, read_labels
from runner.data.column import Column, is_whole
from runner.data.dataset import Dataset, Task
from runner.data.features import candidates, check_names
from runner.data.inference import read_codes
from runner.data.positive import class_keys, match_label
from runner.data.roles import Roles, find_roles
from runner.data.settings import DatasetConfig
from runner.data.sources import read_source
from runner.data.target import FEW_VALUES, either_task, parse_task, read_outcome
from runner.data.unusable import EMPTY, NESTED, why_constant, why_identifying
from runner.data.vectors import as_series, check_length, vector_cells
from runner.errors import InputError
from runner.io.options import DEFAULT_MAX_BYTES
from runner.io.table import Cells
from runner.io.text import as_text

WithPredictions = tuple[Dataset, dict[str, np.ndarray]]


def load_predictions(
    config: DatasetConfig, *, max_bytes: int = DEFAULT_MAX_BYTES
) -> WithPredictions:
    """A table's truth, as a dataset with no features, and its predictions by column.

    Predictions are float64 values for regression. For classes they are int64 positions in
    `classes`, or float64 values for the positive class: probabilities if all are from 0 to 1, and
    otherwise decision scores.
    """
    for key in ("test_path", "fold"):
        if getattr(config, key) is not None:
            raise InputError(f"dataset.{key}: saved predictions are not split. Remove it.")
    table, config = read_source(config, max_bytes)
    roles = find_roles(table, config)
    chosen, left_out = candidates(table, config, roles.names())
    check_names(table, chosen)
    if config.features is None:
        left_out |= {cells.name: why for cells in chosen if (why := _why_no_prediction(cells))}
    chosen = [cells for cells in chosen if cells.name not in left_out]
    dataset, values = _align(config.name or table.name, roles, chosen, config)
    return replace(dataset, left_out=left_out, notes=table.notes + dataset.notes), values


def predictions_from_arrays(
    y_true: Any,
    predictions: Mapping[str, Any],
    *,
    task: str | None = None,
    positive: object = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
) -> WithPredictions:
    """As `load_predictions`, for array-likes that go by position."""
    truth = as_series("y_true", y_true)
    # Where the truth has both a and A, they are two classes, and predictions must match exactly.
    exact = read_labels(text).note is not None if (text := vector_cells(truth)).is_text else False

    def cells(key: str, values: Any, **traits: bool) -> Cells:
        check_length(key, series := as_series(key, values), len(truth), "y_true")
        return vector_cells(series, **traits)

    roles = Roles(
        cells("y_true", truth, verbatim=exact),
        group=None if groups is None else cells("groups", groups, verbatim=True),
        time=None if time is None else cells("time", time),
        weight=None
        if sample_weight is None
        else cells("sample_weight", sample_weight, amounts=True),
    )
    chosen = [
        replace(cells(str(label), values, verbatim=exact), name=str(label))
        for label, values in predictions.items()
    ]
    config = DatasetConfig(task=task, positive=None if positive is None else str(positive))
    return _align("data", roles, chosen, config)


def _why_no_prediction(cells: Cells) -> str | None:
    if cells.nested:
        return NESTED
    column = read_codes(cells)
    if column.kind == "date":
        return "a date"
    if why_constant(column) == EMPTY:
        return EMPTY
    return why_identifying(cells.name, column, np.arange(len(cells.lines)))


def _align(name: str, roles: Roles, chosen: list[Cells], config: DatasetConfig) -> WithPredictions:
    truth = roles.target
    if not chosen:
        raise InputError(f'{name} has no predictions beside "{truth.name}".')
    task = parse_task(config.task)
    actual = read_outcome(truth, task)
    reading = "classification" if actual.kind == "category" else task
    columns = [read_outcome(cells, reading) for cells in chosen]
    absent = np.any([column.blank for column in columns], axis=0)
    hint = task or _task_shown(truth, actual, columns, ~absent & ~actual.blank)
    dataset = without_features(name, roles, None, config, hint, absent=absent)
    marked = {c.name: each.n_marked for c, each in zip(chosen, columns, strict=True) if c.markers}
    chosen = [cells.take(dataset.rows) for cells in chosen]
    pairs = [(cells, read_outcome(cells, dataset.task)) for cells in chosen]
    notes = dataset.notes + column_notes(pairs)
    dataset = replace(dataset, notes=notes, blanked=dataset.blanked | marked)
    if dataset.task == "regression":
        return dataset, {cells.name: column.values.astype(float) for cells, column in pairs}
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


def _as_classes(dataset: Dataset, pairs: list[tuple[Cells, Column]]) -> WithPredictions:
    labels, keys = dataset.classes.tolist(), class_keys(dataset.classes)
    values, notes = {}, []
    for cells, column in pairs:
        if dataset.positive is not None and _holds_scores(column, keys):
            values[cells.name] = scores = column.values.astype(float)
            positive = f'"{labels[dataset.positive]}"'
            meaning = f"the probability of {positive}"
            if scores.min() < 0 or scores.max() > 1:
                meaning = f"a decision score, which predicts {positive} where it is above 0"
            notes.append(f'"{cells.name}" is read as {meaning}.')
        else:
            values[cells.name] = _positions(dataset, cells, column, labels, keys)
    if added := labels[len(dataset.classes) :]:
        notes.append(f"Only the predictions have the classes {', '.join(map(str, added))}.")
        classes, moved = np.unique(np.array(labels), return_inverse=True)
        values = {name: moved[positions] for name, positions in values.items()}
        dataset = replace(dataset, classes=classes, y=moved[dataset.y])
    return replace(dataset, notes=(*dataset.notes, *notes)), values


def _holds_scores(column: Column, keys: dict[str, int]) -> bool:
    """Whether a prediction of two classes is a probability or a decision score, and no label."""
    if column.kind != "number":
        return False
    values = np.unique(column.values)
    if is_whole(values):
        return len(values) > FEW_VALUES
    return not all(label_key(value) in keys for value in values[:3])


def _positions(
    dataset: Dataset, cells: Cells, column: Column, labels: list[Any], keys: dict[str, int]
) -> np.ndarray:
    """A column's positions in `labels`, which grows by those that the truth lacks."""
    used, codes = np.unique(column.values, return_inverse=True)
    is_number = column.kind == "number"
    own = list(map(as_text, used.tolist())) if is_number else column.levels.take(used).to_pylist()
    found = [match_label(label, keys) for label in own]
    unknown = np.array([position is None for position in found])
    fix = "Correct it, leave the column out, or set dataset.task=regression."
    if all(position is None or position >= len(dataset.classes) for position in found):
        problem = f'is not a class of "{dataset.target}", and the column shares no label with it'
        raise cells.error(np.ones(len(codes), bool), problem, fix)
    if unknown.any() and len(dataset.classes) == 2:
        problem = f'is a third label, where "{dataset.target}" has two classes'
        raise cells.error(unknown[codes], problem, fix)
    if unknown.any() and is_number and not is_whole(used[unknown]):
        raise cells.error((unknown & (used % 1 != 0))[codes], "is a fraction, not a class", fix)
    for at in np.flatnonzero(unknown):
        found[at] = keys.setdefault(label_key(own[at]), len(labels))
        if found[at] == len(labels):
            labels.append(int(used[at]) if is_number else own[at])
    return np.array(found, dtype=np.int64)[codes]
