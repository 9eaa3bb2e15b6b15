"""A table as its source holds it, before its columns are typed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from runner.errors import InputError, suggest
from runner.io.text import distinct, simplify

QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Notation:
    """How a table writes its numbers and dates."""

    decimal: str | None = None  # the mark that the user set
    usual_decimal: str | None = None  # the mark that the table's unambiguous numbers agree on
    any_locale: bool = False  # between semicolons or tabs, 1.234 may well be over a thousand
    date_order: str | None = None


@dataclass(frozen=True, eq=False)
class Cells:
    """One column: Arrow text without nulls, or a NumPy array of numbers or datetimes."""

    name: str
    values: Any
    lines: np.ndarray  # the number that the user sees beside each row
    notation: Notation = Notation()
    markers: tuple[str, ...] = ()  # from dataset.missing
    in_memory: bool = False  # from Python, where the keys that describe a file do not exist
    categorical: bool = False  # declared so by its dtype
    nested: bool = False  # holds lists or records
    verbatim: bool = False  # labels that the caller's estimators must see exactly as they are

    @property
    def is_text(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @cached_property
    def distinct(self) -> tuple[Any, np.ndarray]:
        """The different words of a text column, and each cell's position among them."""
        return distinct(self.values)

    def take(self, rows: np.ndarray) -> "Cells":
        """The cells at the ascending positions `rows`."""
        if len(rows) == len(self.lines):
            return self
        return replace(self, values=self.values.take(rows), lines=self.lines[rows])

    def error(self, where: np.ndarray, problem: str, fix: str) -> InputError:
        """An error that quotes the first cell at which `where` is true."""
        position = int(np.argmax(where))
        value = " ".join(str(self.values[position]).split())[:QUOTED_CHARACTERS]
        if self.in_memory and ("dataset.decimal" in fix or "dataset.date_order" in fix):
            fix = "Convert the column, or leave it out."
        place = f'Column "{self.name}", row {self.lines[position]}'
        return InputError(f'{place}: "{value}" {problem}. {fix}')


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: list[Cells]
    notes: tuple[str, ...] = ()
    target: str | None = None  # the target, where the source says which column it is
    omits_zeros: bool = False  # a sparse format, in which an absent column is all zeros
    advice: str = ""  # what else to check when a column is not found

    @classmethod
    def of_names(cls, name: str, names: Iterable[str]) -> "Table":
        """A table without rows, for looking up columns."""
        nothing = np.empty(0)
        return cls(name, [Cells(each, nothing, nothing) for each in names])

    def positions(self, columns: Iterable[Cells]) -> list[int]:
        position = {cells: at for at, cells in enumerate(self.columns)}
        return [position[cells] for cells in columns]

    @cached_property
    def _by_name(self) -> dict[str, list[Cells]]:
        index: dict[str, list[Cells]] = {}
        for cells in self.columns:
            index.setdefault(simplify(cells.name), []).append(cells)
        return index

    def named(self, name: object) -> list[Cells]:
        """The columns of that name, or else those that differ from it in case or spaces."""
        alike = self._by_name.get(simplify(name), [])
        return [cells for cells in alike if cells.name == str(name)] or alike

    def find_all(self, key: str, name: object) -> list[Cells]:
        """As `named`, for a name that the setting `key` gave: there must be one."""
        if not (found := self.named(name)):
            hint = suggest(name, (cells.name for cells in self.columns))
            raise InputError(f'{key}: {self.name} has no column "{name}". {self.advice}{hint}')
        return found

    def find(self, key: str, name: object) -> Cells:
        found = self.find_all(key, name)
        if len(found) > 1:
            raise self.repeated(found[0].name)
        return found[0]

    def repeated(self, name: str) -> InputError:
        return InputError(
            f'{self.name}: the column name "{name}" is repeated. Give each column its own name.'
        )
