"""Training sizes, and the plans that go by them: holdouts, sweeps and learning curves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from runner.errors import InputError
from runner.splits.plan import Note, Plan, Point, Split, Structure, count_repeats
from runner.splits.shuffling import Shared, describe, nested, random_splits, shared_orders
from runner.splits.timeline import Timeline

MAX_SIZES = 1000
Size = int | float  # a count, or a fraction


def parse_sizes(sizes: Any, key: str, unit: str = "rows") -> list[Size]:
    """Distinct, rising sizes from "first:last:step", a list or a single size."""
    try:
        if isinstance(sizes, str) and ":" in sizes:
            first, last, step = map(_exact, sizes.split(":"))
            count = int((last - first) // step) + 1 if step > 0 and last >= first else 0
            numbers = [first + index * step for index in range(min(count, MAX_SIZES + 1))]
        elif isinstance(sizes, str):
            numbers = [_exact(size) for size in sizes.strip("[]").split(",")]
        else:
            numbers = [_exact(size) for size in (sizes if isinstance(sizes, Iterable) else [sizes])]
    except (InvalidOperation, ValueError, TypeError):
        numbers = []
    if not 0 < len(numbers) <= MAX_SIZES:
        raise InputError(
            f"{key}: {sizes!r} does not give 1 to {MAX_SIZES} sizes. "
            "Write 0.8, [0.6,0.8] or first:last:step, as in 0.5:0.95:0.05."
        )
    for number in numbers:
        if not number.is_finite() or number <= 0 or (number > 1 and number != int(number)):
            raise InputError(
                f"{key}: {number} is neither a fraction between 0 and 1 nor a count of {unit}."
            )
    if min(numbers) < 1 < max(numbers):
        raise InputError(f"{key}: {sizes!r} mixes fractions and counts of {unit}. Use one kind.")
    counts = max(numbers) > 1 or (min(numbers) == 1 and unit == "groups")
    return [int(number) if counts else float(number) for number in sorted(set(numbers))]


def sized_plan(
    rows: Structure, sizes: list[Size], repeats: Any, seed: int, shuffle: bool, key: str
) -> Plan:
    """Each size trains on its share of the rows and tests on all the others."""
    if rows.time is not None:
        timed = _sweep_in_time if len(sizes) > 1 else _holdout_in_time
        return timed(Timeline(rows), sizes, repeats, key)
    if not shuffle:
        return _ordered_plan(sizes, [_ordered_split(rows, size, key) for size in sizes])
    counts = [_count(size, rows, key) for size in sizes]
    points = tuple(
        Point(size, count_repeats(repeats, (rows.n_groups - n_train) / n_train))
        for size, n_train in zip(sizes, counts, strict=True)
    )

    def draws() -> list[Iterator[Split]]:
        orders = shared_orders(rows.n, seed)
        return [random_splits(rows, n_train, seed, orders) for n_train in counts]

    return Plan(points, draws, describe(rows, counts))


def growing_plan(
    rows: Structure, sizes: list[Size], repeats: Any, seed: int, shuffle: bool, key: str
) -> Plan:
    """A repeat's test rows are those that the largest size leaves; its training sets are nested."""
    if rows.time is not None:
        return _curve_in_time(Timeline(rows), sizes, repeats, key)
    if not shuffle:
        largest = _ordered_split(rows, sizes[-1], key)
        counts = [_count(size, _in_rows(rows), key) for size in sizes]
        if rows.unit == "groups":
            assert rows.groups is not None
            starts = np.flatnonzero(np.diff(rows.groups[largest.train], prepend=-1))
            counts = [largest.n_train - starts[-min(count, len(starts))] for count in counts]
        latest = [Split.of(largest.train[-count:], largest.test, rows.n) for count in counts]
        return _ordered_plan(sizes, latest)
    small, sizes = _under_one_group(sizes, rows)
    counts = [_count(size, rows, key) for size in sizes]
    n_repeats = count_repeats(repeats, (rows.n_groups - counts[-1]) / counts[-1])

    def repeats_of_sizes() -> Iterator[list[Split]]:
        random = np.random.default_rng(seed)
        for split in random_splits(rows, counts[-1], seed, shared_orders(rows.n, seed)):
            yield nested(rows, split, counts, random)

    points = tuple(Point(size, n_repeats) for size in sizes)
    description = f"{describe(rows, counts[-1:])}, fixed test rows"
    return _skipping(small, rows, Plan(points, _by_size(repeats_of_sizes, sizes), description))


def grown_plan(
    rows: Structure, given: Plan, sizes: list[Size], repeats: Any, seed: int, shuffle: bool
) -> Plan:
    """A learning curve within given splits. Sizes go by the smallest of their training sets."""
    splits, shuffle = list(given), shuffle and rows.time is None
    units = rows if shuffle else _in_rows(rows)
    smallest = min((units.subset(split.train) for split in splits), key=lambda each: each.n_groups)
    small, sizes = _under_one_group(sizes, smallest)
    counts = [_count(size, smallest, "study.sizes", may_take_all=True) for size in sizes]
    unused = {key: message for key, message in given.unused.items() if key != "shuffle"}
    n_repeats = len(splits)
    if shuffle and n_repeats == 1:  # then repeats draw other subsets of its training rows
        n_repeats = count_repeats(repeats, 1.0)
        del unused["repeats"]

    def repeats_of_sizes() -> Iterator[list[Split]]:
        random = np.random.default_rng(seed)
        for split in splits if splits[1:] else repeat(splits[0]):
            train = split.train
            if rows.time is not None:
                train = train[np.argsort(rows.time[train], kind="stable")]
                yield [Split.of(train[-count:], split.test, rows.n) for count in counts]
            elif shuffle:
                yield nested(rows, Split(random.permutation(train), split.test), counts, random)
            else:
                yield nested(units._replace(classes=None), split, counts, None)

    points = tuple(Point(size, n_repeats) for size in sizes)
    plan = replace(given, points=points, draws=_by_size(repeats_of_sizes, sizes), unused=unused)
    return _skipping(small, smallest, plan)


def _under_one_group(sizes: list[Size], rows: Structure) -> tuple[list[Size], list[Size]]:
    """The shares that would train on no group, and the other sizes, if there are any."""
    small = [size for size in sizes[:-1] if _exact(size) * rows.n_groups < 1]
    return ([], sizes) if rows.groups is None else (small, sizes[len(small) :])


def _skipping(small: list[Size], rows: Structure, plan: Plan) -> Plan:
    """A preset's sizes are skipped with a note, and the user's own are refused."""
    if not small:
        return plan
    problem = f"{small[-1]} of {rows.n_groups:,} groups leaves no training group"
    note = Note("skipped", "info", f"The curve starts at {plan.points[0].value}, since {problem}.")
    unused = {**plan.unused, "sizes": f"study.sizes: {problem}. Use a larger size."}
    return replace(plan, notes=(*plan.notes, note), unused=unused)


def _exact(number: Any) -> Decimal:
    # Twelve digits drop float noise such as 0.8999999999999999.
    return Decimal(f"{float(number):.12g}")


def _count(size: Size, rows: Structure, key: str, may_take_all: bool = False) -> int:
    """How many groups train or, without groups, how many rows: floor(size × n), exactly."""
    total, unit = rows.n_groups, "row" if rows.groups is None else "group"
    in_rows = isinstance(size, int) and rows.unit == "rows"
    if isinstance(size, int):
        count = size * total // rows.n if in_rows else size
    else:
        count = int(_exact(size) * total)
    limit = f"{rows.n:,} rows" if in_rows else f"{total:,} {unit}s"
    if may_take_all and count > total:
        raise InputError(f"{key}: {size} is more than the {limit} that the given splits train on.")
    if count >= total and not may_take_all:
        raise InputError(
            f"{key}: {size} leaves no test {unit} of {limit}. Use a fraction below 1, or at most "
            f"{(rows.n if in_rows else total) - 1:,} {rows.unit if in_rows else unit + 's'}."
        )
    if count < 1 and in_rows:
        raise InputError(
            f"{key}: {size} counts rows, and a group has {rows.n / total:.3g} on average. "
            "Set study.unit=groups to count groups, or use a larger size."
        )
    if count < 1:
        raise InputError(f"{key}: {size} of {limit} leaves no training {unit}. Use a larger size.")
    return count


def _in_rows(rows: Structure) -> Structure:
    """For splits in a fixed order, where sizes are of rows unless the user counts groups."""
    return rows if rows.unit == "groups" else rows._replace(groups=None)


def _by_size(
    repeats: Callable[[], Iterator[list[Split]]], sizes: Sequence[Size]
) -> Callable[[], list[Iterator[Split]]]:
    def draws() -> list[Iterator[Split]]:
        shared = Shared(repeats())
        return [map(itemgetter(place), shared.stream()) for place in range(len(sizes))]

    return draws


def _ordered_split(rows: Structure, size: Size, key: str) -> Split:
    """The first rows train, up to the nearest place that divides no group."""
    ranks = np.arange(rows.n)
    if rows.groups is not None:
        ranks = np.unique(rows.groups, return_index=True)[1][rows.groups]
    order = np.argsort(ranks, kind="stable")
    edges = np.flatnonzero(np.diff(ranks[order])) + 1
    if not len(edges):
        raise InputError("dataset.group has a single value, so it cannot be split.")
    count = _count(size, _in_rows(rows), key)
    edge = edges[count - 1 if rows.unit == "groups" else np.abs(edges - count).argmin()]
    return Split(order[:edge], order[edge:], rows.n)


def _ordered_plan(sizes: list[Size], splits: list[Split]) -> Plan:
    points = tuple(Point(size, 1) for size in sizes)
    description = "in the table's order, so one repeat"
    return Plan(points, lambda: [iter([split]) for split in splits], description, shuffled=False)


def _holdout_in_time(timeline: Timeline, sizes: list[Size], repeats: Any, key: str) -> Plan:
    """The size places the first origin. Later ones train on all their past."""
    start = timeline.test_start(_count(sizes[0], Structure(timeline.rows.n), key))
    tests = timeline.origins(start, repeats)
    return timeline.rolling_plan(
        sizes, len(tests), repeats, lambda _, origin: timeline.split(tests[origin])
    )


def _curve_in_time(timeline: Timeline, sizes: list[Size], repeats: Any, key: str) -> Plan:
    """At each origin, a size trains on that many of the latest rows."""
    counts = [_count(size, Structure(timeline.rows.n), key) for size in sizes]
    tests = timeline.origins(timeline.test_start(counts[-1]), repeats)

    def split(size: int, origin: int) -> Split:
        return timeline.split(tests[origin], latest=counts[size])

    return timeline.rolling_plan(sizes, len(tests), repeats, split)


def _sweep_in_time(timeline: Timeline, sizes: list[Size], repeats: Any, key: str) -> Plan:
    """Each origin is the same sweep on a part of the table."""
    rows_before = timeline.rows_before
    if isinstance(sizes[0], int):  # counts must fit at every origin, so the part starts later
        start = timeline.test_start(_count(sizes[-1], Structure(timeline.rows.n), key))
        tests = timeline.origins(start, repeats)
        parts = [(origin - tests[0][0], timeline.n_times) for origin, _ in tests]
    else:
        parts = [(0, stop) for stop in timeline.earlier_ends(repeats)]

    def test_period(size: Size, first: int, stop: int) -> tuple[int, int]:
        if isinstance(size, float):
            size = _count(size, Structure(int(rows_before[stop])), key)
        return timeline.test_period(timeline.test_start(rows_before[first] + size, stop), stop)

    periods = [[test_period(size, *part) for part in parts] for size in sizes]

    def split(size: int, origin: int) -> Split:
        return timeline.split(periods[size][origin], first=parts[origin][0])

    return timeline.rolling_plan(sizes, len(parts), repeats, split)
