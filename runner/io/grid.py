"""From a grid of cells to a table: without empty rows and columns, totals or footnotes."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.errors import InputError
from runner.io.header import UNNAMED, Header
from runner.io.numbers import is_number, parse_numbers, usual_decimal
from runner.io.options import ReadOptions, choose
from runner.io.table import Cells, Notation, Table
from runner.io.text import as_text, matches, simplify, to_mask

DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}
DATE_ORDERS = {
    **{"day": "day", "month": "month", "year": "year"},
    **{"dmy": "day", "mdy": "month", "ymd": "year"},
}
SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|average|mean)"
    r"( ?[:(].*| general| général)?"
)
SUBTOTALS = ["Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "Sub Total"]
FOOTER_ROWS = 20


def make_notation(
    options: ReadOptions, columns: list[Any], *, any_locale: bool = False
) -> Notation:
    return Notation(
        decimal=options.decimal and choose("dataset.decimal", options.decimal, DECIMALS),
        usual_decimal=usual_decimal(columns),
        any_locale=any_locale,
        date_order=options.date_order
        and choose("dataset.date_order", options.date_order, DATE_ORDERS),
    )


def make_table(
    name: str, header: Header, columns: list[Any], lines: np.ndarray, notation: Notation
) -> Table:
    named: list[Cells] = []
    for position, (label, values) in enumerate(zip(header.names, columns, strict=True), 1):
        if label or not _blank(values).all():
            label = label or (f"column{position}" if named else UNNAMED)
            named.append(Cells(label, values, lines, notation))
    empty = np.arange(len(lines))
    for cells in named:
        empty = empty[_blank(cells.take(empty).values)] if len(empty) else empty
    notes = list(header.notes)
    if notation.usual_decimal == "," and not notation.decimal:
        notes.append("Numbers have decimal commas.")
    if len(breaks := _subtotals_and_headers(named)):
        shown = ", ".join(map(str, lines[breaks[:5]])) + (", …" if len(breaks) > 5 else "")
        notes.append(f"Subtotals and repeated headers were skipped: row {shown}.")
    rows = np.delete(np.arange(len(lines)), np.concatenate([empty, breaks]))
    for _ in range(min(FOOTER_ROWS, len(rows) - 1)):
        if not (kind := _footer_kind(named, rows)):
            break
        notes.append(f"Row {lines[rows[-1]]} is {kind} and was skipped.")
        rows = rows[:-1]
    if not len(rows):
        raise InputError(f"dataset.path: {name} has too few rows: none below the header.")
    if rows[-1] == len(rows) - 1:  # a slice shares its memory
        end = len(rows)
        named = [replace(cells, values=cells.values[:end], lines=lines[:end]) for cells in named]
    return Table(name, [cells.take(rows) for cells in named], tuple(notes))


def _blank(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return np.isnan(values)
    return to_mask(pc.or_(pc.equal(values, ""), pc.utf8_is_space(values)))


def _subtotals_and_headers(columns: list[Cells]) -> np.ndarray:
    """The rows that hold a subtotal, or the header again, as files that were joined do."""
    if len(columns) < 2 or not columns[0].is_text:
        return np.empty(0, int)
    first, second = columns[:2]
    found = pc.is_in(first.values, pa.array(SUBTOTALS))
    if second.is_text:
        names = pc.and_(pc.equal(first.values, first.name), pc.equal(second.values, second.name))
        found = pc.or_(found, names)
    return np.flatnonzero(to_mask(found))


def _footer_kind(columns: list[Cells], rows: np.ndarray) -> str | None:
    """What the last row is, if it is not data."""
    last = [(cells, simplify(as_text(cells.values[int(rows[-1])]))) for cells in columns]
    filled = [(cells, text) for cells, text in last if text]
    if not filled:
        return "empty"
    cells, first = filled[0]
    alone = len(filled) == 1 < len(columns) and cells is columns[0]
    if alone and not is_number(first) and _is_new(cells, rows):
        return "a footnote"
    if any(SUMMARY.fullmatch(text) and _is_new(cells, rows) for cells, text in filled[:2]):
        return "a totals row"
    numeric = [cells for cells, text in filled if is_number(text)]
    sums = (_ends_in_its_sum(cells, rows) for cells in numeric)
    is_total = any(sums) if "total" in first.split() else len(numeric) > 1 and all(sums)
    return "a totals row" if is_total else None


def _is_new(cells: Cells, rows: np.ndarray) -> bool:
    """Whether only the last row has its text; if others have it too, it is a category."""
    return (
        cells.is_text and pc.sum(pc.equal(cells.values, cells.values[int(rows[-1])])).as_py() == 1
    )


def _ends_in_its_sum(cells: Cells, rows: np.ndarray) -> bool:
    cells = cells.take(rows)
    if cells.is_text:  # a spreadsheet's sum skips words
        cells = cells.take(np.flatnonzero(matches(cells.values, r"\d")))
    try:
        numbers = parse_numbers(cells)
    except InputError:
        return False
    if numbers is None:
        return False
    above, last = numbers.values[:-1], numbers.values[-1]
    return bool(np.count_nonzero(above) > 2 and np.isclose(np.nansum(above), last, rtol=1e-4))
