"""Type one column."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from runner.data.dates import read_dates
from runner.data.labels import in_order, read_labels
from runner.data.numbers import read_numbers
from runner.data.table import Cells, Column
from runner.errors import InputError

EXACT_INTEGERS = 2**53


def read_column(cells: Cells) -> Column:
    """Numbers, dates or a category, whichever the cells hold."""
    if cells.categorical or (cells.verbatim and cells.is_text):
        return read_labels(cells)
    if cells.is_text:
        column = read_numbers(cells) or read_dates(cells)
    else:
        column = read_dates(cells) or read_numbers(cells)
    if column is None:
        column = read_labels(cells)
        if pc.any(pc.match_substring_regex(column.levels, r"^[-+]?[\d.,]*\d$")).as_py():
            return replace(column, note="numbers stand among text, and all are read as labels")
    elif column.kind == "number" and (infinite := np.isinf(column.values)).any():
        raise cells.fault(
            infinite, "is infinite", "Correct it, or set dataset.missing=[inf,-inf] to skip it."
        )
    return column


def read_codes(cells: Cells) -> Column:
    """A column whose values only tell rows apart, so that no spelling is an error."""
    try:
        column = read_column(cells)
    except InputError:
        return read_labels(cells)
    # Long ids that differ would round to the same float.
    return read_labels(cells) if (np.abs(column.values) >= EXACT_INTEGERS).any() else column


def ranks(column: Column) -> np.ndarray:
    """Each row's position among the sorted values."""
    if column.kind == "category":
        return in_order(column)[1]
    return np.unique(column.values, return_inverse=True)[1]


def is_whole(values: np.ndarray) -> bool:
    """Whether no number has a fraction."""
    return not any((np.abs(part - np.rint(part)) > 0).any() for part in (values[:64], values))
