"""A file of new rows to predict."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.data.dates import to_datetimes
from runner.data.schema import ColumnType, Schema, find_columns
from runner.data.settings import prefix_errors
from runner.io.files import read_file
from runner.io.header import NO_HEADER
from runner.io.options import DEFAULT_MAX_BYTES, ReadOptions
from runner.io.table import Cells, Table
from runner.io.text import as_text, simplify


@dataclass(frozen=True, eq=False)
class NewRows:
    table: pd.DataFrame  # for the dataset's reader
    identifiers: pd.DataFrame  # the columns that say which row is which, as the file has them
    notes: tuple[str, ...]


def read_new_rows(
    dataset: Dataset, path: str | Path, *, max_bytes: int = DEFAULT_MAX_BYTES
) -> NewRows:
    """The rows of a file, with or without a target, typed as the dataset's own were."""
    schema = dataset.schema
    assert schema is not None
    names = [spec.name for spec in schema.columns]
    options = schema.options or ReadOptions(second_file=True)
    with prefix_errors("predict"):
        table = read_file(path, replace(options, target=names[0], max_bytes=max_bytes))
        table = _with_training_names(table, schema, options)
        columns, notes = {}, list(table.notes)
        for spec, cells in zip(schema.columns, find_columns(table, names), strict=True):
            columns[spec.name], note = _typed(spec, cells)
            notes += [note] if note else []
    found = [cells for name in schema.identifiers for cells in table.named(name)[:1]]
    index = pd.RangeIndex(len(table.columns[0].lines))
    identifiers = pd.DataFrame({cells.name: _as_written(cells) for cells in found}, index=index)
    return NewRows(pd.DataFrame(columns), identifiers, tuple(notes))


def _with_training_names(table: Table, schema: Schema, options: ReadOptions) -> Table:
    """Without a header, the columns after an absent target have moved up by one."""
    others = [name for name in schema.names if name != schema.target]
    has_header = options.header is None or simplify(options.header) not in NO_HEADER
    if has_header or len(table.columns) != len(others):
        return table
    pairs = zip(table.columns, others, strict=True)
    return replace(table, columns=[replace(cells, name=name) for cells, name in pairs])


def _typed(spec: ColumnType, cells: Cells) -> tuple[Any, str | None]:
    """A column's values, and a note of unseen levels. Here errors can name the file's rows."""
    column = spec.read(cells)
    if spec.kind != "category":
        spec.encode(cells, column)  # a value with no logarithm is an error
        return to_datetimes(column.values) if spec.kind == "date" else column.values, None
    levels = np.array(column.levels.to_pylist(), dtype=object)
    note = None
    if (unseen := column.values >= len(spec.levels)).any():
        example = levels[column.values[unseen][0]]
        note = (
            f'In "{spec.name}", {unseen.sum():,} of the new rows have a level that the training '
            f'rows lack, such as "{example}".'
        )
    return levels[column.values], note


def _as_written(cells: Cells) -> list[str]:
    return cells.values.to_pylist() if cells.is_text else list(map(as_text, cells.values))
