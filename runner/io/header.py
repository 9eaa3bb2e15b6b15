"""Find the row that names the columns, below any title."""

import re
from collections import Counter
from dataclasses import dataclass

from runner.errors import InputError
from runner.io.numbers import MISSING, is_number
from runner.io.options import ReadOptions
from runner.io.text import simplify

HEAD_ROWS = 300
JUDGED_ROWS = 20  # below the header, to see which columns hold numbers
UNNAMED = "unnamed"
NO_HEADER = ("none", "false", "no", "0")
RULE = re.compile(r"[\s:+|]*[-=]{3}[-=\s:+|]*")

Row = list[str]


@dataclass(frozen=True)
class Header:
    names: list[str]  # one for each cell of a row; blank if the file gives none
    skip: int  # rows above the data
    aligned: bool
    notes: tuple[str, ...] = ()


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells, among rows that have several."""
    widths = Counter(len(row) for row in rows if _filled(row) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def row_naming(rows: list[Row], target: str | None) -> int | None:
    """The fullest row that has the target's name and about the table's width."""
    if target is None or is_number(target):
        return None
    width, wanted = usual_width(rows), simplify(target)
    found = [
        position
        for position, row in enumerate(rows)
        if len(row) >= width - 1 and 1 < _filled(row) <= 2 * width and wanted in map(simplify, row)
    ]
    return max(found, key=lambda position: _filled(rows[position]), default=None)


def find_header(
    name: str, rows: list[Row], options: ReadOptions, *, aligned: bool = False
) -> Header:
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise InputError(f"dataset.path: {name} is empty.")
    setting = None if options.header is None else simplify(options.header)
    if setting in NO_HEADER:
        start = _first_full_row(rows, aligned)
        names = [f"column{position + 1}" for position in range(usual_width(rows[start:]))]
        return Header(names, start, aligned, _title_note(rows, start))
    named = row_naming(rows, options.target)
    if setting is None or (options.second_file and named is not None):
        at = _first_full_row(rows, aligned) if named is None else named
    elif setting.isdecimal() and 0 < int(setting) <= len(rows):
        at = int(setting) - 1
    else:
        raise InputError(
            f'dataset.header: "{options.header}" is not valid. '
            f'Give the row of the column names (1 to {len(rows)}), or "none".'
        )
    below = [row for row in rows[at + 1 :] if any(row)][:JUDGED_ROWS]
    if not below:
        raise InputError(f"dataset.path: {name} has too few rows: none below row {at + 1}.")
    if setting is None and named is None and _looks_like_data(rows[at], below, options.target):
        raise InputError(
            f"dataset.header: {name} seems to have no header, as row {at + 1} holds numbers. Set "
            f"dataset.header=none (the names are then column1, column2, …) or "
            f"dataset.header={at + 1}."
        )
    names = _align(rows[at], below, aligned)
    notes, skip = _title_note(rows, at), at + 1
    if names[1:] == rows[at]:
        notes += ("The header is one name short, so the first column is taken for an index.",)
    if RULE.fullmatch("".join(rows[skip])):
        skip += 1
    elif _is_units(rows[skip], below[1:]):
        skip += 1
        notes += (f"Row {skip} holds units, not numbers, and was skipped.",)
    return Header(names, skip, aligned, notes)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _title_note(rows: list[Row], start: int) -> tuple[str, ...]:
    titled = any(map(any, rows[:start]))
    return (f"The table starts at row {start + 1}; the text above was skipped.",) if titled else ()


def _first_full_row(rows: list[Row], aligned: bool) -> int:
    used = [(position, row) for position, row in enumerate(rows) if any(row)]
    width = usual_width(rows)
    counts = sorted(_filled(row) for _, row in used if len(row) == width) or [1]
    usual = counts[len(counts) // 2]
    for index, (position, row) in enumerate(used):
        after = [row for _, row in used[index + 1 : index + 4]]
        if _filled(row) <= usual / 2 or (aligned and any(len(row) != width for row in after)):
            continue
        # Export details and group names are followed by a fuller row of names.
        if not any(_filled(row) < _filled(other) and _all_words(other) for other in after):
            return position
    return used[0][0]


def _all_words(row: Row) -> bool:
    return not any(map(is_number, row))


def _above_numbers(row: Row, below: list[Row]) -> Row:
    """The filled cells of a row that stand over columns of numbers."""
    return [
        cell
        for cell, *column in zip(row, *(r for r in below if len(r) >= len(row)), strict=False)
        if simplify(cell) not in MISSING and sum(map(is_number, column)) > len(column) / 2
    ]


def _looks_like_data(row: Row, below: list[Row], target: str | None) -> bool:
    cells = _above_numbers(row, below)
    if not cells or not all(map(is_number, cells)):
        return False
    # Years, or 0, 1, 2, make good names when the target is one of them.
    counting = all(map(str.isdecimal, cells)) and cells == sorted(set(cells), key=int)
    return not (counting and str(target) in row)


def _is_units(row: Row, below: list[Row]) -> bool:
    words = _above_numbers(row, below)
    # One word alone could as well be a slip in the first row of data.
    plainly = len(words) == _filled(row) or any(word[0] in "([%$€£°" for word in words)
    return _all_words(row) and len(words) >= (1 if plainly else 2)


def _align(names: Row, below: list[Row], aligned: bool) -> Row:
    """The names, each above its own column."""
    width = usual_width(below)
    if aligned and len(names) == width + 1 and names[0].endswith((":", "#", "%")):
        names = names[1:]  # a label for the line, such as "Data:"
    last_is_used = any(row[-1] for row in below if len(row) == width)
    first_cells = {row[0] for row in below}
    if len(names) == width - 1 and last_is_used and len(first_cells) == len(below):
        names = ["", *names]  # R and pandas give the index no name
    elif len(names) < width and not last_is_used:
        names = names + [""] * (width - len(names))
    if names and re.fullmatch(r"# \S+", names[0]):
        names = [names[0][2:], *names[1:]]  # as NumPy writes a header
    return [re.sub(r"\s*[\r\n]\s*", " ", name) for name in names]
