"""Workbooks and Parquet files, whose cells come with types."""

import io
import re
import warnings
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from runner.data.frames import frame_table
from runner.data.header import HEAD_ROWS, find_header
from runner.data.layout import make_style, make_table
from runner.data.settings import DatasetConfig
from runner.data.table import Table, fold, spell, text_array
from runner.data.unpack import ZIP, Bytes, check_size
from runner.errors import InputError, one_line, suggest

CELL_BYTES = 32  # calamine holds every cell of a sheet's extent, filled or not
EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(name: str, data: bytes, config: DatasetConfig, max_bytes: int) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(ZIP):
            check_size(name, _largest_extent(data) * CELL_BYTES, max_bytes)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        wanted = names if config.sheet is None else [_sheet_named(name, names, config.sheet)]
        # Newer versions warn of a default for merged cells, by an argument that older ones lack.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = {title: book.get_sheet_by_index(names.index(title)) for title in wanted}
        filled = [title for title, sheet in sheets.items() if sheet.height]
        title = filled[0] if len(filled) == 1 else _sheet_with_target(name, sheets, config.target)
        rows = sheets[title].to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"dataset.path: {name} is not a workbook that can be read ({one_line(error)})."
        ) from error
    header = find_header(name, [list(map(spell, row)) for row in rows[:HEAD_ROWS]], config)
    body = rows[header.skip :]
    columns = [_values([row[at] for row in body]) for at in range(len(header.names))]
    lines = np.arange(header.skip, len(rows)) + 1
    table = make_table(name, header, columns, lines, make_style(config, columns))
    notes = (f'Read the sheet "{title}".',) if len(names) > 1 else ()
    return replace(table, notes=notes + table.notes)


def read_parquet(name: str, data: Bytes, config: DatasetConfig, max_bytes: int) -> Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        facts = file.metadata
        stored = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        check_size(name, max(stored, facts.num_rows * facts.num_columns * 8), max_bytes)
        # Repeated text is stored once, so only reading shows its full size.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=4096, use_threads=False):
            batches.append(batch)
            size += batch.nbytes
            check_size(name, size * facts.num_rows / (4096 * len(batches)), max_bytes)
        frame = pa.Table.from_batches(batches, file.schema_arrow).to_pandas(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"dataset.path: {name} is not a Parquet file that can be read ({one_line(error)})."
        ) from error
    if frame.empty:
        raise InputError(f"dataset.path: {name} is empty.")
    index = [label for label in frame.index.names if label and label not in frame.columns]
    return frame_table(name, frame.reset_index(index) if index else frame, config)


def _largest_extent(data: bytes) -> int:
    cells = [0]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                if found := EXTENT.search(stream.read(4096)):
                    letters = enumerate(reversed(found[1]))
                    cells.append(int(found[2]) * sum((c - 64) * 26**at for at, c in letters))
    return max(cells)


def _sheet_named(name: str, titles: list[str], sheet: str) -> str:
    """By its title, or else by its position from 1."""
    known = {str(position): title for position, title in enumerate(titles, 1)}
    known |= {fold(title): title for title in titles}
    if fold(sheet) not in known:
        raise InputError(f'dataset.sheet: {name} has no sheet "{sheet}". {suggest(sheet, titles)}')
    return known[fold(sheet)]


def _sheet_with_target(name: str, sheets: dict[str, Any], target: str | None) -> str:
    filled = {title: sheet for title, sheet in sheets.items() if sheet.height}
    if not filled:
        raise InputError(f"dataset.path: {name} is empty in {', '.join(sheets)}.")
    found = [
        title
        for title, sheet in filled.items()
        if any(fold(target) in map(fold, map(spell, row)) for row in sheet.to_python(nrows=50))
    ]
    if len(found) != 1:
        raise InputError(
            f'dataset.sheet: {len(found)} sheets of {name} have a column "{target}". '
            f"Check dataset.target, or set dataset.sheet to one of {', '.join(found or filled)}."
        )
    return found[0]


def _values(cells: list[Any]) -> Any:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    return text_array(list(map(spell, cells)))
