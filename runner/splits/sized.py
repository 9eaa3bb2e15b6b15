"""Plans that cut the rows once at each training size."""

from collections.abc import Iterator
from itertools import count, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit

from runner.errors import InputError
from runner.splits.plan import (
    Plan,
    Point,
    Split,
    Structure,
    count_repeats,
    cut_in_time,
)
from runner.splits.sizes import Size, training_count

ENDLESS = 2**31 - 1


def sized_plan(
    rows: Structure, sizes: list[Size], repeats: Any, seed: int, shuffle: bool, key: str
) -> Plan:
    """Each size trains on its share of the rows and tests on all the others."""
    if rows.time is not None or not shuffle:
        return _fixed_plan(rows, sizes, [_ordered_cut(rows, size, key) for size in sizes])
    counts, total = _training_counts(rows, sizes, key)
    points = tuple(
        Point(size, count_repeats(repeats, (total - n_train) / n_train))
        for size, n_train in zip(sizes, counts, strict=True)
    )

    def draws() -> list[Iterator[Split]]:
        orders = _shared_orders(rows.n, seed)
        return [_random_cuts(rows, n_train, seed, orders) for n_train in counts]

    return Plan(points, draws, _describe_random(rows, counts))


def growing_plan(
    rows: Structure, sizes: list[Size], repeats: Any, seed: int, shuffle: bool, key: str
) -> Plan:
    """A repeat's test rows are those that the largest size leaves; its training sets are nested."""
    if rows.time is not None or not shuffle:
        largest = _ordered_cut(rows, sizes[-1], key)
        latest = [largest.train[-training_count(size, rows.n, key) :] for size in sizes]
        return _fixed_plan(rows, sizes, [Split.of(train, largest.test, rows.n) for train in latest])
    counts, total = _training_counts(rows, sizes, key)
    n_repeats = count_repeats(repeats, (total - counts[-1]) / counts[-1])

    def draws() -> list[Iterator[Split]]:
        largest = _random_cuts(rows, counts[-1], seed, _shared_orders(rows.n, seed))
        random = np.random.default_rng(seed)
        grown = _Shared(_grow(rows, cut, counts, random) for cut in largest)
        return [map(itemgetter(index), grown.stream()) for index in range(len(counts))]

    points = tuple(Point(size, n_repeats) for size in sizes)
    return Plan(points, draws, f"{_describe_random(rows, counts[-1:])}, fixed test rows")


class _Shared:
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


def _shared_orders(n: int, seed: int) -> _Shared:
    # ShuffleSplit draws one permutation a split whatever the size, so all sizes can share it.
    return _Shared(map(np.random.RandomState(seed).permutation, repeat(n)))


def _training_counts(rows: Structure, sizes: list[Size], key: str) -> tuple[list[int], int]:
    n_groups = None if rows.groups is None else int(rows.groups.max()) + 1
    return [training_count(size, rows.n, key, n_groups) for size in sizes], n_groups or rows.n


def _can_stratify(rows: Structure, n_train: int) -> bool:
    if rows.classes is None:
        return False
    counts = np.unique(rows.classes, return_counts=True)[1]
    return bool(counts.min() >= 2 and min(n_train, rows.n - n_train) >= len(counts))


def _random_cuts(rows: Structure, n_train: int, seed: int, orders: _Shared) -> Iterator[Split]:
    if rows.groups is not None:
        splitter, total = GroupShuffleSplit, int(rows.groups.max()) + 1
    elif _can_stratify(rows, n_train):
        splitter, total = StratifiedShuffleSplit, rows.n
    else:
        n_test = rows.n - n_train
        return (Split(order[n_test:], order[:n_test], rows.n) for order in orders.stream())
    draw = splitter(ENDLESS, train_size=n_train, test_size=total - n_train, random_state=seed)
    return (
        Split(*pair, rows.n) for pair in draw.split(np.empty(rows.n), rows.classes, rows.groups)
    )


def _describe_random(rows: Structure, counts: list[int]) -> str:
    if rows.groups is not None:
        return "random splits by group"
    stratified = [_can_stratify(rows, n_train) for n_train in counts]
    if all(stratified):
        return "stratified random splits"
    return "random splits" + (", stratified where every class fits" if any(stratified) else "")


def _grow(
    rows: Structure, largest: Split, counts: list[int], random: np.random.Generator
) -> list[Split]:
    """Nested training sets that are each a fair sample: whole groups, classes in proportion."""
    train = largest.train
    if rows.groups is not None:
        groups = np.unique(rows.groups[train], return_inverse=True)[1]
        turn = random.permutation(groups.max() + 1)[groups]
        counts = np.cumsum(np.bincount(turn))[np.array(counts) - 1].tolist()
    elif rows.classes is not None:
        turn = np.empty(len(train))
        for label in np.unique(rows.classes[train]):
            members = rows.classes[train] == label
            turn[members] = np.arange(members.sum()) / members.sum()
    else:
        turn = np.arange(len(train))
    order = train[np.argsort(turn, kind="stable")]
    return [Split.of(order[:n_train], largest.test, rows.n) for n_train in counts]


def _ordered_cut(rows: Structure, size: Size, key: str) -> Split:
    """Earlier rows train. The cut moves to the nearest place that divides no time or group."""
    ranks = np.arange(rows.n)
    if rows.time is not None:
        ranks = rows.time
    elif rows.groups is not None:
        ranks = np.unique(rows.groups, return_index=True)[1][rows.groups]
    order = np.argsort(ranks, kind="stable")
    edges = np.flatnonzero(np.diff(ranks[order])) + 1
    if not len(edges):
        raise InputError("dataset.time or dataset.group has a single value, so it cannot be split.")
    edge = edges[np.argmin(np.abs(edges - training_count(size, rows.n, key)))]
    return cut_in_time(rows, order[:edge], order[edge:])


def _fixed_plan(rows: Structure, sizes: list[Size], cuts: list[Split]) -> Plan:
    order = "the table's order" if rows.time is None else "time order"
    points = tuple(Point(size, 1) for size in sizes)
    return Plan(
        points, lambda: [iter([cut]) for cut in cuts], f"in {order}, so one repeat", shuffled=False
    )
