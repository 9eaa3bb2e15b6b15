"""What the left-out columns say of which row is which."""

from dataclasses import replace

import numpy as np

from runner.data.column import Column
from runner.data.dataset import Dataset
from runner.data.inference import read_codes
from runner.data.roles import joined
from runner.data.unusable import COUNTER, FREE_TEXT, IDENTIFIER, named_like_id, why_identifying
from runner.io.table import Cells, Table


def with_identifiers(
    dataset: Dataset, table: Table, test: Table | None, typed: dict[str, Column]
) -> tuple[Dataset, list[str]]:
    """Add `identifiers` and `row_names`, and list the columns that name or count the rows.

    `typed` has the left-out columns that were read already.
    """
    rows, test_rows = dataset.source_rows()
    names, codes = [], {}
    for whole in table.columns:
        if whole.name not in dataset.left_out or not _may_identify(whole, typed):
            continue
        cells, why = whole.take(rows), dataset.left_out[whole.name]
        if (column := typed.get(cells.name)) is None:
            why = why_identifying(cells.name, column := read_codes(cells), rows) or why
        if why in (IDENTIFIER, COUNTER):
            names.append(cells.name)
        if why == FREE_TEXT or (why == IDENTIFIER and not _is_serial(column)):
            if test and (others := test.named(cells.name)):
                column = read_codes(joined(cells, others[0].take(test_rows)))
            codes[cells.name] = _codes(column, dataset.n_rows, blanks_differ=why == IDENTIFIER)
    repeating = {
        name: each
        for name, each in codes.items()
        if dataset.left_out[name] == IDENTIFIER and _repeats(each)
    }
    return replace(dataset, identifiers=repeating, row_names=_combined(list(codes.values()))), names


def _may_identify(cells: Cells, typed: dict[str, Column]) -> bool:
    return not cells.nested and (cells.name in typed or cells.is_text or named_like_id(cells.name))


def _is_serial(column: Column) -> bool:
    """An id that goes up by one is a row counter that starts elsewhere."""
    return column.kind == "number" and bool((np.diff(column.values) == 1).all())


def _repeats(codes: np.ndarray) -> bool:
    return bool(codes.max() + 1 < len(codes))


def _codes(column: Column, n_rows: int, *, blanks_differ: bool) -> np.ndarray:
    """Codes from 0 for a column's values. Test rows that lack the column each get their own."""
    codes = column.values
    if column.kind != "category":
        codes = np.unique(codes, return_inverse=True)[1]
    alone = np.ones(n_rows, bool)
    alone[: len(codes)] = column.blank if blanks_differ else False
    if not alone.any():
        return codes.astype(np.int64)
    codes = np.where(alone, n_rows + np.arange(n_rows), np.resize(codes, n_rows))
    return np.unique(codes, return_inverse=True)[1]


def _combined(columns: list[np.ndarray]) -> np.ndarray | None:
    """Codes that differ wherever those of any of the columns do."""
    if not columns:
        return None
    combined, *others = sorted(columns, key=lambda codes: -codes.max())
    for codes in others:
        if _repeats(combined):
            combined = np.unique(combined * len(combined) + codes, return_inverse=True)[1]
    return combined
