"""pandas columns as cells."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.data.layout import make_style
from runner.data.settings import DatasetConfig
from runner.data.table import Cells, Style, Table, spell, text_array

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def series_cells(name: object, series: pd.Series, lines: np.ndarray, style: Style) -> Cells:
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    return Cells(str(name).strip(), _values(series), lines, style, categorical)


def frame_table(name: str, frame: pd.DataFrame, config: DatasetConfig) -> Table:
    """A stored table that comes with types. Its rows count from 1."""
    lines = np.arange(1, len(frame) + 1)
    columns = [series_cells(label, series, lines, Style()) for label, series in frame.items()]
    style = make_style(config, [cells.values for cells in columns])
    return Table(name, [replace(cells, style=style) for cells in columns])


def _values(series: pd.Series) -> Any:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiuM":
        return series.to_numpy()
    if dtype == np.dtype(bool):
        return text_array(["False", "True"]).take(series.to_numpy().view(np.int8))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = text_array([*map(spell, dtype.categories), ""])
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
        return exact if exact.dtype.kind in "iu" else text_array(exact.astype(str))
    if content in NUMBERS:
        return series.to_numpy(dtype=float, na_value=np.nan)
    if content == "string":
        return pa.chunked_array(pa.table({"text": series})["text"]).cast(pa.string()).fill_null("")
    known = series.notna().to_numpy()
    return text_array([spell(value) if ok else "" for value, ok in zip(series, known, strict=True)])
