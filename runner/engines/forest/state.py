"""The arrays that the trees are grown from, and in."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from runner.engines.forest import cuts, draws, sorting

# A node that is yet to be split: its rows in `Scratch.sample`, and then in `Scratch.others`.
PENDING = np.dtype(
    [(name, np.int64) for name in ("start", "stop", "first", "last", "depth", "n_constant")]
)


class Settings(NamedTuple):
    n_classes: int  # 0 for numbers
    n_draws: int  # 0 for no bootstrap
    max_features: int
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int


class Table(NamedTuple):
    """Training rows come before the others."""

    values: ndarray  # by feature and row
    rank: ndarray  # by feature and training row
    target: ndarray
    labels: ndarray  # the same as integers, for classes
    cumulative: ndarray  # the probabilities of being drawn, unless they are all equal


class Leaves(NamedTuple):
    """Of several trees."""

    reached: ndarray  # by tree and row: a line of `values`, or -1 - the class of a pure leaf
    values: ndarray


class Scratch(NamedTuple):
    twister: ndarray
    weight: ndarray
    weighted: ndarray  # see `cuts.Node`
    sample: ndarray  # the rows that were drawn, node by node
    others: ndarray  # and the rest
    features: ndarray  # those that are constant in a node come first
    words: ndarray  # this and the next two are for sorting
    before: ndarray
    ordered: ndarray
    tally: ndarray
    best: ndarray
    pending: ndarray


def sort_table(
    train: ndarray, test: ndarray, y: ndarray, n_classes: int, weights: ndarray | None
) -> Table:
    values = np.empty((train.shape[1], len(train) + len(test)), np.float32)
    values[:, : len(train)], values[:, len(train) :] = train.T, test.T
    # The order of equal values changes the rounding of numbers' sums, but no count of classes.
    order = np.argsort(values[:, : len(train)], axis=1, stable=not n_classes)
    rank = np.empty(order.shape, np.uint32)
    np.put_along_axis(rank, order, np.arange(len(train), dtype=np.uint32), axis=1)
    labels = (y if n_classes else y[:0]).astype(np.uint32)
    cumulative = np.zeros(0) if weights is None else np.cumsum(weights / weights.sum())
    return Table(values, rank, y.astype(float), labels, cumulative / cumulative[-1:])


def make_room(table: Table, settings: Settings, n_trees: int) -> tuple[Scratch, Leaves]:
    (n_features, n_rows), n_train = table.values.shape, len(table.target)
    n_words, n_outputs = n_train // 64 + 1, max(settings.n_classes, 1)
    leaves = Leaves(np.empty((n_trees, n_rows), np.int32), np.empty((n_trees * n_train, n_outputs)))
    scratch = Scratch(
        twister=np.empty(2 * draws.STATE, np.uint32),
        weight=np.zeros(n_train + 1),
        weighted=np.empty(n_train),
        sample=np.empty(n_train, np.uint32),
        others=np.empty(n_rows, np.uint32),
        features=np.empty(n_features, np.int64),
        words=np.zeros(2 * n_words, np.uint64),
        before=np.empty(n_words + sorting.FEW_ROWS, np.uint32),
        ordered=np.empty(n_train, np.uint32),
        tally=np.empty(2 * n_outputs),
        best=np.empty(1, cuts.BEST),
        pending=np.empty(n_train + 1, PENDING),
    )
    return scratch, leaves
