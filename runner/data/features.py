"""Choose the feature columns, and turn each into columns of the matrix."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from runner.data.columns import read_codes, read_column
from runner.data.dataset import Feature
from runner.data.dates import calendar_parts
from runner.data.labels import in_order, read_labels
from runner.data.settings import DatasetConfig
from runner.data.table import Cells, Column, Table
from runner.data.transforms import Transform, take_log
from runner.data.unusable import (
    COUNTER,
    IDENTIFIER,
    named_like_id,
    repeating_codes,
    why_constant,
    why_identifying,
)
from runner.errors import InputError

BLANK_LEVEL = "(blank)"
BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Selection:
    used: list[tuple[Cells, Column]] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)


def candidates(
    table: Table, config: DatasetConfig, target: str, structure: set[str | None]
) -> tuple[list[Cells], dict[str, str]]:
    """The columns that the settings allow, and why the others are left out."""
    dropped = [cells for name in config.drop or () for cells in table.matching("drop", name)]
    left_out = {cells.name: "in dataset.drop" for cells in dropped if cells.name != target}
    if config.features is None:
        chosen = [cells for cells in table.columns if cells.name not in {target, *structure}]
    else:
        chosen = list(dict.fromkeys(table.find("features", name) for name in config.features))
        names = {cells.name for cells in chosen}
        if target in names:
            raise InputError(f'dataset.features: "{target}" is the target. Take it off the list.')
        for cells in table.columns:
            if cells.name not in names and cells.name not in {target, *structure}:
                left_out.setdefault(cells.name, "not in dataset.features")
    chosen = [cells for cells in chosen if cells.name not in left_out]
    for name, count in Counter(cells.name for cells in chosen).items():
        if count > 1:
            raise table.repeated(name)
    return chosen, left_out


def select(
    chosen: list[Cells], rows: np.ndarray, transforms: dict[str, Transform], *, prune: bool
) -> Selection:
    """Type the columns, and with `prune` leave out the unusable ones."""
    selection = Selection()
    for whole in chosen:
        cells, transform = whole.take(rows), transforms.get(whole.name)
        judged = prune and transform is None
        if transform and transform.one_hot:
            column = _as_category(cells)
        else:
            column = (read_codes if judged and named_like_id(cells.name) else read_column)(cells)
        reason = judged and (why_constant(column) or why_identifying(cells.name, column, rows))
        if not reason or (reason == COUNTER and len(chosen) == 1):
            selection.used.append((cells, column))
            continue
        selection.left_out[cells.name] = reason
        if reason == IDENTIFIER and (codes := repeating_codes(column)) is not None:
            selection.identifiers[cells.name] = codes
    return selection


def encode(cells: Cells, column: Column, transform: Transform) -> dict[Feature, np.ndarray]:
    """The matrix columns that one typed column gives."""
    name = cells.name
    if (transform.log and column.kind != "number") or (transform.scaling and column.levels):
        raise InputError(
            f'dataset.columns: "{name}" is a {column.kind}, so it cannot take '
            f"{'log' if transform.log else transform.scaling}."
        )
    if column.kind == "category":
        named = pa.array([level or BLANK_LEVEL for level in column.levels.to_pylist()])
        levels, codes = in_order(Column("category", column.values, named))
        return {Feature(name, "category", tuple(levels)): codes}
    parts = {name: (take_log(cells, column) if transform.log else column).values}
    if column.kind == "date":
        for part, values in calendar_parts(column.values).items():
            if not why_constant(Column("number", values)):
                parts[f"{name} ({part})"] = values
    return {
        Feature(part, column.kind, scaling=transform.scaling, column=name): values
        for part, values in parts.items()
    }


def to_matrix(columns: list[np.ndarray]) -> np.ndarray:
    """The columns side by side, filled in blocks of rows that stay in the cache."""
    matrix = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(matrix), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        matrix[block] = np.array([values[block] for values in columns]).T
    return matrix


def _as_category(cells: Cells) -> Column:
    """Numbers go by their value, so that 1 and 1.0 are one level."""
    column = read_codes(cells)
    if column.kind == "number":
        return read_labels(Cells(cells.name, column.values, cells.lines))
    return column if column.kind == "category" else read_labels(cells)
