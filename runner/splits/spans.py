"""Lengths of time: `study.gap`, `study.window` and `study.horizon`."""

import re
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from runner.errors import InputError
from runner.splits.plan import is_count

# By NumPy's unit and a multiple of it. Months and years follow the calendar.
UNITS = {
    ("s", 1): ("s", "sec", "second"),
    ("s", 60): ("min", "minute"),
    ("s", 3600): ("h", "hr", "hour"),
    ("s", 86_400): ("d", "day"),
    ("s", 7 * 86_400): ("w", "week"),
    ("M", 1): ("mo", "month"),
    ("M", 12): ("y", "year"),
}
SPELLINGS = {word + s: unit for unit, words in UNITS.items() for word in words for s in ("", "s")}


class Span(NamedTuple):
    """Its methods take and give ranks among the distinct times; a stop is exclusive."""

    clock: np.ndarray  # a rising reading for each distinct time
    length: int  # on that clock

    def stop_before(self, start: int) -> int:
        """As a gap: where training stops if testing starts here."""
        return int(np.searchsorted(self.clock, self.clock[start] - self.length))

    def start_after(self, stop: int) -> int:
        """As a gap: where testing starts if training stops here."""
        return int(np.searchsorted(self.clock, self.clock[stop - 1] + self.length, "right"))

    def start_of(self, stop: int) -> int:
        """Of a period of this length."""
        return int(np.searchsorted(self.clock, self.clock[stop - 1] - self.length, "right"))

    def stop_of(self, start: int) -> int:
        return int(np.searchsorted(self.clock, self.clock[start] + self.length))

    def edges_to_end(self) -> np.ndarray:
        """Of periods of this length, the last of which ends with the table. None is empty."""
        period = (self.clock[-1] - self.clock) // self.length
        return np.append(np.flatnonzero(np.diff(period)) + 1, len(period))

    def edges_from(self, start: int) -> np.ndarray:
        """Of the whole periods of this length from here on. None is empty."""
        start = int(np.searchsorted(self.clock, self.clock[start - 1], "right"))
        if start == len(self.clock):
            return np.array([start])
        end = self.clock[-1] + max(int(np.median(np.diff(self.clock))), 1)
        period = (np.append(self.clock[start:], end) - self.clock[start]) // self.length
        return start + np.append(0, np.flatnonzero(np.diff(period)) + 1)


def parse_span(value: Any, key: str, n_times: int, times: np.ndarray | None) -> Span | None:
    """From a number of distinct times, a timedelta or text such as 7d. `times` are distinct."""
    least = 0 if key == "study.gap" else 1
    if value is None:
        return None
    if not isinstance(value, np.timedelta64) and is_count(value, least):
        return Span(np.arange(n_times), int(value)) if value else None
    unit, length = _duration(value)
    if length < least:
        raise InputError(
            f"{key}: {value!r} is neither a whole number of distinct times from {least} nor a "
            "duration such as 30min, 12h, 7d, 2w, 3mo or 1y."
        )
    if times is None or times.dtype.kind != "M":
        raise InputError(
            f"{key}: {value!r} is a duration, but dataset.time holds no dates. "
            "Give a whole number of distinct times."
        )
    return Span(times.astype(f"datetime64[{unit}]").astype(np.int64), length) if length else None


def _duration(value: Any) -> tuple[str, int]:
    """In microseconds or months; a negative length if it is no duration."""
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] in ("Y", "M"):
        return "M", int(value.astype("timedelta64[M]").astype(np.int64))
    if isinstance(value, timedelta | np.timedelta64):
        return "us", int(np.timedelta64(value, "us").astype(np.int64))
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([a-z]+)", str(value).strip().lower())
    if not match or match[2] not in SPELLINGS:
        return "us", -1
    unit, multiple = SPELLINGS[match[2]]
    length = float(match[1]) * multiple
    if unit == "M":
        return unit, int(length) if length.is_integer() else -1
    return "us", round(length * 1e6)
