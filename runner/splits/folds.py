"""Plans that test every row once a repeat."""

import warnings
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    TimeSeriesSplit,
)

from runner.errors import InputError
from runner.splits.plan import (
    Plan,
    Point,
    Split,
    Structure,
    count_repeats,
    cut_in_time,
)

INNER_FOLDS = 5


def fold_plan(rows: Structure, folds: Any, repeats: Any, seed: int, shuffle: bool) -> Plan:
    """Cross-validation for a number of folds, "loo", or a list of these."""
    listed = isinstance(folds, Iterable) and not isinstance(folds, str)
    values = dict.fromkeys(_checked(rows, value) for value in (folds if listed else [folds]))
    if not values:
        raise InputError("study.folds: the list is empty. Write 5, [2,5,10] or loo.")
    shuffle = shuffle and rows.time is None
    points = []
    for value in values:
        n_folds = _most_folds(rows) if value == "loo" else value
        n_repeats = count_repeats(repeats, 1 / max(n_folds - 1, 1), n_folds)
        points.append(Point(value, n_repeats if shuffle and value != "loo" else 1, n_folds))
    if rows.time is not None:
        for point in points:
            for _ in _forward_cuts(rows, rows.time, point.folds):
                pass  # a clash of groups and time is refused now, not in the middle of a run
    return Plan(
        tuple(points),
        lambda: [_cuts(rows, point, seed, shuffle) for point in points],
        "leave-one-out" if list(values) == ["loo"] else _describe(rows, shuffle),
        shuffled=shuffle,
    )


def inner_splits(rows: Structure, outer: Split, seed: int, folds: int | None = None) -> list[Split]:
    """Folds within a split's training rows, for tuning, as positions in the whole table."""
    inner = rows.subset(outer.train)
    plan = fold_plan(
        inner, max(min(folds or INNER_FOLDS, _most_folds(inner)), 2), 1, seed, shuffle=True
    )
    train = outer.train
    return [
        outer._replace(train_rows=train[fold.train], test=train[fold.test], partition_of=0)
        for fold in plan
    ]


def _most_folds(rows: Structure) -> int:
    if rows.time is not None:
        return int(rows.time.max())
    return rows.n if rows.groups is None else int(rows.groups.max()) + 1


def _checked(rows: Structure, folds: Any) -> Any:
    if isinstance(folds, str) and folds.lower() == "loo":
        if rows.time is not None:
            raise InputError(
                "study.folds: loo would train on rows later than dataset.time allows. "
                "Use a number of folds."
            )
        return "loo"
    if not isinstance(folds, Integral) or int(folds) < 2:
        raise InputError(f"study.folds: {folds!r} is neither a whole number from 2 nor loo.")
    if int(folds) > _most_folds(rows):
        unit = "times" if rows.time is not None else "rows" if rows.groups is None else "groups"
        raise InputError(
            f"study.folds: there are too few {unit} for {folds} folds. "
            f"This table allows at most {_most_folds(rows)}."
        )
    return int(folds)


def _describe(rows: Structure, shuffle: bool) -> str:
    if rows.time is not None:
        return "forward folds in time order, so one repeat"
    kind = "group " if rows.groups is not None else "" if rows.classes is None else "stratified "
    return f"shuffled {kind}folds" if shuffle else f"unshuffled {kind}folds, so one repeat"


def _cuts(rows: Structure, point: Point, seed: int, shuffle: bool) -> Iterator[Split]:
    blank = np.empty(rows.n)
    if rows.time is not None:
        yield from _forward_cuts(rows, rows.time, point.folds)
    elif point.value == "loo" and rows.groups is not None:
        yield from (
            Split(*pair, rows.n) for pair in LeaveOneGroupOut().split(blank, groups=rows.groups)
        )
    elif point.value == "loo":
        every = np.arange(rows.n)
        yield from (Split(None, every[row : row + 1], rows.n) for row in range(rows.n))
    else:
        splitter = KFold
        if rows.groups is not None:
            splitter = GroupKFold
        elif rows.classes is not None and np.bincount(rows.classes).max() >= point.folds:
            splitter = StratifiedKFold
        # One generator for all repeats, as in RepeatedKFold.
        random = np.random.RandomState(seed) if shuffle else None
        for _ in range(point.repeats):
            draw = splitter(point.folds, shuffle=shuffle, random_state=random)
            pairs = draw.split(blank, rows.classes, rows.groups)
            with warnings.catch_warnings():
                # The rare_class finding says this, with the class's name.
                warnings.filterwarnings("ignore", "The least populated class")
                first = next(pairs)
            yield Split(*first, rows.n)
            yield from (Split(*pair, rows.n) for pair in pairs)


def _forward_cuts(rows: Structure, time: np.ndarray, folds: int) -> Iterator[Split]:
    """TimeSeriesSplit over the distinct times, so that equal times stay together."""
    order = np.argsort(time, kind="stable")
    sorted_time = time[order]
    for _, later in TimeSeriesSplit(folds).split(np.empty(time.max() + 1)):
        start, stop = np.searchsorted(sorted_time, [later[0], later[-1] + 1])
        yield cut_in_time(rows, order[:start], order[start:stop])
