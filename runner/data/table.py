"""A table as its source holds it, before its columns are typed."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from runner.errors import InputError, suggest

QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Style:
    """How the cells of a table are spelled."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None  # the mark that the user set
    usual_decimal: str | None = None  # the mark that the table's unambiguous numbers agree on
    any_locale: bool = False  # between semicolons or tabs, 1.234 may well be over a thousand
    date_order: str | None = None
    in_memory: bool = False  # the Python API, where there are no dataset.* keys to point to

    def key(self, setting: str) -> str:
        return setting if self.in_memory else f"dataset.{setting}"


@dataclass(frozen=True, eq=False)
class Cells:
    """One column: Arrow text without nulls, or a NumPy array of numbers or datetimes."""

    name: str
    values: Any
    lines: np.ndarray  # the number that the user sees beside each row
    style: Style = Style()
    categorical: bool = False  # declared so by its dtype
    verbatim: bool = False  # labels that the caller's estimators must see exactly as they are

    @property
    def is_text(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def take(self, rows: np.ndarray) -> "Cells":
        """The cells at the ascending positions `rows`."""
        if len(rows) == len(self.lines):
            return self
        return replace(self, values=self.values.take(rows), lines=self.lines[rows])

    def fault(self, where: np.ndarray, problem: str, fix: str) -> InputError:
        """An error that quotes the first cell at which `where` is true."""
        position = int(np.argmax(where))
        value = " ".join(str(self.values[position]).split())[:QUOTED_CHARACTERS]
        if self.style.in_memory and "dataset." in fix:
            fix = "Convert the column, or leave it out."
        place = f'Column "{self.name}", row {self.lines[position]}'
        return InputError(f'{place}: "{value}" {problem}. {fix}')


@dataclass(frozen=True, eq=False)
class Column:
    """One typed column."""

    kind: Literal["number", "category", "date"]
    values: np.ndarray  # numbers, days since 1970, or positions in `levels`
    levels: Any = None  # Arrow text in no order; "" stands for a blank
    note: str | None = None  # how it was read, when that is not obvious

    @property
    def blank(self) -> np.ndarray:
        if self.kind != "category":
            return np.isnan(self.values)
        return self.values == self.levels.index("").as_py()


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: list[Cells]
    notes: tuple[str, ...] = ()

    def matching(self, setting: str, name: object) -> list[Cells]:
        """The columns of that name, or else those that differ from it in case or spaces."""
        found = [cells for cells in self.columns if cells.name == str(name)]
        found = found or [cells for cells in self.columns if fold(cells.name) == fold(name)]
        if not found:
            key = self.columns[0].style.key(setting)
            hint = suggest(name, (cells.name for cells in self.columns))
            raise InputError(f'{key}: {self.name} has no column "{name}". {hint}')
        return found

    def find(self, setting: str, name: object) -> Cells:
        """The one column that a setting names."""
        found = self.matching(setting, name)
        if len(found) > 1:
            raise self.repeated(found[0].name)
        return found[0]

    def repeated(self, name: str) -> InputError:
        return InputError(
            f'{self.name}: the column name "{name}" is repeated. Give each column its own name.'
        )


def fold(text: object) -> str:
    """Text without differences of letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def text_array(strings: Any) -> Any:
    return pa.chunked_array([pa.array(strings, pa.string())])


def flags(array: Any) -> np.ndarray:
    """An Arrow array of booleans as a NumPy one."""
    return np.asarray(array, dtype=bool)


def spell(value: object) -> str:
    """A value as a user would type it: 3.0 is 3, and a missing value is blank."""
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
