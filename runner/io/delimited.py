"""Delimited and aligned text, as columns of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from runner.errors import InputError
from runner.io.compression import Bytes
from runner.io.csv_body import WIDE_GAPS, from_rows, read_text, read_typed, split_lines
from runner.io.grid import make_notation, make_table
from runner.io.header import HEAD_ROWS, JUDGED_ROWS, find_header, row_naming, usual_width
from runner.io.numbers import is_number
from runner.io.options import ReadOptions, choose
from runner.io.table import Table

HEAD_CHARACTERS = 1 << 17
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}


def read_delimited(name: str, data: Bytes, encoding: str, options: ReadOptions) -> Table:
    def lines() -> Iterator[str]:
        stream = io.TextIOWrapper(pa.BufferReader(data), encoding, newline="")
        return (line.lstrip("\ufeff") for line in stream)

    head, is_all = _head(lines())
    try:
        separator = _separator(head, options)
        rows = list(split_lines(head, separator))
        header = find_header(name, rows, options, aligned=separator.startswith(" "))
        # The head may end inside a quoted cell.
        whole_rows = rows if is_all else rows[:-1]
        body = from_rows(name, islice(enumerate(whole_rows, 1), header.skip, None), header)
        notation = make_notation(options, body.columns, any_locale=separator in ";\t")
        # Arrow takes a quote that follows a space for part of the cell.
        if header.aligned or f'{separator} "' in "".join(head):
            rest = islice(enumerate(split_lines(lines(), separator), 1), header.skip, None)
            body = from_rows(name, rest, header)
        elif not is_all:
            source = (data, encoding, separator, header)
            typed = None if options.second_file else read_typed(*source, body.columns, notation)
            body = typed or read_text(name, *source)
    except (csv.Error, pa.ArrowInvalid) as error:
        if "invalid UTF8" in str(error):
            raise UnicodeError(error) from error
        raise InputError(
            f"dataset.path: {name} cannot be split into cells ({str(error)[:80]}). "
            "Look for a quote that is never closed, or set dataset.separator."
        ) from error
    columns, numbers, short = body
    if len(numbers) and str(columns[-1][-1]).endswith("\n") and b'"' not in data[-8:]:
        raise InputError(f"{name}, row {numbers[-1]}: a quote is never closed. Check the quotes.")
    if short:
        note = (
            f"Rows with too few cells ({len(short)}, from row {short[0]}) were filled with blanks."
        )
        header = replace(header, notes=(*header.notes, note))
    return make_table(name, header, columns, numbers, notation)


def _head(lines: Iterator[str]) -> tuple[list[str], bool]:
    """The first lines, fewer if they are long, and whether there are no more."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEAD_ROWS or (size > HEAD_CHARACTERS and len(head) > JUDGED_ROWS):
            return head, False
    return head, True


def _separator(head: list[str], options: ReadOptions) -> str:
    """The one that sets the target's name apart, and then gives most rows the same width."""
    candidates = [*SEPARATORS.values(), WIDE_GAPS]
    if given := options.separator:
        given = given if len(given) == 1 else choose("dataset.separator", given, SEPARATORS)
        candidates = [given, *candidates] if options.second_file else [given]

    def merit(separator: str) -> tuple[bool, float]:
        try:
            rows = list(split_lines(head, separator))
        except csv.Error:
            return False, 0
        width = usual_width(rows)
        regular = [row for row in rows if len(row) == width > 1]
        if separator.startswith(" "):  # spaces also occur inside the cells of delimited text
            count = sum(0.5 if any(map(_holds_separator, row)) else 1 for row in regular)
        else:
            count = len(regular)
        return bool(regular) and row_naming(rows, options.target) is not None, count

    return max(candidates, key=merit)


def _holds_separator(cell: str) -> bool:
    return bool(re.search("[,;|]", cell)) and not is_number(cell)
