"""Splits that keep groups whole, and have every class on both sides where they can."""

import warnings
from collections.abc import Iterator
from itertools import islice, repeat

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from runner.splits.plan import Split, Structure

# StratifiedGroupKFold tries every fold for every group in Python. With more groups than this,
# chance balances the folds about as well.
MOST_PLACED_GROUPS = 1000
MOST_REDRAWS = 100


def classes_in_groups(rows: Structure) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs of a group and a class, in order of group."""
    assert rows.groups is not None and rows.classes is not None
    n_classes = int(rows.classes.max()) + 1
    return np.divmod(np.unique(rows.groups.astype(np.int64) * n_classes + rows.classes), n_classes)


def shuffled_groups(rows: Structure, n_train: int, seed: int) -> Iterator[Split]:
    """The draws of `GroupShuffleSplit`, passing over those that leave a side without a class."""
    n_groups, groups = rows.n_groups, rows.groups
    draws = (
        np.argsort(order) < n_groups - n_train
        for order in map(np.random.RandomState(seed).permutation, repeat(n_groups))
    )
    for tested in draws if rows.classes is None else _with_every_class(rows, draws):
        yield Split(np.flatnonzero(~tested[groups]), np.flatnonzero(tested[groups]), rows.n)


def _with_every_class(rows: Structure, draws: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    group, label = classes_in_groups(rows)
    holders = np.bincount(label)

    def suits(tested: np.ndarray) -> bool:
        in_test = np.bincount(label, tested[group], len(holders))
        return bool((((in_test > 0) & (in_test < holders)) | (holders < 2)).all())

    while True:
        first = next(draws)
        found = first if suits(first) else next(filter(suits, islice(draws, MOST_REDRAWS)), None)
        if found is None:  # a side is too small for all the classes
            yield first
            yield from draws
        else:
            yield found


def placed_folds(rows: Structure, n_folds: int, seed: int | None) -> np.ndarray | None:
    """Each row's fold by `StratifiedGroupKFold`, unless that is too slow or leaves one empty."""
    assert rows.classes is not None
    if rows.n_groups > MOST_PLACED_GROUPS or np.bincount(rows.classes).max() < n_folds:
        return None
    splitter = StratifiedGroupKFold(n_folds, shuffle=seed is not None, random_state=seed)
    folds = np.empty(rows.n, int)
    with warnings.catch_warnings(action="ignore"):  # findings name the rare classes
        for fold, (_, test) in enumerate(splitter.split(folds, rows.classes, rows.groups)):
            folds[test] = fold
    return folds if len(np.unique(folds)) == n_folds else None


def dealt_folds(rows: Structure, n_folds: int, random: np.random.RandomState | None) -> np.ndarray:
    """Each row's fold, when groups are sorted by their rarest class and dealt out like cards."""
    group, label = classes_in_groups(rows)
    rarity = np.argsort(np.argsort(np.bincount(label), kind="stable"))
    strata = np.minimum.reduceat(rarity[label], np.flatnonzero(np.diff(group, prepend=-1)))
    order = np.arange(len(strata)) if random is None else random.permutation(len(strata))
    folds = np.empty(len(strata), int)
    folds[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(strata)) % n_folds
    return folds[rows.groups]
