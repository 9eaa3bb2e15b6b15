"""Delimited and aligned text, as columns of text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from runner.data.header import HEAD_ROWS, Header, Row, find_header, row_naming, usual_width
from runner.data.layout import make_table
from runner.data.numbers import is_number
from runner.data.settings import DatasetConfig, choose
from runner.data.table import Table
from runner.errors import InputError

WIDE_GAPS = "  "  # aligned columns whose cells may hold single spaces
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}
CONTROL_CHARACTERS = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
BATCH_ROWS = 20_000

Body = tuple[Any, np.ndarray]  # an Arrow table of text, and its rows' numbers


def read_delimited(name: str, data: bytes, config: DatasetConfig) -> Table:
    encoding = _encoding(data)

    def lines() -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")
        return (line.lstrip("\ufeff") for line in stream)

    head = list(islice(lines(), HEAD_ROWS)) if encoding else []
    text = "".join(head)
    if not encoding or len(CONTROL_CHARACTERS.findall(text)) > len(text) / 50:
        raise InputError(
            f"dataset.path: {name} is a binary file, not delimited text, Excel or Parquet."
        )
    try:
        separator = _separator(head, config)
        rows = list(_split(head, separator))
        header = find_header(name, rows, config, aligned=separator.startswith(" "))
        # Arrow takes a quote that follows a space for part of the cell.
        if header.aligned or f'{separator} "' in text:
            rest = islice(enumerate(_split(lines(), separator), 1), header.skip, None)
            body, numbers = _from_rows(name, rest, header)
        else:
            body, numbers = _read_regular(name, data, encoding, separator, header)
    except (csv.Error, pa.ArrowInvalid, UnicodeError) as error:
        raise InputError(
            f"dataset.path: {name} cannot be split into cells ({str(error)[:80]}). "
            "Look for a quote that is never closed, or set dataset.separator."
        ) from error
    return make_table(name, header, body.columns, numbers, config, semicolons=separator == ";")


def _encoding(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    return None if match is None else match.encoding


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == WIDE_GAPS:
        return (re.split(r"\s{2,}|\t", line.strip()) for line in lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: list[str], config: DatasetConfig) -> str:
    """The one that sets the target's name apart, and then gives most rows the same width."""
    if given := config.separator:
        return given if len(given) == 1 else choose("dataset.separator", given, SEPARATORS)

    def merit(separator: str) -> tuple[bool, float]:
        try:
            rows = list(_split(head, separator))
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


def _read_regular(name: str, data: bytes, encoding: str, separator: str, header: Header) -> Body:
    """Arrow reads the rows of the usual width, and hands over the few others."""
    from pyarrow import csv as arrow_csv

    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(len(header.names))]
    body = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=names,
            skip_rows_after_names=header.skip,
            encoding=encoding,
            use_threads=False,  # rows are numbered only on one thread
            block_size=1 << 22,
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    numbers = np.arange(len(body) + len(odd)) + header.skip + 1
    if not odd:
        return body, numbers
    split = ((number, next(_split([text], separator), [])) for number, text in odd.items())
    rest, rest_numbers = _from_rows(name, split, header)
    numbers = np.concatenate([numbers[~np.isin(numbers, rest_numbers)], rest_numbers])
    body, order = pa.concat_tables([body, rest]), np.argsort(numbers, kind="stable")
    return body if (order[1:] > order[:-1]).all() else body.take(order), numbers[order]


def _from_rows(name: str, rows: Iterator[tuple[int, Row]], header: Header) -> Body:
    schema = pa.schema([(str(position), pa.string()) for position in range(len(header.names))])
    tables, numbers = [schema.empty_table()], []
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers += [number for number, _ in batch]
        fitted = (_fit(name, number, row, header) for number, row in batch)
        tables.append(pa.table(list(map(list, zip(*fitted, strict=True))), schema=schema))
    return pa.concat_tables(tables), np.array(numbers, dtype=int)


def _fit(name: str, number: int, row: Row, header: Header) -> Row:
    """A row at the header's width. Only blanks may be cut, and only trailing cells left off."""
    width = len(header.names)
    if len(row) == width:
        return row
    if header.aligned and not any(map(is_number, row)):
        row = [" ".join(row)]  # a remark
    runs_on = any(cell.count("\n") > 1 for cell in row[-1:])
    if runs_on or "".join(row[width:]).strip() or (header.aligned and 1 < len(row) < width):
        raise InputError(
            f"{name}, row {number}: {len(row)} cells where the table has {width}. Check the "
            "row's separators and quotes, or set dataset.separator or dataset.header."
        )
    return row[:width] + [""] * (width - len(row))
