"""How the training table's columns were typed, so that other rows can be read the same way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runner.data.categories import after_levels, read_labels
from runner.data.column import Column, Kind
from runner.data.dates import CLOCK, calendar_parts, read_dates
from runner.data.inference import read_as, read_numbers
from runner.data.transforms import NO_TRANSFORM, Transform, take_log
from runner.errors import InputError
from runner.io.numbers import is_missing
from runner.io.options import ReadOptions
from runner.io.table import Cells, Notation, Table
from runner.io.text import strip


@dataclass(frozen=True, eq=False)
class ColumnType:
    name: str
    kind: Kind
    notation: Notation
    markers: tuple[str, ...] = ()
    unit: str = ""
    levels: Any = None  # of a category, as Arrow text; "" stands for a blank
    verbatim: bool = False
    by_value: bool = False
    null_level: int | None = None  # the level, such as NA, that pandas reads as a missing value
    transform: Transform = NO_TRANSFORM
    parts: tuple[str, ...] = ()  # of a date: those of month, weekday and hour that are features

    def read(self, cells: Cells) -> Column:
        """Other cells as this type. A category's levels are the known ones, then any unseen."""
        own = cells.notation
        notation = replace(
            self.notation, usual_decimal=own.usual_decimal or self.notation.usual_decimal
        )
        cells = replace(cells, notation=notation, markers=self.markers, verbatim=self.verbatim)
        if self.kind != "category":
            return read_as(cells, self._parse)
        column = self._read_levels(cells)
        by_value = self.by_value or not (cells.is_text or self.verbatim)
        levels, codes = after_levels(self.levels, column, exact=self.verbatim, by_value=by_value)
        return replace(column, values=codes, levels=levels)

    def encode(self, cells: Cells, column: Column) -> list[np.ndarray]:
        """The matrix columns that a column of this type gives."""
        values = take_log(cells, column.values) if self.transform.log else column.values
        calendar = calendar_parts(column.values) if self.parts else {}
        return [values, *(calendar[part] for part in self.parts)]

    def _parse(self, cells: Cells) -> Column:
        # Dates and times of day are text or datetimes; numbers are text or numbers.
        is_numeric = not cells.is_text and cells.values.dtype.kind != "M"
        if self.kind == "date" or (self.unit == CLOCK and not is_numeric):
            column = read_dates(cells)
        else:
            column = read_numbers(cells, self.unit) if cells.is_text or is_numeric else None
        if column is not None and column.kind == self.kind:
            return column
        filled = ~(is_missing(strip(cells.values)) if cells.is_text else np.isnan(cells.values))
        if filled.any():
            what = "time of day" if self.unit == CLOCK else self.kind
            raise cells.error(filled, f"is not a {what}, unlike the training rows", "Correct it.")
        return Column(self.kind, np.full(len(filled), np.nan))

    def _read_levels(self, cells: Cells) -> Column:
        if self.by_value:
            with suppress(InputError):  # a word among the codes is one more unseen level
                return as_levels(cells, read_as(cells, replace(self, kind="number")._parse))
        return read_as(cells, read_labels)


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    """What a dataset knows of the table that it came from."""

    names: tuple[str, ...]  # all of its columns, in order
    columns: tuple[ColumnType, ...] = ()  # those that give features; none for a numeric array
    kept: tuple[int, ...] | None = None  # the columns of X that reach `raw`, unless all do
    target: str | None = None  # if it is one of `names`
    identifiers: tuple[str, ...] = ()  # the columns that say which row is which
    named: bool = True  # false for an array, whose columns go by position
    options: ReadOptions | None = None  # if it was a file

    @property
    def kept_names(self) -> list[str]:
        return list(self.names) if self.kept is None else [self.names[at] for at in self.kept]

    def __repr__(self) -> str:
        """Short, since a final model prints it."""
        return f"<{len(self.names):,} columns>"


def column_type(cells: Cells, column: Column, transform: Transform = NO_TRANSFORM) -> ColumnType:
    notation = replace(
        cells.notation,
        usual_decimal=column.decimal or cells.notation.usual_decimal,
        date_order=cells.notation.date_order or column.date_order,
    )
    known = (cells.markers, column.unit, column.levels, cells.verbatim, column.by_value)
    return ColumnType(cells.name, column.kind, notation, *known, transform=transform)


def as_levels(cells: Cells, numbers: Column) -> Column:
    """A column of numbers as a category."""
    labels = read_labels(Cells(cells.name, numbers.values, cells.lines))
    return replace(
        numbers, kind="category", values=labels.values, levels=labels.levels, by_value=True
    )


def find_columns(table: Table, names: Sequence[str]) -> list[Cells]:
    """Those columns of another table. The error names all that it lacks."""
    lacking = [name for name in names if not table.named(name)]
    if lacking and table.omits_zeros:
        lines = table.columns[0].lines
        zeros = [Cells(name, np.zeros(len(lines)), lines) for name in lacking]
        table = replace(table, columns=table.columns + zeros)
    elif lacking:
        shown = ", ".join(f'"{name}"' for name in lacking[:8]) + (", …" * (len(lacking) > 8))
        raise InputError(
            f"{table.name} lacks the column{'s' * (len(lacking) > 1)} {shown} of the training "
            f"table. {table.advice}Add what is lacking, or train without it."
        )
    return [table.find(table.name, name) for name in names]


def find_positions(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """As `find_columns`, among the names of a Python caller's X."""
    header = Table.of_names("X", names)
    return header.positions(find_columns(header, wanted))
