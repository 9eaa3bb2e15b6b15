"""Delimited and aligned text, as columns of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from runner.data.header import HEAD_ROWS, JUDGED_ROWS, find_header, row_naming, usual_width
from runner.data.layout import make_style, make_table
from runner.data.numerals import is_number
from runner.data.settings import DatasetConfig, choose
from runner.data.splitting import WIDE_GAPS, from_rows, read_text, read_tidy, split
from runner.data.table import Table
from runner.data.unpack import Bytes
from runner.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
ASCII_SAMPLE = 1 << 16  # the rest of an ASCII file says nothing more
HEAD_CHARACTERS = 1 << 17
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}
CONTROL_CHARACTERS = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


def read_delimited(name: str, data: Bytes, config: DatasetConfig) -> Table:
    encoding = _encoding(data)

    def lines() -> Iterator[str]:
        stream = io.TextIOWrapper(pa.BufferReader(data), encoding, errors="replace", newline="")
        return (line.lstrip("\ufeff") for line in stream)

    head, is_all = _head(lines()) if encoding else ([], True)
    text = "".join(head)
    if not encoding or len(CONTROL_CHARACTERS.findall(text)) > len(text) / 50:
        raise InputError(
            f"dataset.path: {name} is a binary file, or in an unknown encoding. "
            "Save it as UTF-8 text, Excel or Parquet."
        )
    try:
        separator = _separator(head, config)
        rows = list(split(head, separator))
        header = find_header(name, rows, config, aligned=separator.startswith(" "))
        # The head may end inside a quoted cell.
        whole_rows = rows if is_all else rows[:-1]
        body = from_rows(name, islice(enumerate(whole_rows, 1), header.skip, None), header)
        style = make_style(config, body.columns, any_locale=separator in ";\t")
        # Arrow takes a quote that follows a space for part of the cell.
        if header.aligned or f'{separator} "' in text:
            rest = islice(enumerate(split(lines(), separator), 1), header.skip, None)
            body = from_rows(name, rest, header)
        elif not is_all:
            source = (data, encoding, separator, header)
            body = read_tidy(*source, body.columns, style) or read_text(name, *source)
    except (csv.Error, pa.ArrowInvalid, UnicodeError) as error:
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
    return make_table(name, header, columns, numbers, style)


def _head(lines: Iterator[str]) -> tuple[list[str], bool]:
    """The first lines, fewer if they are long, and whether there are no more."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEAD_ROWS or (size > HEAD_CHARACTERS and len(head) > JUDGED_ROWS):
            return head, False
    return head, True


def _encoding(data: Bytes) -> str | None:
    from charset_normalizer import from_bytes

    is_ascii = np.frombuffer(data, np.uint8).max(initial=0) < 128
    telling = data[: ASCII_SAMPLE if is_ascii else None]
    # Of those that fit, the first: the library's own ranking can prefer cp1252 to valid UTF-8.
    matches = from_bytes(telling, cp_isolation=ENCODINGS, threshold=100)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    return next((encoding for encoding in ENCODINGS if encoding in fitting), None)


def _separator(head: list[str], config: DatasetConfig) -> str:
    """The one that sets the target's name apart, and then gives most rows the same width."""
    if given := config.separator:
        return given if len(given) == 1 else choose("dataset.separator", given, SEPARATORS)

    def merit(separator: str) -> tuple[bool, float]:
        try:
            rows = list(split(head, separator))
        except csv.Error:
            return False, 0
        width = usual_width(rows)
        regular = [row for row in rows if len(row) == width > 1]
        if separator.startswith(" "):  # spaces also occur inside the cells of delimited text
            count = sum(0.5 if any(map(_holds_separator, row)) else 1 for row in regular)
        else:
            count = len(regular)
        return bool(regular) and row_naming(rows, config.target) is not None, count

    return max([*SEPARATORS.values(), WIDE_GAPS], key=merit)


def _holds_separator(cell: str) -> bool:
    return bool(re.search("[,;|]", cell)) and not is_number(cell)
