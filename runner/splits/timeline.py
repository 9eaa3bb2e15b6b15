"""Splits that train on the past. They go by distinct times, so equal times stay together."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from runner.errors import InputError
from runner.splits.plan import Note, Plan, Point, Split, Structure, count_repeats, is_count
from runner.splits.spans import Span, parse_span

TIME_KEYS = ("gap", "window", "horizon")
FEWEST_TEST_ROWS = 10  # of an origin that `study.repeats` adds
SWEEP_ORIGINS = 10  # that reach back over half of the table

Period = tuple[int, int]  # a start and a stop, as ranks among the distinct times


def is_panel(rows: Structure) -> bool:
    """Whether most rows in the first three quarters of the time have a group that recurs later."""
    if rows.groups is None or rows.time is None:
        return False
    late = rows.time > 0.75 * rows.time.max()
    return bool(np.isin(rows.groups[~late], rows.groups[late]).mean() > 0.5)


class Timeline:
    def __init__(self, rows: Structure) -> None:
        assert rows.time is not None
        self.rows, self.panel = rows, is_panel(rows)
        self.order = np.argsort(rows.time, kind="stable")
        # How many rows precede each distinct time, and then the end.
        self.rows_before = np.append(0, np.bincount(rows.time).cumsum())
        self.n_times = len(self.rows_before) - 1
        if self.n_times < 2:
            raise InputError("dataset.time has a single value, so it cannot be split.")
        times = None if rows.times is None else rows.times[self.order[self.rows_before[:-1]]]
        self.gap, self.window, self.horizon = (
            parse_span(getattr(rows, key), f"study.{key}", self.n_times, times) for key in TIME_KEYS
        )

    def split(self, test: Period, first: int = 0, latest: int | None = None) -> Split:
        """Train from the time `first` up to the gap, or on the `latest` of those rows."""
        stop = self.training_stop(test[0])
        first = max(first, self.window.start_of(stop)) if self.window else first
        train, tested = (
            self.order[self.rows_before[start] : self.rows_before[end]]
            for start, end in ((first, stop), test)
        )
        if (groups := self.rows.groups) is not None and not self.panel:
            train = train[~np.isin(groups[train], groups[tested])]
            if not len(train):
                raise InputError(
                    "dataset.group with dataset.time leaves a split no training row: every "
                    "earlier group also has test rows. Use fewer splits, or only one of the two."
                )
        return Split.of(train[-latest:] if latest else train, tested, self.rows.n)

    def training_stop(self, test_start: int) -> int:
        return self.gap.stop_before(test_start) if self.gap else test_start

    def test_start(self, n_train: int, stop: int | None = None) -> int:
        """After about this many training rows and the gap, in a table that ends at `stop`."""
        stop = stop or self.n_times
        edge = 1 + int(np.abs(self.rows_before[1:stop] - n_train).argmin())
        start = self.gap.start_after(edge) if self.gap else edge
        if start >= stop:
            raise InputError(
                f"study.gap: {self.rows.gap} leaves no test row after {n_train:,} training rows. "
                "Shorten it, or use a smaller size."
            )
        return start

    def folds(self, n_folds: int) -> list[Period]:
        """The test periods of `TimeSeriesSplit`, less those that have no past to train on."""
        span = self.horizon or Span(np.arange(self.n_times), self.n_times // (n_folds + 1))
        edges = span.edges_to_end()[-n_folds - 1 :].tolist()
        return [test for test in pairwise(edges) if self.training_stop(test[0])]

    def origins(self, start: int, repeats: Any) -> list[Period]:
        """Test periods that follow one another from `start`."""
        left = self.n_times - start
        if not self.horizon:
            sizable = max((self.rows.n - self.rows_before[start]) // FEWEST_TEST_ROWS, 1)
            count = self._count_origins(repeats, left, min(left, sizable))
            return list(pairwise((start + np.arange(count + 1) * left // count).tolist()))
        tests = list(pairwise(self.horizon.edges_from(start).tolist()))
        if not tests:
            raise InputError(
                f"study.horizon: {self.rows.horizon} is longer than the {left:,} distinct times "
                "after the training rows. Shorten it, or use a smaller size."
            )
        count = self._count_origins(repeats, len(tests), len(tests))
        if self.rows.origins is not None:
            return tests[:count]
        return [tests[origin * len(tests) // count] for origin in range(count)]

    def earlier_ends(self, repeats: Any) -> list[int]:
        """Where the table ended at each origin of a sweep, latest first."""
        most = self.n_times // 2
        count = self._count_origins(repeats, most, min(most, SWEEP_ORIGINS))
        step = max(most // max(count, SWEEP_ORIGINS), 1)
        return [self.n_times - origin * step for origin in range(count)]

    def test_period(self, start: int, stop: int) -> Period:
        return start, min(stop, self.horizon.stop_of(start)) if self.horizon else stop

    def plan(
        self,
        points: Sequence[Point],
        draws: Callable[[], Sequence[Iterator[Split]]],
        kind: str,
        unused: dict[str, str],
    ) -> Plan:
        keys = [f"{key} {getattr(self.rows, key)}" for key in TIME_KEYS if getattr(self, key)]
        notes: tuple[Note, ...] = ()
        if self.panel:
            message = (
                "The same groups recur over time, so splits go by time alone, and the scores are "
                "for later rows of known groups. To score new groups, leave dataset.time out."
            )
            notes = (Note("panel", "info", message),)
        description = ", ".join([kind, *keys])
        plan = Plan(tuple(points), draws, description, shuffled=False, notes=notes, unused=unused)
        if self.rows.groups is not None and not self.panel:
            for _ in plan:
                pass  # a clash of groups and time is refused now, not in the middle of a run
        return plan

    def rolling_plan(
        self, sizes: Sequence[Any], count: int, repeats: Any, split: Callable[[int, int], Split]
    ) -> Plan:
        """`split` takes the place of a size and of one of `count` origins."""
        unused = {}
        if self.rows.origins is not None:
            unused["repeats"] = "study.repeats: study.origins replaces it. Set only one of the two."
        elif repeats != "auto" and count < repeats:
            unused["repeats"] = (
                f"study.repeats: with dataset.time, a repeat is a rolling origin, and this table "
                f"suits at most {count}, not {repeats}. Lower it, or set study.origins instead."
            )

        def stream(size: int) -> Iterator[Split]:
            return (split(size, origin) for origin in range(count))

        kind = f"{count} rolling origins in time order" if count > 1 else "in time order"
        points = [Point(size, count) for size in sizes]
        return self.plan(points, lambda: list(map(stream, range(len(sizes)))), kind, unused)

    def _count_origins(self, repeats: Any, possible: int, suitable: int) -> int:
        origins = self.rows.origins
        if origins is None:
            return int(min(count_repeats(repeats, 1.0), suitable))
        if not is_count(origins):
            raise InputError(f"study.origins: {origins!r} is not a whole number from 1.")
        if origins > possible:
            raise InputError(
                f"study.origins: only {possible:,} fit in this table, not {origins}. Lower it"
                + (", or shorten study.horizon." if self.horizon else ".")
            )
        return int(origins)
