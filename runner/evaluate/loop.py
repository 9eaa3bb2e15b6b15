"""Fills a study's table of scores with whatever it lacks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from runner.evaluate.dispatch import Dispatcher
from runner.evaluate.pool import Pool
from runner.evaluate.progress import Progress
from runner.evaluate.schedule import GROWTH, task_queues
from runner.evaluate.scores import Scores, ScoreTable
from runner.splits import Split
from runner.study import Study

COPIED_CELLS = 50_000_000

Save = Callable[[list[Scores], Sequence[Split]], None]


class Deadline(NamedTuple):
    """As `time.time()` gives them: for the first repeat, and for further ones."""

    first: float
    further: float


def evaluate(
    study: Study,
    table: ScoreTable,
    pool: Pool,
    progress: Progress,
    save: Save | None = None,
    deadline: Deadline | None = None,
) -> int:
    """Hand each task's scores to `save` as they arrive. Return how many splits were reached."""
    n_splits = study.plan.n_splits

    def accept(results: list[Scores], splits: Sequence[Split]) -> None:
        for scores in results:
            table.add(scores)
        if save:
            save(results, splits)
        if progress.shown:
            steady = all(each.steady for each in dispatchers if each.queue.fits_left(n_splits))
            progress.update(table, seconds_left(n_splits) if steady else None)

    def seconds_left(stop: int) -> float:
        return sum(each.seconds_left(stop) for each in dispatchers)

    dispatchers = [
        Dispatcher(queue, _within_memory(pool, study) if queue.batched else pool, accept)
        for queue in task_queues(study, table, keeps_all=deadline is not None)
        if queue.fits_left(n_splits)
    ]
    reached, stop = 0, n_splits if deadline is None else 1
    while stop > reached:
        for dispatcher in dispatchers:
            dispatcher.run(stop)
        reached = stop
        if deadline is not None:
            stop = _affordable(table, reached, seconds_left, deadline)
    return reached


def _affordable(
    table: ScoreTable, reached: int, seconds_left: Callable[[int], float], deadline: Deadline
) -> int:
    """How far the next round goes: split by split in the first repeat, then in whole repeats."""
    ends = np.cumsum(np.bincount(table.repeat))
    if reached < ends[0]:
        stops, seconds = np.arange(reached + 1, ends[0] + 1), deadline.first - time.time()
    else:
        stops, seconds = ends[ends > reached], deadline.further - time.time()
    # Rounds grow step by step, since the pace is known better after each.
    stops = stops[: max(np.searchsorted(stops, GROWTH * reached, "right"), 1)]
    while len(stops) > 1 and seconds_left(stops[-1]) > seconds / 2:
        stops = stops[: len(stops) // 2]
    return int(stops[-1]) if len(stops) and seconds_left(stops[-1]) <= max(seconds, 0) else reached


def _within_memory(pool: Pool, study: Study) -> Pool:
    """Each worker of a batched engine holds its own copy of the table, and waits on memory."""
    cells = study.data.n_rows * max(len(study.data.features), 1)
    return replace(pool, workers=min(pool.workers, max(COPIED_CELLS // cells, 2)))
