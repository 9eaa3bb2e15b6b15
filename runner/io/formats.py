"""ARFF, JSON, libsvm and Stata files, each read by its library."""

import io
import json
import re
import struct
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.errors import InputError, one_line
from runner.io.compression import Bytes
from runner.io.frames import frame_table
from runner.io.options import ReadOptions
from runner.io.table import Table

STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
JSON = re.compile(r'(?:\s*+(?://|```).*+)*+\s*+(?:\[\s*)?\{\s*"')
LIBSVM = re.compile(r"(?:\s*+#.*+)*+(?:\s*+[-+.\deE]++(?=\s))++[ \t]++(?:qid|\d++):[-+.\deE]++\s")
ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.I | re.M)


def read_stata(name: str, data: Bytes, options: ReadOptions) -> Table:
    try:
        frame = pd.read_stata(io.BytesIO(data))
    except (ValueError, struct.error) as error:
        raise _unreadable(name, "Stata", error) from error
    return frame_table(name, frame, options)


def text_reader(start: str) -> Callable[[str, str, ReadOptions], Table] | None:
    """The reader for a text file that starts so, unless it is delimited text."""
    readers = {ARFF: _read_arff, JSON: _read_json, LIBSVM: _read_libsvm}
    return next((reader for pattern, reader in readers.items() if pattern.match(start)), None)


def _read_arff(name: str, text: str, options: ReadOptions) -> Table:
    import arff

    try:
        # The library has no date type. As text, dates are typed like any other file's.
        content = arff.loads(ARFF_DATE.sub(r"\1string", text))
    except (arff.ArffException, ValueError) as error:
        raise _unreadable(name, "ARFF", error) from error
    kinds = dict(content["attributes"])
    frame = pd.DataFrame(content["data"], columns=list(kinds))
    nominal = {label: "category" for label, kind in kinds.items() if isinstance(kind, list)}
    return frame_table(name, frame.astype(nominal), options)


def _read_json(name: str, text: str, options: ReadOptions) -> Table:
    """A record on each line, or one list of records. Nested keys are joined by dots."""
    records = []
    pieces = [text] if text.lstrip().startswith("[") else re.split(r"\r\n?|\n", text)
    for number, piece in enumerate(pieces, 1):
        try:
            value = json.loads(piece) if piece.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(
                f"dataset.path: {name}, line {number + error.lineno - 1}, is not JSON "
                f"({error.msg}). Give one record on each line, or one list of records."
            ) from error
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'dataset.path: {name} has rows that are not records like {{"x": 1}}.')
    return frame_table(name, pd.json_normalize(records), options)


def _read_libsvm(name: str, text: str, options: ReadOptions) -> Table:
    """The format has no names: feature 3 is x3, and the label is called as the user calls it."""
    from sklearn.datasets import load_svmlight_file

    try:
        X, y, queries = load_svmlight_file(
            io.BytesIO(text.encode()), zero_based=True, query_id=True
        )
    except (ValueError, OverflowError) as error:
        raise _unreadable(name, "libsvm", error) from error
    used = np.unique(X.indices)
    options.check_size(name, 8 * len(y) * len(used))
    frame = pd.DataFrame(X[:, used].toarray(), columns=[f"x{index}" for index in used])
    if len(queries) == len(y):
        frame["qid"] = queries
    label = options.target if options.target and options.target not in frame else "target"
    table = frame_table(name, frame.assign(**{label: y}), options)
    note = f'Read as libsvm: "{label}" is the first value on each line.'
    return replace(table, target=label, omits_zeros=True, notes=(note,))


def _unreadable(name: str, kind: str, error: Exception) -> InputError:
    return InputError(f"dataset.path: {name} cannot be read as {kind} ({one_line(error)}).")
