"""pandas columns as cells."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.errors import InputError
from runner.io.grid import make_notation
from runner.io.options import ReadOptions
from runner.io.table import Cells, Table
from runner.io.text import as_text, text_array

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
NESTED = (list, tuple, dict, set, np.ndarray)


def series_cells(name: object, series: pd.Series, lines: np.ndarray, **traits: Any) -> Cells:
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    values = _uniform_values(series)
    if values is None:
        known = series.notna().to_numpy()
        items = [item if ok else None for item, ok in zip(series, known, strict=True)]
        traits["nested"] = any(isinstance(item, NESTED) for item in items)
        plain = (item.tolist() if isinstance(item, np.ndarray) else item for item in items)
        values = text_array(list(map(as_text, plain)))
    return Cells(str(name).strip(), values, lines, categorical=categorical, **traits)


def frame_table(name: str, frame: pd.DataFrame, options: ReadOptions) -> Table:
    """A stored table that comes with types. Its rows count from 1."""
    if frame.empty:
        raise InputError(f"dataset.path: {name} is empty.")
    lines = np.arange(1, len(frame) + 1)
    columns = [series_cells(label, series, lines) for label, series in frame.items()]
    notation = make_notation(options, [cells.values for cells in columns])
    return Table(name, [replace(cells, notation=notation) for cells in columns])


def _uniform_values(series: pd.Series) -> Any:
    """The values of a column that has one type throughout, or None."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiuM":
        return series.to_numpy()
    if dtype == np.dtype(bool):
        return text_array(["False", "True"]).take(series.to_numpy().view(np.int8))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = text_array([*map(as_text, dtype.categories), ""])
        return levels.take(series.cat.codes.to_numpy(dtype=np.int64) % len(levels))
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.to_timestamp().to_numpy()
    if dtype.kind == "M":
        return pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy()
    if dtype.kind == "m":
        return series.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    content = pd.api.types.infer_dtype(series)
    if content == "integer" and not series.hasnans:
        exact = np.array(series.tolist())
        return exact if exact.dtype.kind in "iu" else text_array(list(map(str, series)))
    if content in NUMBERS:
        return series.to_numpy(dtype=float, na_value=np.nan)
    if content == "string":
        return pa.chunked_array(pa.table({"text": series})["text"]).cast(pa.string()).fill_null("")
    return None
