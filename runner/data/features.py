"""Choose the feature columns, and turn each into columns of the matrix."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from runner.data.categories import read_labels
from runner.data.column import Column
from runner.data.dataset import Feature
from runner.data.dates import calendar_parts
from runner.data.inference import read_as, read_codes, read_column
from runner.data.schema import ColumnType, as_levels, column_type
from runner.data.settings import DatasetConfig, prefix_errors
from runner.data.transforms import Transform
from runner.data.unusable import why_constant
from runner.errors import InputError
from runner.io.table import Cells, Table
from runner.io.text import matches

BLANK_LEVEL = "(blank)"
BLOCK_ROWS = 2048
OTHER_TARGET = "another target"
# The words that `pandas.read_csv` turns into missing values, and that files have as levels.
PANDAS_MISSING = r"^(NA|N/A|n/a|#N/A|#NA|<NA>|None|NULL|null|NaN|nan)$"


def candidates(
    table: Table, config: DatasetConfig, roles: dict[str, str]
) -> tuple[list[Cells], dict[str, str]]:
    """The columns that the settings allow, and why the others are left out."""
    target, reserved = roles.get("target"), set(roles.values())
    dropped = [c for name in config.drop or () for c in table.find_all("dataset.drop", name)]
    left_out = {cells.name: "in dataset.drop" for cells in dropped if cells.name != target}
    others = [cells for cells in table.columns if cells.name not in reserved]
    if config.features is None:
        targets = {c.name for name in config.other_targets or () for c in table.named(name)}
        left_out = {
            cells.name: OTHER_TARGET for cells in others if cells.name in targets
        } | left_out
        chosen = others
    else:
        chosen = list(dict.fromkeys(table.find("dataset.features", n) for n in config.features))
        names = {cells.name for cells in chosen}
        if target in names:
            raise InputError(f'dataset.features: "{target}" is the target. Take it off the list.')
        for cells in others:
            if cells.name not in names:
                left_out.setdefault(cells.name, "not in dataset.features")
    return [cells for cells in chosen if cells.name not in left_out], left_out


def check_names(table: Table, chosen: list[Cells]) -> None:
    for name, count in Counter(cells.name for cells in chosen).items():
        if count > 1:
            raise table.repeated(name)


def read_feature(cells: Cells, transform: Transform) -> Column:
    if cells.nested:
        raise InputError(
            f'Column "{cells.name}" holds lists or records, which cannot be a feature. '
            "Give each of their values its own column, or leave it out."
        )
    if not transform.one_hot:
        return read_column(cells)
    column = read_codes(cells)
    if column.kind == "number":
        return as_levels(cells, column)
    return column if column.kind == "category" else read_as(cells, read_labels)


def encode(
    cells: Cells, column: Column, transform: Transform, test: Cells | None
) -> tuple[ColumnType, list[np.ndarray], int]:
    """A column's type, its matrix columns, and the count of marked cells.

    The type is settled by the training cells. The `test` cells only add rows and unseen levels.
    """
    if (transform.log and column.kind != "number") or (transform.scaling and column.levels):
        raise InputError(
            f'dataset.columns: "{cells.name}" is a {column.kind}, so it cannot take '
            f"{'log' if transform.log else transform.scaling}."
        )
    spec = column_type(cells, column, transform)
    values, levels, n_marked = spec.encode(cells, column), column.levels, column.n_marked
    if column.kind == "date":
        parts = calendar_parts(column.values).items()
        varied = {name: part for name, part in parts if not why_constant(Column("number", part))}
        spec, values = replace(spec, parts=tuple(varied)), [*values, *varied.values()]
    if test is not None:
        with prefix_errors("dataset.test_path"):
            more = spec.read(test)
            values = [np.r_[pair] for pair in zip(values, spec.encode(test, more), strict=True)]
        levels, n_marked = more.levels, n_marked + more.n_marked
    if column.kind == "category":
        spec, values = _sorted_levels(replace(spec, levels=levels), values[0])
        if not cells.in_memory:
            spec = replace(spec, null_level=_null_level(spec.levels, values[0][: len(cells.lines)]))
    return spec, values, n_marked


def features_of(spec: ColumnType) -> list[Feature]:
    if spec.kind == "category":
        return [Feature(spec.name, "category", level_names(spec.levels.to_pylist()))]
    names = [spec.name, *(f"{spec.name} ({part})" for part in spec.parts)]
    return [Feature(name, spec.kind, (), spec.transform.scaling, spec.name) for name in names]


def level_names(levels: list[str]) -> tuple[str, ...]:
    return tuple(level or BLANK_LEVEL for level in levels)


def to_matrix(columns: list[np.ndarray]) -> np.ndarray:
    """The columns side by side, filled in blocks of rows that stay in the cache."""
    matrix = np.empty((len(columns[0]), len(columns)))
    buffer = np.empty((len(columns), min(BLOCK_ROWS, len(matrix))))
    for start in range(0, len(matrix), BLOCK_ROWS):
        block = matrix[start : start + BLOCK_ROWS]
        for line, values in zip(buffer, columns, strict=True):
            line[: len(block)] = values[start : start + BLOCK_ROWS]
        block[:] = buffer[:, : len(block)].T
    return matrix


def _sorted_levels(spec: ColumnType, codes: np.ndarray) -> tuple[ColumnType, list[np.ndarray]]:
    shown = pc.if_else(pc.equal(spec.levels, ""), BLANK_LEVEL, spec.levels)
    order = pc.sort_indices(shown).to_numpy().astype(np.int64)
    return replace(spec, levels=spec.levels.take(order)), [
        np.argsort(order).astype(np.int32)[codes]
    ]


def _null_level(levels: Any, codes: np.ndarray) -> int | None:
    """The commonest level that pandas would read as missing, unless there is a blank one."""
    alike = matches(levels, PANDAS_MISSING)
    if not alike.any() or Column("category", codes, levels).blank.any():
        return None
    counts = np.bincount(codes, minlength=len(alike)) * alike
    return int(np.argmax(counts)) if counts.any() else None
