"""A Python caller's y, groups, times, weights and folds: values by position, or column names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.data.containers import as_array, as_pandas, count_rows
from runner.data.markers import listed
from runner.data.roles import Roles, time_columns
from runner.errors import InputError, suggest
from runner.io.frames import series_cells
from runner.io.table import Cells

KEYWORDS = {
    **{"target": "y", "group": "groups", "time": "time", "time_of_day": "time"},
    **{"weight": "sample_weight", "fold": "fold"},
}


def find_vectors(
    X: Any,
    given: dict[str, Any],
    test_pair: tuple[Any, Any] | None,
    task: str | None,
    *,
    verbatim: bool,
    missing: Any,
) -> tuple[Roles, Roles | None, dict[str, str]]:
    """The training and the test rows' columns, and the names of those that are in `X`."""
    X_test, y_test = test_pair or (None, None)
    time = given["time"]
    if isinstance(time, list | tuple) and len(time) <= 3 and all(isinstance(t, str) for t in time):
        given = given | {"time": None} | time_columns(time)
    n_rows, n_test = count_rows(X), 0 if X_test is None else count_rows(X_test)
    train, test, named = {}, {}, {}
    for role, value in given.items():
        key = KEYWORDS[role]
        if isinstance(value, str):
            train[role], named[role] = _column(key, X, value), value.strip()
            if X_test is not None and role != "target":
                test[role] = _column("test", X_test, value)
        elif value is not None or role == "target":
            train[role] = series = as_series(key, value)
            if n_test and role != "target" and len(series) == n_rows + n_test:
                train[role], test[role] = series.iloc[:n_rows], series.iloc[n_rows:]
            check_length(key, train[role], n_rows, "X")
    if X_test is not None:
        if isinstance(y_test, str):
            test["target"] = _column("test", X_test, y_test)
        else:
            test["target"] = as_series("test", y_test)
        check_length("test", test["target"], n_test, "its X")

    def cells(role: str, series: pd.Series) -> Cells:
        if role == "time_of_day" and series.dtype.kind == "m":
            series = series / pd.Timedelta(hours=1)
        markers = missing if not isinstance(missing, Mapping) else missing.get(named.get(role))
        found = vector_cells(
            series,
            verbatim=role == "group" or (role == "target" and verbatim),
            amounts=role == "weight" or (role == "target" and task == "regression"),
        )
        return replace(found, markers=listed(markers)) if role in named else found

    roles, test_roles = ({r: cells(r, series) for r, series in d.items()} for d in (train, test))
    return Roles(**roles), Roles(**test_roles) if test else None, named


def vector_cells(series: pd.Series, *, verbatim: bool = False, amounts: bool = False) -> Cells:
    if amounts and _content(series) == "boolean":
        series = series.astype("Float64")
    verbatim = verbatim and _content(series) == "string"
    lines = np.arange(len(series))
    return series_cells(series.name, series, lines, in_memory=True, verbatim=verbatim)


def as_series(key: str, values: Any) -> pd.Series:
    """One value a row, named `key` unless it has a name."""
    if (found := as_pandas(values)) is not None:
        values = found.iloc[:, 0] if found.shape[1:] == (1,) else found
    elif not isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        values = as_array(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        raise InputError(f"{key}: its shape is {values.shape}, but one value a row is needed.")
    series = pd.Series(values, copy=False)
    return series.rename(key) if series.name is None or series.name == "" else series


def check_length(key: str, series: pd.Series, n_rows: int, other: str) -> None:
    if len(series) != n_rows:
        raise InputError(f"{key}: it has {len(series):,} values, but {other} has {n_rows:,}.")


def _column(key: str, X: Any, name: str) -> pd.Series:
    if not isinstance(X, pd.DataFrame):
        raise InputError(f'{key}: "{name}" can name a column only if X is a DataFrame.')
    if name not in X.columns:
        raise InputError(f'{key}: X has no column "{name}". {suggest(name, X.columns)}')
    return as_series(key, X[name])


def _content(series: pd.Series) -> str:
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    return pd.api.types.infer_dtype(series.cat.categories if is_category else series)
