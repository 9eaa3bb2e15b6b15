"""The automatic preprocessing, learned from a split's training rows alone.

It equals a ColumnTransformer of SimpleImputer and a scaler for the numbers, followed by
OneHotEncoder for the categories, at a fraction of that one's cost per split.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from runner.data import Dataset, Feature, Scaling, take_rows

MAX_LEVELS = 100  # a category with more keeps its commonest levels and pools the others
RARE_SHARE = 0.001  # and among so many, a level this rare is pooled in any case
EPSILON = np.finfo(float).eps


def prepare(data: Dataset, train: np.ndarray, test: np.ndarray, scale: bool) -> tuple[Any, Any]:
    """The training and the test rows as an estimator gets them."""
    fit, apply = take_rows(data.matrix, train), take_rows(data.matrix, test)
    if sparse.issparse(fit):
        if not scale:
            return fit, apply
        scaler = StandardScaler(with_mean=False).fit(fit)
        return scaler.transform(fit), scaler.transform(apply)

    is_category = np.array([feature.kind == "category" for feature in data.features])
    if not is_category.any():
        return _numbers(fit, apply, scalings(data.features, scale))
    blocks = [
        _numbers(
            fit.compress(~is_category, axis=1),
            apply.compress(~is_category, axis=1),
            scalings(data.features, scale),
        )
    ]
    for column in np.flatnonzero(is_category):
        n_levels = len(data.features[column].levels)
        blocks.append(_one_hot(fit[:, column].astype(int), apply[:, column].astype(int), n_levels))
    fit, apply = (np.hstack(parts, dtype=float) for parts in zip(*blocks, strict=True))
    return fit, apply


def rescale(train: np.ndarray, test: np.ndarray, how: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """Finite rows as StandardScaler or MinMaxScaler gives them. Floats change in place."""
    fit, apply = train.astype(float, copy=False), test.astype(float, copy=False)
    return _scaled(fit, apply, np.full(fit.shape[1], how))


def scalings(features: Sequence[Feature], scale: bool) -> np.ndarray:
    """How each numeric column is scaled: as the dataset says, else as the model wants."""
    default = "standardise" if scale else "none"
    numbers = (feature for feature in features if feature.kind != "category")
    return np.array([feature.scaling or default for feature in numbers], dtype=str)


def encoded_width(features: Sequence[Feature]) -> int:
    """The most columns that `prepare` can give."""
    return sum(min(len(feature.levels), MAX_LEVELS) or 1 for feature in features)


def _numbers(fit: np.ndarray, apply: np.ndarray, how: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Impute the mean, then scale, in place."""
    missing, missing_later = np.isnan(fit), np.isnan(apply)
    if missing.any() or missing_later.any():
        fill = np.nansum(fit, axis=0) / np.maximum(len(fit) - missing.sum(axis=0), 1)
        np.copyto(fit, fill, where=missing)
        np.copyto(apply, fill, where=missing_later)
    return (fit, apply) if (how == "none").all() else _scaled(fit, apply, how)


def _scaled(fit: np.ndarray, apply: np.ndarray, how: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place, by the very operations of scikit-learn's scalers, so that ties stay ties."""
    min_max, normalised = how == "min-max", how == "mean-normalise"
    centred = normalised | (how == "standardise")
    if (min_max | normalised).any():
        low = fit.min(axis=0)
        width = range_scale(fit.max(axis=0) - low)
        factor = np.where(min_max, 1 / width, 1.0)
        for part in (fit, apply):
            part *= factor
            part -= low * factor * min_max
    if centred.any():
        centre = fit.mean(axis=0)
        spread = standard_scale(_variance(fit, centre), centre, len(fit))
        if normalised.any():
            spread[normalised] = width[normalised]
        centre[~centred], spread[~centred] = 0.0, 1.0
        for part in (fit, apply):
            part -= centre
            part /= spread
    return fit, apply


def range_scale(width: Any) -> np.ndarray:
    """What MinMaxScaler divides by: 1 for a column that it takes to be constant."""
    return np.where(width < 10 * EPSILON, 1.0, width)


def standard_scale(variance: np.ndarray, mean: np.ndarray, n: Any) -> np.ndarray:
    """What StandardScaler divides by: 1 for a column that is constant but for rounding."""
    constant = variance <= n * EPSILON * variance + (n * mean * EPSILON) ** 2
    return np.sqrt(np.where(constant, 1.0, variance))


def _variance(columns: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Two-pass with a rounding correction, as in StandardScaler."""
    deviations, n = columns - mean, len(columns)
    drift = deviations.sum(axis=0)
    return (np.square(deviations, out=deviations).sum(axis=0) - drift**2 / n) / n


def _one_hot(fit: np.ndarray, apply: np.ndarray, n_levels: int) -> tuple[np.ndarray, np.ndarray]:
    """A column for each level seen in training. An unseen level is all zeros, or pooled."""
    place, width = level_columns(fit, n_levels)
    return place[fit, None] == np.arange(width), place[apply, None] == np.arange(width)


def level_columns(fit: np.ndarray, n_levels: int) -> tuple[np.ndarray, int]:
    """Each level's column, given the training rows' levels, and how many columns there are.

    A level that has no column gets the one after the last.
    """
    counts = np.bincount(fit, minlength=n_levels)
    kept = np.flatnonzero(counts)
    pooled = len(kept) >= MAX_LEVELS
    if pooled:
        commonest = np.argsort(counts, kind="stable")[-(MAX_LEVELS - 1) :]
        kept = np.sort(commonest[counts[commonest] >= RARE_SHARE * len(fit)])
    place = np.full(n_levels, len(kept))
    place[kept] = np.arange(len(kept))
    return place, len(kept) + pooled
