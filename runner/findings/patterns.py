"""Measures of structure among a table's rows, which the data checks rest on."""

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from runner.data import Dataset

SAMPLE_ROWS = 2000
# Order is judged in this many blocks of rows, at this level of significance.
ORDER_BLOCKS, ORDER_P = 10, 0.001


def sample_rows(data: Dataset) -> np.ndarray:
    """In random order, so that ties in a column do not inherit the table's order."""
    return np.random.default_rng(0).choice(data.n_rows, min(data.n_rows, SAMPLE_ROWS), False)


def ranks(values: np.ndarray) -> np.ndarray:
    """Mid-ranks, so that outliers do not decide a check."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position]


def comparable_target(data: Dataset, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Whole numbers for classes, and fractional ranks for numbers."""
    return data.y[rows] if data.task == "classification" else ranks(data.y[rows])


def neighbour_correlation(target: np.ndarray) -> np.ndarray:
    """How alike neighbours along the last axis are: 0 as by chance, 1 if they always agree."""
    one = target.reshape(-1, target.shape[-1])[0]
    if target.dtype.kind == "f":
        unlike, by_chance = (np.diff(target) ** 2).mean(axis=-1), 2 * one.var()
    else:
        shares = np.bincount(one) / len(one)
        unlike, by_chance = (np.diff(target) != 0).mean(axis=-1), 1 - shares @ shares
    return 1 - unlike / by_chance if by_chance else np.zeros(unlike.shape)


def clustering(values: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The share of variance that lies between groups beyond chance, and its F test's p-value.

    Whole-number values are classes.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes, n = np.bincount(groups), len(groups)
    if values.dtype.kind == "f":
        centred = values - values.mean()
        total, between = centred @ centred, np.bincount(groups, centred) ** 2
    else:
        counts = np.bincount(values)
        joint = sparse.csr_array((np.ones(n), (groups, values)))
        total = n - counts @ counts / n
        between = joint.multiply(joint).sum(axis=1) - sizes * (counts @ counts) * sizes / n**2
    explained = float((between / sizes).sum())
    if not total or not 1 < len(sizes) < n:
        return 0.0, 1.0
    within = max(total - explained, 0.0) / (n - len(sizes))
    ratio = explained / (len(sizes) - 1) / max(within, total * 1e-15)
    p_value = fdtrc(len(sizes) - 1, n - len(sizes), ratio)
    return 1 - within / (total / (n - 1)), float(p_value)


def row_keys(
    data: Dataset, random: np.random.Generator | None = None, most_features: int | None = None
) -> np.ndarray:
    """A hash of each row's features, target and name; given a generator, of shuffled columns."""
    keys = np.zeros(data.n_rows, np.uint64)
    if sparse.issparse(data.matrix):
        columns = [data.matrix @ np.random.default_rng(0).normal(size=data.matrix.shape[1]), data.y]
    else:
        columns = [*data.matrix.T[:most_features], data.y]
    if data.row_names is not None:
        columns.append(data.row_names)
    for column in columns:
        bits = (column + 0.0).view(np.uint64)
        keys += bits if random is None else random.permutation(bits)
        keys ^= keys >> np.uint64(31)
        keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys
