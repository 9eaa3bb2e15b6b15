"""CSV files in which text stays text for a spreadsheet, and that read back as they were."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from runner.store.folders import replacing

# A spreadsheet would run this as a formula. An apostrophe stops it, so one gets another too.
LIKE_A_FORMULA = re.compile(r"'|[\t\r]|\s*[=@]|\s*[-+](?!\d+\.?\d*(e[-+]?\d+)?\Z)")
NEEDS_QUOTES = re.compile(r'[",\r\n]')
Types = dict[str, Any]  # by column: a dtype's name, or the values of a column of mixed types


def write_table(path: Path, table: pd.DataFrame) -> Types:
    columns, types, quoted = [], {}, False
    for name, column in table.items():
        types[name] = str(column.dtype)
        if column.dtype.kind in "fiub":
            columns.append(pa.array(column))
            continue
        codes, values = pd.factorize(column)
        if column.dtype == object:
            types[name] = values.tolist()
        texts = [_guarded(str(value)) for value in values]
        quoted |= any(map(NEEDS_QUOTES.search, texts))
        columns.append(pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0)))
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(_guarded, table.columns))
    options = arrow_csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    with replacing(path) as file:
        file.write(header.getvalue().encode())
        arrow_csv.write_csv(pa.table(columns, names=list(table.columns)), file, options)
    return types


def read_table(path: Path, types: Types) -> pd.DataFrame:
    texts = [name for name, kind in types.items() if kind == "str" or isinstance(kind, list)]
    stored = {
        name: "string" if name in texts else kind.replace("datetime64", "timestamp")
        for name, kind in types.items()
    }
    table = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(column_names=list(types), skip_rows_after_names=1),
        arrow_csv.ParseOptions(newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=stored),
    ).to_pandas()
    for name in texts:
        table[name] = table[name].str.removeprefix("'")
        if isinstance(types[name], list):
            values = {str(value): value for value in types[name]}
            table[name] = pd.Series([values.get(text) for text in table[name]], dtype=object)
    return table


def _guarded(text: str) -> str:
    return f"'{text}" if LIKE_A_FORMULA.match(text) else text
