"""A bar on a terminal, and a line about a long wait anywhere."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from runner.evaluate.scores import ScoreTable
from runner.models import BASELINE

LONG_SECONDS = 30
CORRECTED_BEYOND = 1.5  # the factor by which the total must change for another line
BAR: dict[str, Any] = {
    "leave": False,
    "delay": 0.5,
    "bar_format": "{l_bar}{bar}| {n_fmt}/{total_fmt} fits [{elapsed}{postfix}]",
}


class Progress:
    """Of a whole run, whose studies follow one another. Without a name, nothing is shown."""

    def __init__(
        self,
        name: str | None = None,
        deadline: float | None = None,
        afterwards: Callable[[float], float] | None = None,
    ) -> None:
        self.name, self.shown, self.deadline = name, name is not None, deadline or math.inf
        self._began, self._announced = time.time(), 0.0
        self._afterwards = afterwards or (lambda total: 0.0)
        self._bar: tqdm | None = None
        self._later: Callable[[], float] = float

    def begin(self, title: str, table: ScoreTable, later: Callable[[], float] = float) -> None:
        """A study starts. `later` gives the seconds that the studies after it will take."""
        self.close()
        self._later = later
        if self.shown and sys.stderr.isatty():
            done = table.done[_fitted(table)]
            self._bar = tqdm(desc=title, total=done.size, initial=int(done.sum()), **BAR)

    def update(self, table: ScoreTable, seconds_left: float | None) -> None:
        """`seconds_left` is for this study, if that is known yet."""
        if self._bar is not None:
            self._bar.update(int((table.done | table.failed)[_fitted(table)].sum()) - self._bar.n)
        if seconds_left is None:
            return
        now = time.time()
        seconds = max(min(seconds_left + self._later(), self.deadline - now), 0)
        total = now - self._began + seconds
        wait = f"about {duration(seconds + self._afterwards(total))} to go"
        if self._bar is not None:
            self._bar.set_postfix_str(wait, refresh=False)
        known = self._announced / CORRECTED_BEYOND < total < self._announced * CORRECTED_BEYOND
        if seconds > LONG_SECONDS and not known:
            self._announced = total
            tqdm.write(f"{self.name}: {wait}.", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds if seconds < 20 else round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def _fitted(table: ScoreTable) -> list[bool]:
    return [label != BASELINE for label, _ in table.study.models]
