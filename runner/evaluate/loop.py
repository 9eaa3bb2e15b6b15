"""Runs whatever a ledger lacks: in this process while that is quicker, else on workers."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from runner.evaluate.job import Job
from runner.evaluate.lanes import RECENT_TASKS, Lane, make_lanes
from runner.evaluate.pools import Pool
from runner.evaluate.progress import Progress
from runner.evaluate.scores import ScoreTable
from runner.evaluate.task import Scored, Task, failure, run_task
from runner.models import BASELINE, from_sklearn, nested_estimators
from runner.splits import Plan

WORKER_START_SECONDS = 2.5
IDLE_SHARE = 0.25  # of the cores; workers would not do much better than threads that leave less
# On a table this large one fit can be long, so trying one here first would idle the other cores.
LARGE_ROWS = 20_000
LARGE_WORK = 20_000_000  # fits × trees × rows that are sure to outlast the start of the workers
COPIED_CELLS = 50_000_000
KILLED = "the worker process died on this split each time (a crash, or too little memory)"

Save = Callable[[list[Scored]], None]


def evaluate(
    job: Job, plan: Plan, ledger: ScoreTable, pool: Pool, save: Save, title: str | None = None
) -> None:
    """Fill the ledger, and hand each task's scores to `save` as they arrive."""
    counted = [model.label != BASELINE for model in job.models]
    progress = Progress(title, sum(counted) * plan.n_splits, int(ledger.done[counted].sum()))
    with closing(progress):
        for lane in make_lanes(job):
            if not ledger.done[lane.models].all():
                own_pool = _within_memory(pool, job) if lane.batched else pool
                _Pass(job, lane, ledger, own_pool, save, progress).run(lane.tasks(plan, ledger))


def _within_memory(pool: Pool, job: Job) -> Pool:
    """Each worker of a batched engine holds its own copy of the table, and waits on memory."""
    cells = job.layout.n_rows * max(len(job.workspace.data.features), 1)
    return replace(pool, workers=min(pool.workers, max(COPIED_CELLS // cells, 2)))


@dataclass
class _Pass:
    job: Job
    lane: Lane
    ledger: ScoreTable
    pool: Pool
    save: Save
    progress: Progress
    cores_used: tuple[float, ...] = (1.0,)  # by this process's threads, in its last few tasks
    workers: int = 1  # that are running the tasks
    steady_after: int = RECENT_TASKS  # tasks, of which the recent ones then paid for no import

    def run(self, tasks: Iterator[Task]) -> None:
        while not self._needs_workers():
            if (task := next(tasks, None)) is None:
                return
            began = time.process_time()
            results, seconds = run_task(self.job, task, self.pool.workers)
            if any(self.job.engines[model].threaded for model in task.models):
                self.cores_used = (*self.cores_used[-2:], (time.process_time() - began) / seconds)
            self._accept(task, results, seconds)
        self.job.workspace.cache.clear()  # the workers fill their own
        self.workers = self.pool.workers
        self.steady_after += self.lane.timed_tasks + self.workers
        while lost := self._dispatch(tasks):
            for task in lost:
                self._retry(task)

    def _needs_workers(self) -> bool:
        lane, workers = self.lane, self.pool.workers
        if self.pool.client is not None:
            return True
        if workers == 1:
            return False
        left = lane.fits_left(self.ledger)
        engines = self.job.engines
        fitted = [
            model for model in left if not (engines[model].batched or engines[model].threaded)
        ]
        if lane.timed_tasks:
            # The first task also pays for imports, and the next few are too small for threads.
            warm = lane.timed_tasks >= (2 if fitted or lane.batched else RECENT_TASKS)
            reliable = warm or max(lane.paces.values()) > WORKER_START_SECONDS
            idle = 1 - max(self.cores_used) / max(min(workers, sum(left.values())), 1)
            saving = lane.seconds_left(self.ledger) * idle
            return reliable and idle > IDLE_SHARE and saving > WORKER_START_SECONDS
        return self._surely_long({model: left[model] for model in fitted}) or any(
            map(self._could_crash, fitted)
        )

    def _surely_long(self, fits: dict[int, int]) -> bool:
        estimators, rows = [model.estimator for model in self.job.models], self.job.layout.n_rows
        trees = sum(
            n * (getattr(estimators[m], "n_estimators", None) or 1) for m, n in fits.items()
        )
        return sum(fits.values()) > 1 and (rows >= LARGE_ROWS or rows * trees >= LARGE_WORK)

    def _could_crash(self, model: int) -> bool:
        """Code from outside scikit-learn runs in workers, where a crash costs only its split."""
        return not all(map(from_sklearn, nested_estimators(self.job.models[model].estimator)))

    def _dispatch(self, tasks: Iterable[Task]) -> list[Task]:
        """Run tasks on the workers until one of these dies; return those then unfinished."""
        out: dict[int, Task] = {}
        recorded = (out.setdefault(position, task) for position, task in enumerate(tasks))
        try:
            with closing(self.pool.run(self.job, recorded)) as arrivals:
                for position, results, seconds in arrivals:
                    self._accept(out.pop(position), results, seconds)
        except self.pool.lost_worker:
            pass
        return list(out.values())

    def _retry(self, task: Task) -> None:
        """Alone, so that a second death is its own; then fit by fit, to find which one kills."""
        models = task.models
        if all(map(self.ledger.hopeless, models)) or not self._dispatch([task]):
            return
        for model in models:
            for first, split in enumerate(task.splits, start=task.first):
                piece = task._replace(families=((model,),), first=first, splits=[split])
                if self.ledger.hopeless(model):
                    break
                if len(models) * len(task.splits) == 1 or self._dispatch([piece]):
                    self._record([failure(model, first, [split], KILLED)])

    def _accept(self, task: Task, results: list[Scored], seconds: float) -> None:
        self._record(results)
        lane = self.lane
        lane.learn(task, seconds)
        if lane.timed_tasks >= self.steady_after or seconds > 8 * WORKER_START_SECONDS:
            self.progress.expect(lane.seconds_left(self.ledger) / self.workers)

    def _record(self, results: list[Scored]) -> None:
        self.save(results)
        for scored in results:
            self.ledger.add(scored)
            if self.job.models[scored.model].label != BASELINE:
                self.progress.advance(len(scored.sizes))
