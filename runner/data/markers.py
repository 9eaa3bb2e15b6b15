"""`dataset.missing`: the user's own markers of a missing value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.io.numbers import EXPONENT, INFINITY
from runner.io.table import Cells, Table
from runner.io.text import strip

NUMERIC = re.compile(rf"[+-]?\d+([.,]\d+)?{EXPONENT}|{INFINITY}")


def with_markers(table: Table, missing: Any) -> Table:
    """The table with each column's markers. A list is for all columns, and a dict by column."""
    if missing is None:
        return table
    given = dict.fromkeys(table.columns, missing)
    if isinstance(missing, Mapping):
        given = {table.find("dataset.missing", name): each for name, each in missing.items()}
    columns = [replace(cells, markers=listed(given.get(cells))) for cells in table.columns]
    return replace(table, columns=columns)


def blank_text(cells: Cells, markers: Iterable[str]) -> tuple[Cells, int]:
    """The cells with these words blanked, in any letter case, and how many there were."""
    words = [marker.lower() for marker in markers if marker]
    if not words or not cells.is_text:
        return cells, 0
    marked = pc.is_in(pc.utf8_lower(strip(cells.values)), pa.array(words))
    return replace(cells, values=pc.if_else(marked, "", cells.values)), pc.sum(marked).as_py() or 0


def blank_numbers(values: np.ndarray, markers: Iterable[str]) -> tuple[np.ndarray, int]:
    """As `blank_text`, by value: the marker -200 matches -200.0."""
    numbers = [float(each.replace(",", ".")) for each in markers if NUMERIC.fullmatch(each)]
    if not numbers or values.dtype.kind not in "fiu":
        return values, 0
    marked = np.isin(values, np.array(numbers, values.dtype if values.dtype.kind == "f" else float))
    return np.where(marked, np.nan, values), int(marked.sum())


def marker_notes(counts: Mapping[str, int]) -> tuple[str, ...]:
    """How many cells were blanked in each column that has markers."""
    found = ", ".join(f'{count:,} in "{name}"' for name, count in counts.items() if count)
    return (f"Cells that dataset.missing blanked: {found or 'none'}.",) if counts else ()


def listed(given: Any) -> tuple[str, ...]:
    markers = [given] if isinstance(given, str) or not np.iterable(given) else given
    return tuple(str(marker).strip() for marker in markers if marker is not None)
