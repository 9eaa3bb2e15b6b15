"""One fit around the kernels: scikit-learn's parameters, and its trees shared between threads."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.utils import check_random_state

from runner.engines.forest import draws, state, trees

GROUP_ROWS, FEWEST_TREES = 50_000, 2  # trees × rows that are worth handing to a thread


def mean_predictions(
    estimator: Any,
    train: ndarray,
    test: ndarray,
    y: ndarray,
    n_classes: int,
    weights: ndarray | None,
    random_state: Any,
    counts: Collection[int],
    threads: int = 1,
) -> dict[int, ndarray] | None:
    """By `n_estimators`, for the training and then the test rows.

    None leaves the fit to scikit-learn, which has a warning or an error to give.
    """
    settings = _settings(estimator, train.shape, n_classes, weights)
    if settings is None:
        return None
    table = state.sort_table(train, test, y, n_classes, weights)
    if not np.isfinite(table.values).all():
        return None
    if n_classes:
        seeds = check_random_state(random_state).randint(draws.LARGEST_SEED, size=max(counts))
    else:
        seeds = np.arange(max(counts)) << 32 | random_state
    size = max(GROUP_ROWS // len(y), FEWEST_TREES)
    starts, grow = range(0, len(seeds), size), partial(_grow, table, settings)
    sums, means = np.zeros((table.values.shape[1], max(n_classes, 1))), {}
    executor = ThreadPoolExecutor(threads)  # which starts no thread until it is used
    try:
        spread = executor.map if threads > 1 and len(starts) > 1 else map
        groups = spread(grow, [seeds[start : start + size] for start in starts])
        for start, leaves in zip(starts, groups, strict=True):
            added, end = start, start + len(leaves.reached)
            for stop in sorted(count for count in {*counts, end} if start < count <= end):
                trees.add_trees(leaves, added - start, stop - start, sums)
                added = stop
                if stop in counts:
                    means[stop] = sums / stop
    finally:
        executor.shutdown(cancel_futures=True)
    return means


def _grow(table: state.Table, settings: state.Settings, seeds: ndarray) -> state.Leaves:
    scratch, leaves = state.make_room(table, settings, len(seeds))
    trees.grow_trees(table, settings, seeds, scratch, leaves)
    return leaves


def _settings(
    estimator: Any, shape: tuple[int, ...], n_classes: int, weights: ndarray | None
) -> state.Settings | None:
    n_rows, n_features = shape
    total = n_rows if weights is None else weights.sum()
    if not total > 0 or (weights is not None and weights.min() < 0):
        return None
    n_draws = n_rows if estimator.max_samples is None else estimator.max_samples
    if not isinstance(n_draws, Integral):
        n_draws = int(n_draws * total)
        if n_draws < max(10, n_rows ** (1 / 3)):
            return None

    def rows(setting: Any) -> int:
        return int(setting if isinstance(setting, Integral) else np.ceil(setting * n_rows))

    return state.Settings(
        n_classes,
        int(n_draws) if estimator.bootstrap else 0,
        max_features(estimator, n_features),
        int(estimator.max_depth or n_rows),
        max(rows(estimator.min_samples_split), 2),
        rows(estimator.min_samples_leaf),
    )


def max_features(estimator: Any, n_features: int) -> int:
    wanted = estimator.max_features
    if isinstance(wanted, Integral):
        return int(wanted)
    named = {"sqrt": np.sqrt(n_features), "log2": np.log2(n_features), None: n_features}
    return max(int(named[wanted] if wanted in named else wanted * n_features), 1)
