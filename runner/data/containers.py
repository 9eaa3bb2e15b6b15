"""Rows and columns of whatever a Python caller holds: arrays, lists, sparse matrices and frames."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from joblib.hashing import NumpyHasher
from scipy import sparse

from runner.errors import InputError, one_line


def as_container(X: Any, key: str = "X") -> Any:
    """`X` itself, or where it is sparse in the format that scikit-learn takes rows from."""
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "collect") and not hasattr(X, "shape"):
        raise InputError(f"{key}: a {type(X).__name__} has no rows yet. Call its collect() first.")
    has_rows = hasattr(X, "__len__") and getattr(X, "ndim", 1) > 0
    if isinstance(X, str | dict | set) or not has_rows:
        raise InputError(f"{key}: a {type(X).__name__} has no rows. Pass an array or a DataFrame.")
    return X if hasattr(X, "__getitem__") else np.asarray(X)


def as_pandas(values: Any) -> pd.DataFrame | pd.Series | None:
    """A frame or a series of any library in pandas, or None for anything else."""
    if isinstance(values, pd.DataFrame | pd.Series):
        return values
    if isinstance(values, np.ndarray | list):
        return None
    found = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    return found.to_pandas() if isinstance(found, nw.DataFrame | nw.Series) else None


def as_array(values: Any) -> np.ndarray:
    """An array in which a list's numbers stay numbers beside its text."""
    if isinstance(values, np.ndarray):
        return np.asarray(values)
    with suppress(ValueError):
        if (array := np.asarray(values)).dtype.kind not in "US":
            return array
        return np.asarray(values, dtype=object)
    return np.fromiter(values, dtype=object)


def as_view(X: Any) -> Any:
    """`X` as a pandas object, a sparse matrix or an array."""
    if sparse.issparse(X):
        return X
    return as_array(X) if (frame := as_pandas(X)) is None else frame


def count_rows(table: Any) -> int:
    return table.shape[0] if sparse.issparse(table) else len(table)


def take_rows(table: Any, rows: np.ndarray) -> Any:
    """Rows by position, in the same kind of container."""
    if type(table) is np.ndarray and table.flags.c_contiguous:
        return table.take(rows, axis=0)  # several times as quick as indexing
    if isinstance(table, np.ndarray) or sparse.issparse(table):
        return table[rows]
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.take(rows)
    from sklearn.utils import _safe_indexing  # public, despite its name

    return _safe_indexing(table, rows)


def take_columns(table: Any, columns: Sequence[int] | np.ndarray) -> Any:
    """Columns by position, in the same kind of container."""
    from sklearn.utils import _safe_indexing

    if isinstance(table, list | tuple):
        return [[row[column] for column in columns] for row in table]
    return _safe_indexing(table, np.asarray(columns, dtype=np.intp), axis=1)


def stack_rows(first: Any, second: Any) -> Any:
    """The rows of two containers, in one like the first. Named columns go by name."""
    try:
        if sparse.issparse(first):
            return type(first)(sparse.vstack([first, type(first)(second)], format="csr"))
        if isinstance(first, pd.DataFrame | pd.Series):
            return _stack_pandas(first, second)
        if isinstance(first, list | tuple):
            return [*first, *second]
        if isinstance(
            top := nw.from_native(first, eager_only=True, pass_through=True), nw.DataFrame
        ):
            below = nw.from_native(second, eager_only=True).select(top.columns)
            return nw.concat([top, below]).to_native()
        return np.concatenate([first, second.toarray() if sparse.issparse(second) else second])
    except Exception as error:  # each library has its own kinds
        raise InputError(f"test: its X is not like the training X ({one_line(error)}).") from error


def _stack_pandas(first: Any, second: Any) -> Any:
    if isinstance(first, pd.Series):
        return pd.concat([first, pd.Series(second, name=first.name)])
    if isinstance(second, pd.DataFrame):
        second = second[first.columns]
    both = pd.concat([first, pd.DataFrame(second, columns=first.columns)])
    # pandas makes text of a categorical whose two parts have different levels.
    for name, dtype in first.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and both[name].dtype != dtype:
            unseen = pd.Index(both[name].dropna().unique()).difference(dtype.categories)
            levels = dtype.categories.append(unseen)
            both[name] = pd.Categorical(both[name], levels, ordered=dtype.ordered)
    return both


class _Hasher(NumpyHasher):
    """joblib pickles a dtype by Python's default protocol, which changes with its version."""

    def save(self, value: Any) -> None:
        if isinstance(value, np.dtype):
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(value, protocol=4))
        else:
            super().save(value)


def content_hash(value: Any) -> str:
    return str(_Hasher("sha1").hash(value))


def hashable_content(table: Any) -> Any:
    """What a container holds, in a form whose hash does not depend on its layout in memory."""
    if table is None:
        return None
    if sparse.issparse(table):
        return table.shape, table.data, table.indices, table.indptr
    if isinstance(table, np.ndarray):
        return table.tolist() if table.dtype == object else np.ascontiguousarray(table)
    if (frame := as_pandas(table)) is None:
        return table
    frame = pd.DataFrame(frame)
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind != "O":
        return repr(frame.columns.tolist()), np.ascontiguousarray(frame.to_numpy())
    return [(repr((name, each.dtype)), _series_content(each)) for name, each in frame.items()]


def _series_content(series: pd.Series) -> Any:
    if series.dtype == object and pd.api.types.infer_dtype(series) != "string":
        return series.tolist()
    return pd.util.hash_pandas_object(series, index=False).to_numpy()
