"""Samples drawn with replacement, each tested on the rows that it missed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.errors import InputError
from runner.splits.plan import Plan, Point, Split, Structure, count_repeats

OUT_OF_BAG = 0.368  # the share of the rows that a sample misses, about 1/e


def bootstrap_plan(rows: Structure, repeats: Any, seed: int) -> Plan:
    """Its reference is one split that trains and tests on all rows."""
    if rows.time is not None:
        raise InputError(
            "dataset.time: a bootstrap sample would train on rows later than its test rows. "
            "Use cross_validation, whose folds go forward in time."
        )
    if rows.n_groups < 3:
        key, unit = ("dataset", "rows") if rows.groups is None else ("dataset.group", "groups")
        raise InputError(f"{key}: the bootstrap needs at least 3 {unit}, not {rows.n_groups}.")
    n_repeats, every = count_repeats(repeats, OUT_OF_BAG / (1 - OUT_OF_BAG)), np.arange(rows.n)
    return Plan(
        (Point(n_repeats, n_repeats), Point("resubstitution", 1)),
        lambda: [_samples(rows, seed), iter([Split(every, every)])],
        f"bootstrap samples{'' if rows.groups is None else ' of groups'}, tested out of bag",
        reference="resubstitution",
    )


def _samples(rows: Structure, seed: int) -> Iterator[Split]:
    random, n_groups = np.random.RandomState(seed), rows.n_groups
    several_classes = rows.classes is not None and np.ptp(rows.classes) > 0
    while True:
        train = random.randint(n_groups, size=n_groups)
        copies = np.bincount(train, minlength=n_groups)
        if rows.groups is not None:
            copies = copies[rows.groups]
            train = np.repeat(np.arange(rows.n), copies)
        one_class = rows.classes is not None and several_classes and not np.ptp(rows.classes[train])
        if not (copies.all() or one_class):  # nothing to test, or nothing to learn
            yield Split(train, np.flatnonzero(copies == 0))
