"""Which columns a ColumnTransformer means, and an estimator that does without some."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.preprocessing import FunctionTransformer

from runner.data import Dataset, take_columns, take_rows
from runner.errors import InputError, suggest
from runner.models.estimators import is_frozen, is_pairwise, nested_estimators, readers


@dataclass(frozen=True)
class UnlessBlank:
    """Picks these columns, or none if all are blank: an imputer would leave its scaler nothing."""

    places: list[int]

    def __call__(self, matrix: np.ndarray) -> list[int]:
        if not np.isnan(matrix[:, self.places]).all():
            return self.places
        warnings.warn("Left out columns that are blank in all the training rows.", stacklevel=1)
        return []


def column_names(table: Any) -> list[Any]:
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return [f"x{place}" for place in range(np.shape(table)[1])] if names is None else list(names)


def positions_of(key: Any, table: Any) -> np.ndarray | None:
    """The columns that a ColumnTransformer's key picks, unless it is unusual or wrong."""
    if type(key) is make_column_selector and hasattr(table, "iloc"):
        key = key(table)
    elif isinstance(key, UnlessBlank):
        key = key.places
    if callable(key):
        return None
    every = np.arange(np.shape(table)[1])
    try:
        if isinstance(key, slice):
            if not isinstance(key.start, str) and not isinstance(key.stop, str):
                return every[key]
            return every[table.columns.slice_indexer(key.start, key.stop, key.step)]
        keys = np.atleast_1d(key if isinstance(key, np.ndarray) else np.array(key, object)).tolist()
        if not (keys and all(isinstance(each, str) for each in keys)):
            return every[keys]
        places = {name: place for place, name in enumerate(table.columns)}
        return np.array([places[name] for name in keys]) if len(places) == len(every) else None
    except (AttributeError, IndexError, KeyError):
        return None


def kept_columns(step: Any) -> np.ndarray | None:
    """The columns that the first step of an ablated pipeline keeps, if this is one."""
    is_ours = type(step) is FunctionTransformer and step.func is take_columns
    return step.kw_args["columns"] if is_ours else None


def without_columns(
    label: str, estimator: Any, data: Dataset, dropped: Collection[str]
) -> tuple[Any, Any]:
    """A step that drops these columns from `data.original`, and the estimator for what is left."""
    head = take_rows(data.original, np.arange(1))
    if np.ndim(head) != 2 or is_pairwise(estimator) or any(map(is_frozen, readers(estimator))):
        raise InputError(
            f"study.columns: {label} cannot do without a column. It must take a table of "
            "features, and be fitted anew."
        )
    names = column_names(head)
    sources = data.original_columns
    for name in {name.strip() for name in dropped} - set(sources):
        raise InputError(f'study.columns: X has no column "{name}". {suggest(name, sources)}')
    keep = ~np.isin(sources, [name.strip() for name in dropped])
    gone = {name for name, kept in zip(names, keep, strict=True) if not kept}
    estimator = clone(estimator)
    direct = set(map(id, readers(estimator)))
    for part in filterfalse(is_frozen, nested_estimators(estimator)):
        is_direct = id(part) in direct

        def narrowed(key: Any, is_direct: bool = is_direct) -> Any:
            return _narrowed(key, gone, head if is_direct else None, keep, label)

        if isinstance(part, ColumnTransformer):
            part.transformers = [(name, own, narrowed(key)) for name, own, key in part.transformers]
        if np.ndim(getattr(part, "categorical_features", 0)):
            part.categorical_features = narrowed(part.categorical_features) or None
        if isinstance(limits := getattr(part, "monotonic_cst", None), dict):
            part.monotonic_cst = {name: sign for name, sign in limits.items() if name not in gone}
        elif limits is not None and is_direct:
            part.monotonic_cst = np.asarray(limits)[keep]
    step = FunctionTransformer(take_columns, kw_args={"columns": np.flatnonzero(keep)})
    return step, estimator


def _narrowed(key: Any, gone: set[Any], head: Any, keep: np.ndarray, label: str) -> Any:
    """The key for the same columns, less those that are gone. `head` is None behind other steps."""
    if callable(key):
        return key
    if isinstance(key, str):
        return [] if key in gone else key
    if np.ndim(key) and all(isinstance(name, str) for name in key):
        return [name for name in key if name not in gone]
    positions = None if head is None else positions_of(key, head)
    if positions is None:
        raise InputError(
            f"study.columns: a step inside {label} picks columns by position, and which those are "
            "cannot be told once one is left out. Pick them by name."
        )
    moved = (np.cumsum(keep) - 1)[positions[keep[positions]]].tolist()
    return moved[0] if np.isscalar(key) and moved else moved
