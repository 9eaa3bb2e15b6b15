"""A split, and the plan that yields a study's splits in a fixed order."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from runner.data import Dataset
from runner.errors import InputError

# Monte Carlo error is 1/sqrt(1 + J * n_test/n_train) of the corrected standard error.
# `repeats=auto` stops at the J that brings this down to a third.
AUTO_INFORMATION = 8
AUTO_MIN_SPLITS = 20
AUTO_MAX_SPLITS = 1000

Cut = tuple[np.ndarray, int, int, int]  # a Split's order, start, n_test and n_train


class Split(NamedTuple):
    """Slices of one order, which related splits share: the test rows, and training rows around."""

    order: np.ndarray
    start: int  # of the test rows
    n_test: int
    n_train: int
    point: int = 0
    repeat: int = 0
    fold: int = 0

    @property
    def test(self) -> np.ndarray:
        return self.order[self.start : self.start + self.n_test]

    @property
    def train(self) -> np.ndarray:
        after = self.order[self.start + self.n_test : self.n_test + self.n_train]
        return np.concatenate([self.order[: self.start], after]) if self.start else after


class Structure(NamedTuple):
    """All that splitting needs to know about the rows."""

    n: int
    classes: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Structure":
        classes = data.y if data.task == "classification" else None
        return cls(data.n_rows, classes, data.groups, data.time)

    def subset(self, rows: np.ndarray) -> "Structure":
        classes, groups, time = (
            None if codes is None else np.unique(codes[rows], return_inverse=True)[1]
            for codes in (self.classes, self.groups, self.time)
        )
        return Structure(len(rows), classes, groups, time)


@dataclass(frozen=True)
class Point:
    """One value on a study's axis."""

    value: Any
    repeats: int
    folds: int = 1


@dataclass(frozen=True)
class Plan:
    """Splits in the order repeat, point, fold."""

    points: tuple[Point, ...]
    draws: Callable[[], Sequence[Iterator[Cut]]]  # a fresh stream of cuts for each point
    description: str
    shuffled: bool = True

    @property
    def n_splits(self) -> int:
        return sum(point.repeats * point.folds for point in self.points)

    def __iter__(self) -> Iterator[Split]:
        streams = self.draws()
        for repeat in range(max(point.repeats for point in self.points)):
            for index, point in enumerate(self.points):
                for fold in range(point.folds if repeat < point.repeats else 0):
                    yield Split(*next(streams[index]), index, repeat, fold)


def schedule(points: Sequence[Point]) -> np.ndarray:
    """The point, repeat and fold of every split, in a plan's order, without drawing any."""
    blocks = []
    for index, point in enumerate(points):
        repeat, fold = np.divmod(np.arange(point.repeats * point.folds), point.folds)
        blocks.append(np.vstack([np.full_like(fold, index), repeat, fold]))
    table = np.hstack(blocks)
    return table[:, np.argsort(table[1], kind="stable")]


def count_repeats(repeats: Any, test_ratio: float, folds: int = 1) -> int:
    """`study.repeats` as a number, for splits with this n_test / n_train."""
    if repeats == "auto":
        splits = min(max(AUTO_INFORMATION / test_ratio, AUTO_MIN_SPLITS), AUTO_MAX_SPLITS)
        return math.ceil(round(splits / folds, 6))
    if isinstance(repeats, bool) or not isinstance(repeats, Integral) or int(repeats) < 1:
        raise InputError(f"study.repeats: {repeats!r} is neither a whole number from 1 nor auto.")
    return int(repeats)


def cut_from(train: np.ndarray, test: np.ndarray) -> Cut:
    return np.concatenate([test, train]), 0, len(test), len(train)


def cut_in_time(rows: Structure, train: np.ndarray, test: np.ndarray) -> Cut:
    """A cut whose training rows are earlier than its test rows, and share no group with them."""
    if rows.groups is not None:
        train = train[~np.isin(rows.groups[train], rows.groups[test])]
        if not len(train):
            raise InputError(
                "dataset.group with dataset.time leaves no training row: every earlier group "
                "also has later rows. Set only one of the two."
            )
    return cut_from(train, test)
