"""The target column: its task and classes, and the rows that have a value."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from runner.data.column import Column, in_order, is_whole
from runner.data.dataset import Dataset, Task
from runner.data.inference import read_codes, read_column
from runner.data.markers import blank_text
from runner.data.positive import positive_class
from runner.data.schema import column_type
from runner.data.settings import DatasetConfig, prefix_errors
from runner.errors import InputError
from runner.io.options import choose
from runner.io.table import Cells
from runner.io.text import as_text, matches, simplify

TASKS: dict[str, Task] = {"regression": "regression", "classification": "classification"}
FEW_VALUES = 20
FEWEST_ROWS = 4
NO_LABEL = ("?", "nan", "#n/a", "<na>")  # unlike NA or None, never the name of a class


def parse_task(task: str | None) -> Task | None:
    return None if task is None else choose("dataset.task", task, TASKS)


def read_outcome(cells: Cells, task: Task | None) -> Column:
    """A column of true or predicted values."""
    if cells.nested:
        raise InputError(f'dataset.target: "{cells.name}" holds lists. Give one value a row.')
    cells = _without_non_labels(cells)
    column = (read_codes if task == "classification" and cells.is_text else read_column)(cells)
    if cells.categorical:
        with suppress(InputError):
            plain = read_column(replace(cells, categorical=False))
            column = plain if plain.kind == "number" else column
    if column.kind == "date" or (column.kind == "category" and task == "regression"):
        wrong = ~column.blank
        if column.kind == "category":
            wrong &= ~matches(column.levels, r"^[-+]?[\d.,]+$")[column.values]
        problem = "is a date" if column.kind == "date" else "is not a number, as regression needs"
        raise cells.error(wrong, problem, "Check the target and the task.")
    return column


def from_target(
    name: str,
    cells: Cells,
    test: Cells | None,
    config: DatasetConfig,
    hint: Task | None,
    *,
    hint_is_firm: bool = False,
    absent: np.ndarray | None = None,
) -> tuple[Dataset, Column]:
    """A dataset of the rows that have a target and are not `absent`, and the typed target."""
    task = parse_task(config.task)
    column = read_outcome(cells, task)
    blank = column.blank
    rows = np.flatnonzero(~(blank if absent is None else blank | absent))
    fewest = FEWEST_ROWS if absent is None else 2
    if len(rows) < fewest:
        raise InputError(
            f'{name} has too few rows: {len(rows)} with a value of "{cells.name}", '
            f"and at least {fewest} are needed."
        )
    dropped = {"no target": int(blank.sum()), "no prediction": int((~blank).sum()) - len(rows)}
    if len(rows) < len(blank):
        cells = cells.take(rows)
        column = replace(read_outcome(cells, task), n_marked=column.n_marked)
    if task is None and hint_is_firm and column.kind == "number":
        task = hint if hint == "regression" or is_whole(column.values) else None
    task = task or _infer_task(cells, column, hint)
    y, classes, positive = _encode(cells, column, task, config.positive)
    is_test, notes = None, []
    if test is not None:
        with prefix_errors("dataset.test_path"):
            column, test_rows = _with_test_rows(cells, column, test, task)
        dropped["no target, among the test rows"] = len(test.lines) - len(test_rows)
        is_test, rows = np.arange(len(column.values)) >= len(rows), np.r_[rows, test_rows]
        if task == "regression":
            y = column.values.astype(float)
        else:
            classes, y = _classes(cells, column)
            if len(unseen := np.setdiff1d(y, y[~is_test])):
                positive = positive_class(classes, y, config.positive)
                shown = ", ".join(f'"{label}"' for label in classes[unseen[:5]])
                notes.append(f"No model can predict classes that only test rows have: {shown}.")
    if classes.dtype.kind == "U" and not cells.in_memory:
        notes += [
            f'"{label}" counts as a class. If it means no value, list it in dataset.missing.'
            for label in classes
            if simplify(label) in ("na", "n/a", "null", "-")
        ]
    dataset = Dataset(
        name=name,
        target=cells.name,
        task=task,
        y=y,
        matrix=np.empty((len(rows), 0)),
        features=(),
        rows=rows,
        classes=classes,
        positive=positive,
        is_test=is_test,
        dropped_rows={why: count for why, count in dropped.items() if count},
        notes=tuple(notes),
    )
    return dataset, column


def either_task(cells: Cells, n_values: int) -> InputError:
    return InputError(
        f'dataset.task: "{cells.name}" holds {n_values} different whole numbers, which could be '
        "classes or amounts. Set dataset.task=classification or dataset.task=regression."
    )


def _without_non_labels(cells: Cells) -> Cells:
    return cells if cells.verbatim else blank_text(cells, NO_LABEL)[0]


def _infer_task(cells: Cells, column: Column, hint: Task | None) -> Task:
    if column.kind == "category" or (cells.categorical and hint is None):
        return "classification"
    if len(np.unique(column.values[: 10 * FEW_VALUES])) > FEW_VALUES:
        return "regression"
    n_values = len(np.unique(column.values))
    if n_values <= 2:
        return "classification"
    if n_values > FEW_VALUES or not is_whole(column.values):
        return "regression"
    if hint is None and n_values <= len(column.values) / 2:
        raise either_task(cells, n_values)
    return hint or "regression"


def _encode(
    cells: Cells, column: Column, task: Task, positive: object
) -> tuple[np.ndarray, np.ndarray, int | None]:
    """y, the classes and the positive class, from a column with no blanks."""
    if (column.values == column.values[0]).all():
        raise InputError(
            f'dataset.target: "{cells.name}" has only one class or value, '
            f'"{as_text(cells.values[0])}". At least two are needed.'
        )
    if task == "regression":
        if positive is not None:
            raise InputError("dataset.positive: regression has no positive class.")
        return column.values.astype(float, copy=False), np.empty(0), None
    classes, y = _classes(cells, column)
    if len(classes) > max(FEW_VALUES, 0.9 * len(y)):
        raise InputError(
            f'dataset.target: "{cells.name}" has {len(classes):,} different values in '
            f"{len(y):,} rows, too many to be classes. Check the target and the task."
        )
    return y, classes, positive_class(classes, y, positive)


def _with_test_rows(
    cells: Cells, column: Column, test: Cells, task: Task
) -> tuple[Column, np.ndarray]:
    """The training column followed by the test rows that have a target, and those rows."""
    target_type = column_type(cells, column)
    test = _without_non_labels(replace(test, verbatim=cells.verbatim))
    whole = target_type.read(test)
    if not len(rows := np.flatnonzero(~whole.blank)):
        raise InputError(f'no test row has a value of "{cells.name}", so none can be scored.')
    test = test.take(rows)
    more = target_type.read(test)
    if task == "classification":
        unseen = ~np.isin(more.values, column.values)
        fractions = column.kind == "number" and is_whole(column.values) > is_whole(more.values)
        if unseen.all() or fractions:
            raise test.error(unseen, "is not a class of the training rows", "Spell them alike.")
    values, n_marked = np.r_[column.values, more.values], column.n_marked + whole.n_marked
    return replace(column, values=values, levels=more.levels, n_marked=n_marked), rows


def _classes(cells: Cells, column: Column) -> tuple[np.ndarray, np.ndarray]:
    if column.kind == "category":
        levels, codes = in_order(column.levels, column.values)
        labels = np.array(levels)
        if sorted(map(simplify, levels)) == ["false", "true"] and not cells.verbatim:
            labels = np.array([simplify(level) == "true" for level in levels])
    else:
        labels, codes = np.unique(column.values, return_inverse=True)
        if labels.dtype.kind == "f":  # scikit-learn refuses fractions as labels
            labels = labels.astype(np.int64) if is_whole(labels) else labels.astype(str)
    classes, order = np.unique(labels, return_inverse=True)
    return classes, order[codes].astype(np.int64)
