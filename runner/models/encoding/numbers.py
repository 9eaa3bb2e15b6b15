"""SimpleImputer and the scalers, by scikit-learn's very operations, so that ties stay ties.

Each step learns from the training rows, and changes them and the test rows in place. Its keywords
are the parameters of the transformer that it allows.
"""

from typing import Any

import numpy as np

from runner.models.encoding.table import Unsupported

EPSILON = np.finfo(float).eps
Pair = tuple[np.ndarray, np.ndarray]


def impute(rows: Pair, gaps: bool, *, strategy: str, fill_value: Any) -> None:
    if not gaps:
        return
    train, missing = rows[0], [np.isnan(part) for part in rows]
    counts = _observed(train, missing[0])
    fill = np.full(train.shape[1], float(fill_value or 0) if strategy == "constant" else 0.0)
    if strategy == "mean":
        fill = np.nansum(train, axis=0) / counts
    elif strategy != "constant":
        for column in np.flatnonzero((counts < len(train)) | missing[1].any(axis=0)):
            values = train[:, column][~missing[0][:, column]]
            fill[column] = _median(values) if strategy == "median" else _commonest(values)
    for part, where in zip(rows, missing, strict=True):
        np.copyto(part, fill, where=where)


def standardise(rows: Pair, gaps: bool, *, with_mean: bool, with_std: bool) -> None:
    train = rows[0]
    total: Any = np.nansum if gaps else np.add.reduce
    n = _observed(train, np.isnan(train)) if gaps else len(train)
    mean = total(train, axis=0) / n
    if with_std:
        deviations = train - mean
        drift = total(deviations, axis=0)
        variance = (total(np.square(deviations, out=deviations), axis=0) - drift**2 / n) / n
        scale = standard_scale(variance, mean, n)
    for part in rows:
        if with_mean:
            part -= mean
        if with_std:
            part /= scale


def min_max(rows: Pair, gaps: bool, *, feature_range: tuple[float, float], clip: bool) -> None:
    (bottom, top), low = map(float, feature_range), np.fmin.reduce(rows[0])
    if bottom >= top or np.isnan(low).any():
        raise Unsupported
    scale = (top - bottom) / range_scale(np.fmax.reduce(rows[0]) - low)
    for part in rows:
        part *= scale
        part += bottom - low * scale
        if clip:
            np.clip(part, bottom, top, out=part)


def max_abs(rows: Pair, gaps: bool) -> None:
    scale = range_scale(np.fmax.reduce(np.abs(rows[0])))
    if np.isnan(scale).any():
        raise Unsupported
    for part in rows:
        part /= scale


def robust(
    rows: Pair,
    gaps: bool,
    *,
    with_centering: bool,
    with_scaling: bool,
    quantile_range: tuple[float, float],
) -> None:
    train = rows[0]
    if not 0 <= quantile_range[0] <= quantile_range[1] <= 100:
        raise Unsupported
    if gaps:
        _observed(train, np.isnan(train))
    centre = (np.nanmedian if gaps else np.median)(train, axis=0)
    low, high = (np.nanpercentile if gaps else np.percentile)(train, quantile_range, axis=0)
    for part in rows:
        if with_centering:
            part -= centre
        if with_scaling:
            part /= range_scale(high - low)


def range_scale(width: Any) -> np.ndarray:
    """What MinMaxScaler divides by: 1 for a column that it takes to be constant."""
    return np.where(width < 10 * EPSILON, 1.0, width)


def standard_scale(variance: np.ndarray, mean: np.ndarray, n: Any) -> np.ndarray:
    """What StandardScaler divides by: 1 for a column that is constant but for rounding."""
    constant = variance <= n * EPSILON * variance + (n * mean * EPSILON) ** 2
    return np.sqrt(np.where(constant, 1.0, variance))


def _observed(train: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """How many values each column has. scikit-learn warns of one with none, and may drop it."""
    counts = len(train) - missing.sum(axis=0)
    if not counts.all():
        raise Unsupported
    return counts


def _median(values: np.ndarray) -> float:
    values.sort()
    return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2


def _commonest(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])
