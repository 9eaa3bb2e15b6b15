"""The sets of columns that an ablation leaves out in turn."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from runner.data import Dataset
from runner.errors import InputError, suggest

NOTHING = "(nothing)"
CORRELATED = 0.8
MOST_CORRELATED_ROWS, MOST_CORRELATED_COLUMNS = 5000, 2000


def column_sets(data: Dataset, wanted: Any) -> dict[str, list[str]]:
    """By name, after the empty set. By default: each column, and correlated ones together."""
    columns = list(dict.fromkeys(feature.column for feature in data.features))
    if len(columns) < 2:
        raise InputError("dataset: an ablation needs a table of two columns or more.")
    if wanted is None:
        sets = {column: [column] for column in columns}
        joint = [each for each in correlated_columns(data) if len(each) < len(columns)]
        sets = sets | {_joint_name(each): each for each in joint} | sets
    elif isinstance(wanted, Mapping):
        sets = {str(name): _names(each, columns, data) for name, each in wanted.items()}
    else:
        listed = [_names(each, columns, data) for each in _listed(wanted)]
        sets = {" + ".join(each): each for each in listed}
    if not sets or NOTHING in sets:
        raise InputError("study.columns: name columns, as in [a,b], or sets, as in {size:[a,b]}.")
    for name, each in sets.items():
        if len(each) in (0, len(columns)):
            raise InputError(
                f'study.columns: "{name}" must hold some of the columns, but not all: '
                "the baseline already scores without any."
            )
    return {NOTHING: []} | sets


def correlated_columns(data: Dataset) -> list[list[str]]:
    """Clusters of columns of numbers or dates, each strongly correlated with another member."""
    places = [place for place, feature in enumerate(data.features) if not feature.levels]
    if sparse.issparse(data.matrix) or not 1 < len(places) <= MOST_CORRELATED_COLUMNS:
        return []
    numbers = data.matrix[:: -(-data.n_rows // MOST_CORRELATED_ROWS)][:, places]
    known = np.isfinite(numbers)
    means = np.where(known, numbers, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        linked = np.abs(np.corrcoef(np.where(known, numbers, means).T)) >= CORRELATED
    names = np.array([data.features[place].column for place in places], object)
    count, cluster = connected_components(linked | (names[:, None] == names), directed=False)
    clusters = (list(dict.fromkeys(names[cluster == each])) for each in range(count))
    return [each for each in clusters if len(each) > 1]


def _joint_name(columns: list[str]) -> str:
    return " + ".join(columns if len(columns) < 5 else [*columns[:3], f"{len(columns) - 3} more"])


def _listed(names: Any) -> list[Any]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _names(wanted: Any, columns: list[str], data: Dataset) -> list[str]:
    names = [str(name).strip() for name in _listed(wanted)]
    # An array's columns are called x0, x1 and so on, and go by position too.
    names = [f"x{name}" if name.isdigit() and f"x{name}" in columns else name for name in names]
    for name in names:
        if name in data.left_out:
            raise InputError(
                f'study.columns: "{name}" is already left out ({data.left_out[name]}).'
            )
        if name not in columns:
            raise InputError(f'study.columns: there is no "{name}". {suggest(name, columns)}')
    return list(dict.fromkeys(names))
