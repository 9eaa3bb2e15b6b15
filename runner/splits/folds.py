"""Cross-validation: plans that test each row once a repeat, and the folds that tuning uses."""

import warnings
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from runner.errors import InputError
from runner.splits.groups import classes_in_groups, dealt_folds, placed_folds
from runner.splits.plan import Note, Plan, Point, Split, Structure, count_repeats, is_count
from runner.splits.timeline import Timeline

INNER_FOLDS = 5


def fold_plan(
    rows: Structure, folds: Any, repeats: Any, seed: int, shuffle: bool, *, dealt: bool = False
) -> Plan:
    """Cross-validation for a number of folds, "loo", or a list of these.

    With classes and groups, `dealt` takes the quick way to stratify in the first repeat too.
    """
    listed = isinstance(folds, Iterable) and not isinstance(folds, str)
    values = list(dict.fromkeys(_checked(rows, value) for value in (folds if listed else [folds])))
    if not values:
        raise InputError("study.folds: the list is empty. Write 5, [2,5,10] or loo.")
    points = []
    for value in values:
        n_folds = rows.n_groups if value == "loo" else value
        n_repeats = count_repeats(repeats, 1 / max(n_folds - 1, 1), n_folds)
        points.append(Point(value, n_repeats if shuffle and value != "loo" else 1, n_folds))
    if rows.time is not None:
        return _forward_plan(rows, values)
    placed = cache(partial(placed_folds, rows, seed=seed if shuffle else None))

    def draw(point: Point) -> Iterator[Split]:
        # One generator for all repeats, as in RepeatedKFold.
        random = np.random.RandomState(seed) if shuffle else None
        if point.value == "loo":
            return _leave_one_out(rows)
        if rows.groups is not None and rows.classes is not None:
            return _stratified_groups(rows, point, random, None if dealt else placed(point.folds))
        return _k_fold(rows, point, random)

    description = "leave-one-out" if values == ["loo"] else _describe(rows, shuffle)
    notes = _scarce_classes(rows, [value for value in values if value != "loo"])
    return Plan(tuple(points), lambda: list(map(draw, points)), description, shuffle, notes=notes)


def inner_folds(
    rows: Structure, outer: Split, seed: int, folds: int | None = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds for tuning, as positions in `outer.train`. A repeated row's copies stay together."""
    if outer.target is not None and rows.classes is not None:
        rows = rows._replace(classes=outer.target)
    train, copy_of = outer.train, None
    if not outer.is_partition and np.bincount(train).max() > 1:
        train, copy_of = np.unique(train, return_inverse=True)
    inner = rows.subset(train)
    n_folds = max(min(folds or INNER_FOLDS, _most_folds(inner)), 2)
    if inner.time is None:
        splits = list(fold_plan(inner, n_folds, 1, seed, shuffle=True))
    else:
        timeline = Timeline(inner)
        splits = [timeline.split(test) for test in timeline.folds(_checked(inner, n_folds))]
        if not splits:
            raise InputError(f"study.gap: {rows.gap} leaves no fold to tune on. Shorten it.")
    if copy_of is None:
        return [(split.train, split.test) for split in splits]
    return [
        (np.flatnonzero(np.isin(copy_of, each.train)), np.flatnonzero(np.isin(copy_of, each.test)))
        for each in splits
    ]


def inner_splits(rows: Structure, outer: Split, seed: int, folds: int | None = None) -> list[Split]:
    """The same folds, as positions in the whole table."""
    whole = outer.train
    return [
        outer._replace(train_rows=whole[train], test=whole[test], partition_of=0)
        for train, test in inner_folds(rows, outer, seed, folds)
    ]


def _most_folds(rows: Structure) -> int:
    return rows.n_groups if rows.time is None else int(rows.time.max())


def _checked(rows: Structure, folds: Any) -> Any:
    if isinstance(folds, str) and folds.lower() == "loo":
        if rows.time is not None:
            raise InputError(
                "study.folds: loo would train on rows later than dataset.time allows. "
                "Use a number of folds."
            )
        return "loo"
    if not is_count(folds, 2):
        raise InputError(f"study.folds: {folds!r} is neither a whole number from 2 nor loo.")
    if int(folds) > _most_folds(rows):
        unit = "times" if rows.time is not None else "rows" if rows.groups is None else "groups"
        raise InputError(
            f"study.folds: there are too few {unit} for {folds} folds. "
            f"This table allows at most {_most_folds(rows)}."
        )
    return int(folds)


def _describe(rows: Structure, shuffle: bool) -> str:
    kind = "stratified " * (rows.classes is not None) + "group " * (rows.groups is not None)
    return f"shuffled {kind}folds" if shuffle else f"unshuffled {kind}folds, so one repeat"


def _scarce_classes(rows: Structure, folds: list[int]) -> tuple[Note, ...]:
    if rows.groups is None or rows.classes is None or not folds:
        return ()
    holders = np.bincount(classes_in_groups(rows)[1])
    if (fewest := holders[holders > 0].min()) >= max(folds):
        return ()
    advice = f"Use study.folds={fewest}, or loo." if fewest > 1 else "It needs more groups."
    message = (
        f"A class occurs in only {fewest} group{'s' * int(fewest > 1)}, so some of {max(folds)} "
        f"folds cannot test it, and their scores rest on the other classes. {advice}"
    )
    return (Note("class_in_few_groups", "warning", message),)


def _forward_plan(rows: Structure, values: list[int]) -> Plan:
    timeline = Timeline(rows)
    tests = [timeline.folds(n_folds) for n_folds in values]
    for n_folds, found in zip(values, tests, strict=True):
        if len(found) < n_folds:
            keys = [f"study.{key}" for key in ("horizon", "gap") if getattr(timeline, key)]
            raise InputError(
                f"study.folds: only {len(found)} of {n_folds} folds have earlier rows to train on. "
                f"Use fewer, or shorten {' or '.join(keys)}."
            )
    refusal = (
        "study.repeats: with dataset.time, folds go forward in one way only, so repeats would be "
        "the same. For more origins, raise study.folds."
    )
    return timeline.plan(
        [Point(n_folds, 1, n_folds) for n_folds in values],
        lambda: [map(timeline.split, each) for each in tests],
        "forward folds in time order, so one repeat",
        {"repeats": refusal},
    )


def _leave_one_out(rows: Structure) -> Iterator[Split]:
    if rows.groups is not None:
        return _by_fold(rows.groups, rows.n_groups)
    every = np.arange(rows.n)
    return (Split(None, every[row : row + 1], rows.n) for row in range(rows.n))


def _by_fold(folds: np.ndarray, n_folds: int) -> Iterator[Split]:
    for fold in range(n_folds):
        yield Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold), len(folds))


def _stratified_groups(
    rows: Structure, point: Point, random: np.random.RandomState | None, first: np.ndarray | None
) -> Iterator[Split]:
    # StratifiedGroupKFold shuffles only groups that tie, so its repeats would be much the same.
    for repeat in range(point.repeats):
        folds = dealt_folds(rows, point.folds, random) if repeat or first is None else first
        yield from _by_fold(folds, point.folds)


def _k_fold(rows: Structure, point: Point, random: np.random.RandomState | None) -> Iterator[Split]:
    splitter = KFold
    if rows.groups is not None:
        splitter = GroupKFold
    elif rows.classes is not None and np.bincount(rows.classes).max() >= point.folds:
        splitter = StratifiedKFold
    for _ in range(point.repeats):
        draw = splitter(point.folds, shuffle=random is not None, random_state=random)
        pairs = draw.split(np.empty(rows.n), rows.classes, rows.groups)
        with warnings.catch_warnings():
            # The rare_class finding says this, with the class's name.
            warnings.filterwarnings("ignore", "The least populated class")
            first = next(pairs)
        yield from (Split(train, test, rows.n) for train, test in chain([first], pairs))
