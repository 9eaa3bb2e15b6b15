"""The target column: its task, classes and positive class."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from runner.data.columns import EXACT_INTEGERS, is_whole, read_codes, read_column
from runner.data.dataset import Task
from runner.data.labels import in_order
from runner.data.settings import choose
from runner.data.table import Cells, Column, Style, fold, spell
from runner.errors import InputError, suggest

TASKS: dict[str, Task] = {"regression": "regression", "classification": "classification"}
FEW_VALUES = 20
NO_LABEL = ("?", "nan", "#n/a", "<na>")  # unlike NA or None, never the name of a class
YES = frozenset({"1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "positive", "pos", "+"})
NO = frozenset({"0", "false", "f", "no", "n", "nein", "non", "negative", "neg", "-"})


@dataclass(frozen=True, eq=False)
class Target:
    task: Task
    y: np.ndarray
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    positive: int | None = None


def parse_task(task: str | None, style: Style) -> Task | None:
    return None if task is None else choose(style.key("task"), task, TASKS)


def read_outcome(cells: Cells, task: Task | None) -> Column:
    """A column of true or predicted values."""
    style = replace(cells.style, missing=cells.style.missing + NO_LABEL)
    cells = replace(cells, style=style if cells.is_text else cells.style)
    column = (read_codes if task == "classification" and cells.is_text else read_column)(cells)
    if cells.categorical:
        with suppress(InputError):
            plain = read_column(replace(cells, categorical=False))
            column = plain if plain.kind == "number" else column
    if column.kind == "date" or (column.kind == "category" and task == "regression"):
        wrong = ~column.blank
        if column.kind == "category":
            digits = pc.match_substring_regex(column.levels, r"^[-+]?[\d.,]+$")
            wrong &= ~np.asarray(digits)[column.values]
        problem = "is a date" if column.kind == "date" else "is not a number, as regression needs"
        raise cells.fault(wrong, problem, "Check the target and the task.")
    return column


def infer_task(cells: Cells, column: Column, hint: Task | None) -> Task:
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


def either_task(cells: Cells, n_values: int) -> InputError:
    key = cells.style.key("task")
    return InputError(
        f'{key}: "{cells.name}" holds {n_values} different whole numbers, which could be classes '
        f"or amounts. Set {key}=classification or {key}=regression."
    )


def make_target(cells: Cells, column: Column, task: Task, positive: object) -> Target:
    """The target, from a column with no blanks."""
    key = cells.style.key("target")
    if (column.values == column.values[0]).all():
        raise InputError(
            f'{key}: "{cells.name}" has only one class or value, "{spell(cells.values[0])}". '
            "At least two are needed."
        )
    if task == "regression":
        if positive is not None:
            raise InputError(f"{cells.style.key('positive')}: regression has no positive class.")
        return Target(task, column.values)
    classes, y = _classes(column, cells)
    if len(classes) > max(FEW_VALUES, 0.9 * len(y)):
        raise InputError(
            f'{key}: "{cells.name}" has {len(classes):,} different values in {len(y):,} rows, '
            "too many to be classes. Check the target and the task."
        )
    return Target(task, y, classes, positive_class(classes, positive, cells.style))


def label_key(label: object) -> str:
    """The same text for Yes and yes, and for 1 and 1.0."""
    with suppress(ValueError):
        if abs(number := float(str(label))) < EXACT_INTEGERS:
            return spell(number + 0.0)
    return fold(label)


def match_label(label: object, keys: dict[str, int]) -> int | None:
    """A label's position among classes; failing all else, True, yes and 1 are alike."""
    key = label_key(label)
    if key in keys:
        return keys[key]
    alike = [keys[other] for words in (YES, NO) if key in words for other in words & keys.keys()]
    return alike[0] if len(alike) == 1 and len(keys) == 2 else None


def class_keys(classes: np.ndarray) -> dict[str, int]:
    return {label_key(label): position for position, label in enumerate(classes.tolist())}


def positive_class(classes: np.ndarray, positive: object, style: Style) -> int | None:
    key, labels = style.key("positive"), classes.tolist()
    if positive is not None:
        if len(labels) != 2:
            raise InputError(f"{key}: only two classes can have one, and there are {len(labels)}.")
        exact = labels.index(positive) if positive in labels else None
        if (
            found := match_label(positive, class_keys(classes)) if exact is None else exact
        ) is None:
            raise InputError(f'{key}: there is no class "{positive}". {suggest(positive, labels)}')
        return found
    if len(labels) != 2:
        return None
    if classes.dtype.kind != "U":
        return 1
    return max((0, 1), key=lambda i: (label_key(labels[i]) in YES, fold(labels[i])))


def _classes(column: Column, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    if column.kind == "category":
        levels, codes = in_order(column)
        labels = np.array(levels)
        if sorted(map(fold, levels)) == ["false", "true"] and not cells.verbatim:
            labels = np.array([fold(level) == "true" for level in levels])
    else:
        labels, codes = np.unique(column.values, return_inverse=True)
        # scikit-learn refuses fractions as labels.
        labels = labels.astype(np.int64) if is_whole(labels) else labels.astype(str)
    classes, order = np.unique(labels, return_inverse=True)
    return classes, order[codes].astype(np.int64)
