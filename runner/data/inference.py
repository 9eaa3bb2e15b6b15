"""Infer whether a column holds numbers, dates or a category."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from runner.data.categories import read_labels
from runner.data.column import EXACT_INTEGERS, Column
from runner.data.dates import read_dates
from runner.data.markers import blank_numbers, blank_text
from runner.errors import InputError
from runner.io.numbers import parse_numbers
from runner.io.table import Cells
from runner.io.text import matches


def read_column(cells: Cells) -> Column:
    """Numbers, dates or a category, whichever the cells hold."""
    return read_as(cells, _infer)


def read_as(cells: Cells, parse: Callable[[Cells], Column]) -> Column:
    """What `parse` makes of the cells, with their markers blanked."""
    n_marked = 0
    if cells.markers and cells.is_text:
        cells, n_marked = blank_text(cells, cells.markers)
    elif cells.markers:
        values, n_marked = blank_numbers(cells.values, cells.markers)
        cells = replace(cells, values=values)
    column = parse(cells)
    if column.kind == "number" and cells.is_text:
        values, more = blank_numbers(column.values, cells.markers)
        column, n_marked = replace(column, values=values), n_marked + more
    if column.kind == "number" and (infinite := np.isinf(column.values)).any():
        fix = "Correct it, or set dataset.missing=[inf,-inf] to skip it."
        raise cells.error(infinite, "is infinite", fix)
    return replace(column, n_marked=n_marked) if n_marked else column


def read_codes(cells: Cells) -> Column:
    """A column whose values only tell rows apart, so that no spelling is an error."""
    try:
        column = read_column(cells)
    except InputError:
        return read_as(cells, read_labels)
    # Long ids that differ would round to the same float.
    rounded = column.values.dtype.kind == "f" and (np.abs(column.values) >= EXACT_INTEGERS).any()
    return read_as(cells, read_labels) if rounded else column


def read_numbers(cells: Cells, unit: str | None = None) -> Column | None:
    if (found := parse_numbers(cells, unit)) is None:
        return None
    return Column("number", found.values, note=found.note, unit=found.unit, decimal=found.mark)


def _infer(cells: Cells) -> Column:
    if cells.categorical or cells.nested or (cells.verbatim and cells.is_text):
        return read_labels(cells)
    readers = (read_numbers, read_dates) if cells.is_text else (read_dates, read_numbers)
    if column := readers[0](cells) or readers[1](cells):
        return column
    column = read_labels(cells)
    if matches(column.levels, r"^[-+]?[\d.,]*\d$").any():
        return replace(column, note="numbers stand among text, and all are read as labels")
    return column
