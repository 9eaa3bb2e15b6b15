"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from runner.errors import InputError, one_line, suggest
from runner.io.compression import ZIP
from runner.io.grid import make_notation, make_table
from runner.io.header import HEAD_ROWS, find_header
from runner.io.options import ReadOptions
from runner.io.table import Table
from runner.io.text import as_text, simplify, text_array

CELL_BYTES = 32  # calamine holds every cell of a sheet's extent, filled or not
EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column)


def read_workbook(name: str, data: bytes, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(ZIP):
            options.check_size(name, _largest_extent(data) * CELL_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = wanted = book.sheet_names
        if options.sheet is not None and not (options.second_file and len(titles) == 1):
            wanted = [_sheet_named(name, titles, options.sheet)]
        ods = _ods_content(data)
        sheets = {each: book.get_sheet_by_name(each, load_merged_cells=not ods) for each in wanted}
        filled = [title for title, sheet in sheets.items() if sheet.height]
        title = filled[0] if len(filled) == 1 else _sheet_with_target(name, sheets, options.target)
        rows = sheets[title].to_python(skip_empty_area=False)
        merged = list(_ods_ranges(ods, title)) if ods else sheets[title].merged_cell_ranges
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(
            f"dataset.path: {name} is not a workbook that can be read ({one_line(error)})."
        ) from error
    merged = [area for area in merged if _holds_data(rows, area)]
    # A name above several columns names none of them, so the header is only filled downwards.
    for (top, left), (bottom, _) in merged:
        _fill(rows, ((top, left), (bottom, left)))
    header = find_header(name, [list(map(as_text, row)) for row in rows[:HEAD_ROWS]], options)
    merged = [area for area in merged if area[0][0] >= header.skip]
    for area in merged:
        _fill(rows, area)
    body = rows[header.skip :]
    columns = [_values([row[at] for row in body]) for at in range(len(header.names))]
    lines = np.arange(header.skip, len(rows)) + 1
    table = make_table(name, header, columns, lines, make_notation(options, columns))
    notes = [f'Read the sheet "{title}".'] if len(titles) > 1 else []
    if merged:
        notes.append(f"Merged cells ({len(merged):,}) give their value to every cell they cover.")
    return replace(table, notes=(*notes, *table.notes))


def _holds_data(rows: list[list[Any]], area: Range) -> bool:
    """Whether a merged range has a value, and is not a title or remark across an empty row."""
    (top, left), (_, right) = area
    if top >= len(rows) or left >= len(rows[top]) or rows[top][left] == "":
        return False
    return left == right or sum(cell != "" for cell in rows[top]) > 1


def _fill(rows: list[list[Any]], area: Range) -> None:
    (top, left), (bottom, right) = area
    for row in rows[top : bottom + 1]:
        row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _ods_content(data: bytes) -> bytes | None:
    if not data.startswith(ZIP):
        return None
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read("content.xml") if "content.xml" in archive.namelist() else None


def _ods_ranges(content: bytes, title: str) -> Iterator[Range]:
    """The merged ranges of an OpenDocument sheet, which calamine does not list."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{ODS}number-{what}", 1))

    if b"-spanned" not in content:
        return
    sheets = ElementTree.fromstring(content).iter(f"{ODS}table")
    top = 0
    for row in next(s for s in sheets if s.get(f"{ODS}name") == title).iter(f"{ODS}table-row"):
        left = 0
        for cell in row:
            height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if height * width > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += count(cell, "columns-repeated")
        top += count(row, "rows-repeated")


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
    known |= {simplify(title): title for title in titles}
    if simplify(sheet) not in known:
        raise InputError(f'dataset.sheet: {name} has no sheet "{sheet}". {suggest(sheet, titles)}')
    return known[simplify(sheet)]


def _sheet_with_target(name: str, sheets: dict[str, Any], target: str | None) -> str:
    filled = {title: sheet for title, sheet in sheets.items() if sheet.height}
    if not filled:
        raise InputError(f"dataset.path: {name} is empty in {', '.join(sheets)}.")
    found = [
        title
        for title, sheet in filled.items()
        if any(
            simplify(target) in map(simplify, map(as_text, row))
            for row in sheet.to_python(nrows=50)
        )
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
    return text_array(list(map(as_text, cells)))
