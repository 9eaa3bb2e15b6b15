"""A split, and the plan that yields a study's splits in a fixed order."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from runner.data import Dataset
from runner.errors import InputError

# The estimate averages each row's losses, so its Monte Carlo error depends on how often a row is
# tested. Five times brings it to about a third of the standard error, or less.
AUTO_TESTS = 5
AUTO_MIN_SPLITS = 20
AUTO_MAX_SPLITS = 1000
MOST_CHECKED_SPLITS = 2000


class Split(NamedTuple):
    """Two lists of rows, by position in the table. A row may repeat, or be on neither side."""

    train_rows: np.ndarray | None  # None stands for all but the test rows, in the table's order
    test: np.ndarray
    partition_of: int = 0  # the table's rows, if each is known to be on exactly one side
    target: np.ndarray | None = None  # replaces `Dataset.y`, in a permutation test
    # Where it is in its plan.
    point: int = 0
    repeat: int = 0
    fold: int = 0
    position: int = 0

    @classmethod
    def of(cls, train: np.ndarray, test: np.ndarray, n_rows: int) -> "Split":
        """For rows that may or may not be a partition."""
        if len(train) + len(test) != n_rows:
            return cls(train, test)
        seen = np.zeros(n_rows, bool)
        seen[train] = seen[test] = True
        return cls(train, test, n_rows if seen.all() else 0)

    @property
    def train(self) -> np.ndarray:
        if self.train_rows is None:
            return np.delete(np.arange(self.partition_of), self.test)
        return self.train_rows

    @property
    def is_partition(self) -> bool:
        return self.partition_of > 0

    @property
    def n_train(self) -> int:
        return (
            self.partition_of - len(self.test) if self.train_rows is None else len(self.train_rows)
        )

    @property
    def n_test(self) -> int:
        return len(self.test)


class Structure(NamedTuple):
    """What splits must respect: how the rows go together, and the keys that qualify that."""

    n: int
    classes: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    times: np.ndarray | None = None  # what `time` ranks
    # As the `study.*` keys of these names.
    gap: Any = None
    window: Any = None
    horizon: Any = None
    origins: Any = None
    unit: str = "rows"

    @classmethod
    def of(cls, data: Dataset) -> "Structure":
        classes = data.y if data.task == "classification" else None
        return cls(data.n_rows, classes, data.groups, data.time, data.times)

    def subset(self, rows: np.ndarray) -> "Structure":
        classes, groups, time = (
            None if codes is None else np.unique(codes[rows], return_inverse=True)[1]
            for codes in (self.classes, self.groups, self.time)
        )
        times = None if self.times is None else self.times[rows]
        return self._replace(n=len(rows), classes=classes, groups=groups, time=time, times=times)

    @property
    def n_groups(self) -> int:
        """Without groups, each row is its own."""
        return self.n if self.groups is None else int(self.groups.max()) + 1


class Note(NamedTuple):
    """What a user should know about a plan. It becomes a finding."""

    code: str
    level: str
    message: str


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
    draws: Callable[[], Sequence[Iterator[Split]]]  # a fresh stream of splits for each point
    description: str
    shuffled: bool = True  # the splits are drawn at random from the whole table
    sides_overlap: bool = False  # some split has a row or a group on both sides
    notes: tuple[Note, ...] = ()
    # `study.*` keys that have no effect here, with the error for a user who has set one.
    unused: Mapping[str, str] = field(default_factory=dict)
    # "resubstitution" or "permutations", if the last point holds those and is not on the axis.
    reference: str | None = None

    @property
    def n_splits(self) -> int:
        return sum(point.repeats * point.folds for point in self.points)

    def __iter__(self) -> Iterator[Split]:
        streams, positions = self.draws(), count()
        for repeat in range(max(point.repeats for point in self.points)):
            for index, point in enumerate(self.points):
                for fold in range(point.folds if repeat < point.repeats else 0):
                    yield Split(*next(streams[index])[:4], index, repeat, fold, next(positions))


def schedule(points: Sequence[Point]) -> np.ndarray:
    """The point, repeat and fold of every split, in a plan's order, without drawing any."""
    blocks = []
    for index, point in enumerate(points):
        repeat, fold = np.divmod(np.arange(point.repeats * point.folds), point.folds)
        blocks.append(np.vstack([np.full_like(fold, index), repeat, fold]))
    table = np.hstack(blocks)
    return table[:, np.argsort(table[1], kind="stable")]


def periods(plan: Plan, time: np.ndarray) -> np.ndarray:
    """For each split, the first and last time of its training rows and of its test rows."""
    found = np.full((plan.n_splits, 2, 2), -1)
    for split in plan:
        for side, rows in enumerate((split.train, split.test)):
            if len(times := time[rows]):
                found[split.position, side] = times.min(), times.max()
    return found


def check_weights(plan: Plan, weights: np.ndarray | None) -> None:
    """Refuse a split with nothing to fit, or a point with nothing to score."""
    if weights is None or weights.all():
        return
    remedy = "Leave out the rows of weight 0, or split in another way."
    scored: dict[int, bool] = {}
    for split in islice(plan, MOST_CHECKED_SPLITS):
        if split.n_train and not weights[split.train].any():
            raise InputError(
                f"dataset.weight: every training row of split {split.position} has weight 0. "
                + remedy
            )
        scored[split.point] = scored.get(split.point) or bool(weights[split.test].any())
    if not all(scored.values()):
        raise InputError(f"dataset.weight: every test row has weight 0. {remedy}")


def is_count(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def count_repeats(repeats: Any, test_ratio: float, folds: int = 1) -> int:
    """`study.repeats` as a number, for splits with this n_test / n_train."""
    if repeats == "auto":
        splits = min(max(AUTO_TESTS * (1 + 1 / test_ratio), AUTO_MIN_SPLITS), AUTO_MAX_SPLITS)
        return math.ceil(round(splits / folds, 6))
    if not is_count(repeats):
        raise InputError(f"study.repeats: {repeats!r} is neither a whole number from 1 nor auto.")
    return int(repeats)
