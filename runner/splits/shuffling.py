"""Random splits of a given size, and nested samples of their training rows."""

from collections.abc import Iterator
from itertools import count, repeat
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

from runner.splits.groups import shuffled_groups
from runner.splits.plan import Split, Structure

ENDLESS = 2**31 - 1


class Shared:
    """One sequence read in step by several streams. Unlike `tee`, it holds a single item."""

    def __init__(self, items: Iterator[Any]) -> None:
        self.items = items
        self.position = -1
        self.item: Any = None

    def stream(self) -> Iterator[Any]:
        for position in count():
            if position > self.position:
                self.position, self.item = position, next(self.items)
            yield self.item


def shared_orders(n: int, seed: int) -> Shared:
    """`ShuffleSplit` draws one permutation a split whatever the size, so all sizes can share it.

    The least-squares engine shares its sums between splits that are slices of the same one.
    """
    return Shared(map(np.random.RandomState(seed).permutation, repeat(n)))


def random_splits(rows: Structure, n_train: int, seed: int, orders: Shared) -> Iterator[Split]:
    """Without end. With groups, `n_train` counts those."""
    n_test = rows.n - n_train
    if rows.groups is not None:
        return shuffled_groups(rows, n_train, seed)
    if not _can_stratify(rows, n_train):
        return (Split(order[n_test:], order[:n_test], rows.n) for order in orders.stream())
    draw = StratifiedShuffleSplit(ENDLESS, train_size=n_train, test_size=n_test, random_state=seed)
    pairs = draw.split(np.empty(rows.n), rows.classes)
    return (Split(train, test, rows.n) for train, test in pairs)


def describe(rows: Structure, counts: list[int]) -> str:
    if rows.groups is not None:
        covered = "" if rows.classes is None else ", with every class on both sides where it fits"
        return f"random splits by group{covered}"
    stratified = [_can_stratify(rows, n_train) for n_train in counts]
    if all(stratified):
        return "stratified random splits"
    return "random splits" + (", stratified where every class fits" if any(stratified) else "")


def nested(
    rows: Structure, largest: Split, counts: list[int], random: np.random.Generator | None
) -> list[Split]:
    """Training sets that are each a fair sample: whole groups, and classes in proportion.

    Rows come in their order in `largest`. So do groups, without `random`.
    """
    train = largest.train
    if rows.groups is None:
        turn = np.arange(len(train)) if rows.classes is None else _turns(rows.classes[train])
    else:
        _, first, groups = np.unique(rows.groups[train], return_index=True, return_inverse=True)
        queue = np.argsort(first if random is None else random.permutation(len(first)))
        if rows.classes is not None:
            labels = rows.classes[train][first]
            if (labels[groups] == rows.classes[train]).all():
                queue = queue[np.argsort(_turns(labels[queue]), kind="stable")]
        turn = np.argsort(queue)[groups]
        counts = np.cumsum(np.bincount(turn))[np.array(counts) - 1].tolist()
    order = train[np.argsort(turn, kind="stable")]
    return [Split.of(order[:n_train], largest.test, rows.n) for n_train in counts]


def _turns(labels: np.ndarray) -> np.ndarray:
    """Sorting by these spreads each label evenly, and keeps the order within it."""
    turns = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels == label
        turns[members] = np.arange(members.sum()) / members.sum()
    return turns


def _can_stratify(rows: Structure, n_train: int) -> bool:
    if rows.classes is None:
        return False
    counts = np.unique(rows.classes, return_counts=True)[1]
    return bool(counts.min() >= 2 and min(n_train, rows.n - n_train) >= len(counts))
