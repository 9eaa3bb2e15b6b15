"""Read a file, whose format and encoding are told from its content."""

import codecs
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from runner.errors import InputError, one_line, suggest
from runner.io.compression import ZIP, Bytes, read_bytes, starts_with
from runner.io.delimited import read_delimited
from runner.io.formats import STATA, read_stata, text_reader
from runner.io.options import ReadOptions
from runner.io.table import Table
from runner.io.workbook import read_workbook

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
PARQUET = b"PAR1\x15"
# With more candidates, short Western files are often taken for Cyrillic or Asian ones.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
SAMPLE_BYTES = 1 << 18
SET_ENCODING = "set dataset.encoding, for example to cp1251, gbk or shift_jis"


def read_file(given: str | Path | None, options: ReadOptions) -> Table:
    path = _existing(given)
    try:
        if path.is_dir():
            from runner.io.parquet import read_folder

            return read_folder(path, options)
        data = read_bytes(path, options)
        if starts_with(data, ZIP, OLD_EXCEL):
            return read_workbook(path.name, data[:], options)
        if options.sheet is not None and not options.second_file:
            raise InputError(f"dataset.sheet: {path.name} is not a workbook, so it has no sheets.")
        if starts_with(data, PARQUET):
            from runner.io.parquet import read_parquet

            return read_parquet(path.name, data, options)
        if STATA.match(data[:16]):
            return read_stata(path.name, data, options)
        return _read_text(path.name, data, options)
    except (MemoryError, pa.ArrowException) as error:  # Arrow also fails to start its threads
        raise InputError(
            f"dataset.path: {path.name} does not fit in memory ({one_line(error)})."
        ) from error


def _existing(given: str | Path | None) -> Path:
    if not given:
        raise InputError("dataset.path: name the table to read, as in dataset.path=houses.csv.")
    try:
        path = Path(given).expanduser()
    except RuntimeError:  # such as ~draft.csv, where no user is called draft.csv
        path = Path(given)
    if not path.exists():
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = hint if hint.startswith("Did") else "Check the path."
        raise InputError(f"dataset.path: there is no file {given}. {hint}")
    return path


def _read_text(name: str, data: Bytes, options: ReadOptions) -> Table:
    encoding = _encoding(name, data, options)
    try:
        if reader := text_reader(data[:SAMPLE_BYTES].decode(encoding, "ignore").lstrip("\ufeff")):
            table = reader(name, str(data, encoding).lstrip("\ufeff"), options)
        else:
            table = read_delimited(name, data, encoding, options)
    except UnicodeError as error:
        raise InputError(
            f"dataset.encoding: {name} is not {encoding} text throughout. Save it as UTF-8, "
            f"or {SET_ENCODING}."
        ) from error
    if options.encoding or encoding.startswith("utf"):
        return table
    note = f"{name} is not Unicode, and was read as Windows-1252. If its text looks garbled, "
    note += f"{SET_ENCODING}."
    return replace(table, notes=(note, *table.notes), advice=f"{note} ")


def _encoding(name: str, data: Bytes, options: ReadOptions) -> str:
    encoding = options.encoding
    if encoding is None or options.second_file:
        found = _detect(data)
        encoding = encoding if encoding and found in (None, "cp1252") else found
    if encoding is None:
        raise InputError(
            f"dataset.path: {name} is a binary file, or in an unknown encoding. Save it as UTF-8 "
            f"text, Excel or Parquet, or {SET_ENCODING}."
        )
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f'dataset.encoding: "{encoding}" is not an encoding. Use a name such as utf-8, cp1251, '
            "gbk or shift_jis."
        ) from None
    encoding = codecs.lookup(encoding).name
    return "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding  # Arrow reads it directly


def _detect(data: Bytes) -> str | None:
    import chardet

    # ASCII says nothing of the encoding, so the sample is taken where it first ends.
    blocks = range(0, len(data), SAMPLE_BYTES // 2)
    values = np.frombuffer(data, np.uint8)
    start = next((at for at in blocks if values[at : at + blocks.step].max() > 127), 0)
    sample = data[start : start + SAMPLE_BYTES]
    found = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)
    return found["encoding"]
