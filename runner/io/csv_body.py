"""Split the rows below a header into columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from runner.errors import InputError
from runner.io.compression import Bytes
from runner.io.header import Header, Row
from runner.io.numbers import COMMON_MISSING, is_number
from runner.io.table import Notation

WIDE_GAPS = "  "  # aligned columns whose cells may hold single spaces
BATCH_ROWS = 20_000
BLOCK_BYTES = 1 << 20  # small blocks reuse their memory, which costs more to get than to fill
LONGEST_ROW = 1 << 22


class Body(NamedTuple):
    columns: list[Any]
    numbers: np.ndarray  # of the rows, in the file
    short: tuple[int, ...] = ()  # the numbers of rows that were filled up with blanks


def split_lines(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == WIDE_GAPS:
        return (re.split(r"\s{2,}|\t", line.strip()) for line in lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def read_typed(
    data: Bytes, encoding: str, separator: str, header: Header, head: list[Any], notation: Notation
) -> Body | None:
    """The quickest way, on all cores: columns that start as plain numbers are parsed at once.

    None if any row breaks the pattern that `head`, the first rows' columns, sets.
    """
    mark, markers = notation.decimal or notation.usual_decimal, list(COMMON_MISSING)
    # With no sign of the decimal mark yet, only whole numbers are beyond doubt.
    number = pa.int64() if mark is None else pa.float64()
    # Longer numbers are ids, which floats cannot hold.
    plain = re.compile(r"-?\d{1,12}" + (rf"([{mark}]\d+)?([eE][+-]?\d+)?" if mark else ""))

    def column_type(column: Any) -> Any:
        cells = {cell.strip() for cell in column.to_pylist()}.difference(markers)
        return number if cells and all(map(plain.fullmatch, cells)) else pa.string()

    types = [column_type(column) for column in head]
    try:
        columns = _arrow_read(
            data, encoding, separator, header, types, null_values=markers, decimal_point=mark or "."
        ).columns
    except pa.ArrowException:
        return None
    for position, kind in enumerate(types):
        if kind == number:  # in place, so that each column's memory serves the next
            columns[position] = columns[position].to_numpy()
    return Body(columns, np.arange(len(columns[0])) + header.skip + 1)


def read_text(name: str, data: Bytes, encoding: str, separator: str, header: Header) -> Body:
    """Every cell as text. Arrow reads the rows of the usual width, and hands over the others."""
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number] = row.text
        return "skip"

    types = [pa.string()] * len(header.names)
    body = _arrow_read(data, encoding, separator, header, types, set_aside)
    numbers = np.arange(len(body) + len(odd)) + header.skip + 1
    if not odd:
        return Body(body.columns, numbers)
    rows = ((number, next(split_lines([text], separator), [])) for number, text in odd.items())
    rest, rest_numbers, short = from_rows(name, rows, header)
    numbers = np.concatenate([numbers[~np.isin(numbers, rest_numbers)], rest_numbers])
    body = pa.concat_tables([body, pa.table(rest, schema=body.schema)])
    order = np.argsort(numbers, kind="stable")
    body = body if (order[1:] > order[:-1]).all() else body.take(order)
    return Body(body.columns, numbers[order], short)


def from_rows(name: str, rows: Iterator[tuple[int, Row]], header: Header) -> Body:
    chunks: list[list[Any]] = [[] for _ in header.names]
    numbers, short = [], []
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers += [number for number, _ in batch]
        short += [
            n for n, row in batch if 1 < len(row) < len(chunks) and any(header.names[len(row) :])
        ]
        fitted = (_pad_row(name, number, row, header) for number, row in batch)
        for column, cells in zip(chunks, zip(*fitted, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return Body(columns, np.array(numbers, int), tuple(short))


def _arrow_read(
    data: Bytes,
    encoding: str,
    separator: str,
    header: Header,
    types: list[Any],
    on_odd_row: Any = None,
    **conversion: Any,
) -> Any:
    columns = {str(position): kind for position, kind in enumerate(types)}
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=list(columns),
            skip_rows_after_names=header.skip,
            encoding=encoding,
            # Rows are numbered only on one thread.
            use_threads=on_odd_row is None and len(data) > 4 * BLOCK_BYTES,
            block_size=LONGEST_ROW if on_odd_row else max(BLOCK_BYTES, 1024 * len(types)),
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=data.find(b'"', max(data.find(b"\n"), 0)) >= 0,
            ignore_empty_lines=False,
            invalid_row_handler=on_odd_row,
        ),
        arrow_csv.ConvertOptions(column_types=columns, **conversion),
    )


def _pad_row(name: str, number: int, row: Row, header: Header) -> Row:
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
