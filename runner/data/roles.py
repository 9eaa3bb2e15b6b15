"""The columns that are not features: target, group, time, weight and fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.column import Column, in_order, is_whole, ranks
from runner.data.dataset import Dataset
from runner.data.dates import CLOCK, to_datetimes
from runner.data.inference import read_codes, read_column
from runner.data.schema import column_type, find_columns
from runner.data.settings import DatasetConfig, prefix_errors
from runner.errors import InputError, suggest
from runner.io.table import Cells, Table
from runner.io.text import as_text, simplify, text_array

NEVER_TESTED = ("-1", "train", "training")


@dataclass(frozen=True)
class Roles:
    target: Cells
    group: Cells | None = None
    time: Cells | None = None
    time_of_day: Cells | None = None  # where `time` holds only the date
    weight: Cells | None = None
    fold: Cells | None = None

    def given(self) -> dict[str, Cells]:
        return {role: cells for role, cells in vars(self).items() if cells is not None}

    def names(self) -> dict[str, str]:
        return {role: cells.name for role, cells in self.given().items()}

    def take(self, rows: np.ndarray) -> "Roles":
        return Roles(**{role: cells.take(rows) for role, cells in self.given().items()})

    def found_in(self, table: Table) -> "Roles":
        """The columns of the same names in another table."""
        given = self.given()
        found = find_columns(table, [cells.name for cells in given.values()])
        return Roles(**dict(zip(given, found, strict=True)))


def find_roles(table: Table, config: DatasetConfig) -> Roles:
    target = table.target if config.target is None else config.target
    if target is None:
        hint = suggest("", (cells.name for cells in table.columns))
        raise InputError(f"dataset.target: name the column of {table.name} to predict. {hint}")
    names = {"target": target, "group": config.group, "weight": config.weight, "fold": config.fold}
    found = {r: table.find(f"dataset.{r}", name) for r, name in names.items() if name is not None}
    times = {role: table.find("dataset.time", n) for role, n in time_columns(config.time).items()}
    return Roles(**found, **times)


def time_columns(time: Any) -> dict[str, Any]:
    """The one or two names of `dataset.time`, by role."""
    names = [] if time is None else list(time) if isinstance(time, list | tuple) else [time]
    if len(names) > 2:
        raise InputError(
            f"dataset.time: {len(names)} columns are named. Give one, or a date and a time of day."
        )
    return dict(zip(("time", "time_of_day"), names, strict=False))


def with_structure(dataset: Dataset, roles: Roles, test: Roles | None) -> Dataset:
    """Add the groups, times, weights and folds of the training rows and then the test rows."""
    n_test = 0 if test is None else len(test.target.lines)
    if roles.group:
        _check_filled(roles.group, column := _read_group(roles.group), "group")
        if test and test.group:
            with prefix_errors("dataset.test_path"):
                _check_filled(test.group, _read_group(test.group), "group")
            column = _read_group(joined(roles.group, test.group))
        groups = ranks(column)
        alone = groups.max() + 1 + np.arange(dataset.n_rows - len(groups))
        dataset = replace(dataset, groups=np.r_[groups, alone], group_name=roles.group.name)
    if roles.time:
        dataset = _with_time(dataset, roles, test)
    if roles.weight:
        weights, notes = _read_weights(roles.weight), dataset.notes
        if test and test.weight:
            with prefix_errors("dataset.test_path"):
                weights = np.r_[weights, _read_weights(test.weight, like=roles.weight)]
        elif test:
            weights = np.r_[weights, np.ones(n_test)]
            notes += ("The test rows have no weights, so they count equally.",)
        dataset = replace(dataset, weights=weights, weight_name=roles.weight.name, notes=notes)
    if roles.fold:
        if test:
            raise InputError("dataset.fold: dataset.test_path gives the test rows too. Set one.")
        dataset = _with_fold(dataset, roles.fold)
    return dataset


def joined(first: Cells, second: Cells) -> Cells:
    """Two columns of codes, one below the other."""
    parts = [first.values, second.values]
    if first.is_text or second.is_text or parts[0].dtype != parts[1].dtype:
        texts = [text_array(map(as_text, p)) if isinstance(p, np.ndarray) else p for p in parts]
        values = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    else:
        values = np.concatenate(parts)
    return replace(first, values=values, lines=np.r_[first.lines, second.lines])


def _read_group(cells: Cells) -> Column:
    return read_codes(replace(cells, categorical=False))  # numbers keep their own order


def _check_filled(cells: Cells, column: Column, role: str) -> None:
    if (blank := column.blank).any():
        raise InputError(
            f'dataset.{role}: "{cells.name}" has no value in row {cells.lines[np.argmax(blank)]}. '
            f"Every row needs a {role}: fill it in, or remove the row."
        )


def _read_like(cells: Cells, like: Cells | None) -> Column:
    """A training column; or a test column, with the type of the training column `like`."""
    if like is None:
        return read_column(replace(cells, categorical=False))
    return column_type(like, _read_like(like, None)).read(cells)


def _with_time(dataset: Dataset, roles: Roles, test: Roles | None) -> Dataset:
    times = _read_times(roles, None)
    if test and not test.time:
        raise InputError(
            "dataset.time: the test rows have no times. Name a column that both tables have, or "
            "give a time for each training row and then each test row."
        )
    if test:
        with prefix_errors("dataset.test_path"):
            times = np.concatenate([times, _read_times(test, roles)])
    name = " + ".join(cells.name for cells in (roles.time, roles.time_of_day) if cells)
    order = np.unique(times, return_inverse=True)[1]
    return replace(dataset, time=order, times=times, time_name=name)


def _read_times(roles: Roles, like: Roles | None) -> np.ndarray:
    cells, clock = roles.time, roles.time_of_day
    assert cells is not None
    column = _read_like(cells, like.time if like else None)
    _check_filled(cells, column, "time")
    if column.kind == "category":
        raise InputError(
            f'dataset.time: "{cells.name}" holds text such as "{cells.values[0]}", which has no '
            "order in time. Use a column of numbers, or of dates such as 2024-01-31."
        )
    if clock is None:
        return to_datetimes(column.values) if column.kind == "date" else column.values.astype(float)
    if column.kind != "date":
        raise InputError(
            f'dataset.time: "{cells.name}" holds no dates. Name the date first, and then the time '
            "of day."
        )
    return to_datetimes(np.floor(column.values) + _read_hours(clock) / 24)


def _read_hours(cells: Cells) -> np.ndarray:
    """A time of day, written as 18:30, 18.30.00 or a number of hours."""
    if cells.is_text:
        dotted = r"^\s*(\d\d?)\.(\d\d)\.(\d\d)\s*$"
        cells = replace(cells, values=pc.replace_substring_regex(cells.values, dotted, r"\1:\2:\3"))
    column = read_column(replace(cells, categorical=False))
    _check_filled(cells, column, "time")
    if column.kind == "date":  # as pandas and Excel store a time of day
        return column.values % 1 * 24
    wrong = (column.kind == "category") | (column.values < 0) | (column.values > 24)
    if column.unit != CLOCK and wrong.any():
        with prefix_errors("dataset.time"):
            raise cells.error(wrong, "is not a time of day", "Write it as 18:30, or in hours.")
    return column.values


def _read_weights(cells: Cells, like: Cells | None = None) -> np.ndarray:
    with prefix_errors("dataset.weight"):
        column = _read_like(cells, like)
        if column.kind != "number":
            raise cells.error(~column.blank, "is not a number", "Name a column of numbers.")
        _check_filled(cells, column, "weight")
        if (negative := column.values < 0).any():
            raise cells.error(negative, "is negative", "A weight must be 0 or more.")
        if not column.values.any():
            raise InputError(f'"{cells.name}" is 0 in every row. Some weights must be above 0.')
    return column.values.astype(float)


def _with_fold(dataset: Dataset, cells: Cells) -> Dataset:
    column = _read_group(replace(cells, markers=()))  # -1 is no missing value here
    _check_filled(cells, column, "fold")
    if column.kind == "category":
        labels, codes = in_order(column.levels, column.values)
    else:
        if column.kind == "number" and not is_whole(column.values):
            with prefix_errors("dataset.fold"):
                raise cells.error(column.values % 1 != 0, "is a fraction", "Number the folds.")
        values, codes = np.unique(column.values, return_inverse=True)
        labels = list(map(as_text, values))
    if len(labels) < 2:
        raise InputError(
            f'dataset.fold: "{cells.name}" is "{labels[0]}" in every row, which leaves nothing to '
            "train on or nothing to test. Give two folds or more, or -1 for rows never tested."
        )
    tested = np.array([simplify(label) not in NEVER_TESTED for label in labels])
    notes = tuple(
        f'Rows whose "{cells.name}" is "{label}" are never tested.'
        for label in np.array(labels)[~tested]
    )
    fold = np.where(tested, np.cumsum(tested) - 1, -1)[codes]
    return replace(dataset, fold=fold, fold_name=cells.name, notes=dataset.notes + notes)
