"""Runs a queue's tasks: in this process while that is quicker, else on workers."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from runner.engines import Batch, choose_engine, isolate
from runner.evaluate.pool import Pool
from runner.evaluate.schedule import RECENT_TASKS, TaskQueue
from runner.evaluate.scores import Scores
from runner.evaluate.task import Task, narrowed, record, run_task
from runner.models import from_sklearn, nested_estimators
from runner.splits import Split

WORKER_START_SECONDS = 2.5
IDLE_SHARE = 0.25  # of the cores; workers would not do much better than threads that leave less
# On a table this large one fit can be long, so trying one here first would idle the other cores.
LARGE_ROWS = 20_000
LARGE_WORK = 20_000_000  # fits × trees × rows that are sure to outlast the start of the workers
QUICK_PACKAGES = ("sklearn.linear_model", "sklearn.naive_bayes", "sklearn.discriminant_analysis")


class WorkerDied(Exception):
    def __str__(self) -> str:
        return "the worker process died on this split each time (a crash, or too little memory)"


@dataclass
class Dispatcher:
    queue: TaskQueue
    pool: Pool
    accept: Callable[[list[Scores], Sequence[Split]], None]
    workers: int = 1  # processes that are running the tasks
    cores_used: tuple[float, ...] = (1.0,)  # by this process's threads, in its last few tasks
    steady_after: int = RECENT_TASKS  # tasks, of which the recent ones then paid for no import
    on_workers: bool = False

    @property
    def steady(self) -> bool:
        """Whether the queue's paces can be trusted."""
        queue = self.queue
        slow = max(queue.paces.values(), default=0) > 2 * WORKER_START_SECONDS
        return queue.timed_tasks >= (2 if slow else self.steady_after)

    def seconds_left(self, stop: int) -> float:
        return self.queue.seconds_left(stop) / self.workers

    def run(self, stop: int) -> None:
        """Do what is lacking among the first `stop` splits."""
        tasks = self.queue.tasks(stop)
        if not self.on_workers and self._run_here(tasks):
            return
        while lost := self._run_on_workers(tasks):
            for task in lost:
                self._retry(task)

    def _run_here(self, tasks: Iterator[Task]) -> bool:
        """Return whether all are done, as against left for the workers."""
        study, cores = self.queue.study, self.pool.workers
        # A study of one large fit lets BLAS and OpenMP use the cores, as scikit-learn would.
        alone = study.plan.n_splits == 1 and study.data.n_rows >= LARGE_ROWS
        while not self._needs_workers():
            if (task := next(tasks, None)) is None:
                return True
            began = time.process_time()
            library_threads = cores if alone and not self.queue.batched else 1
            results, seconds = run_task(study, task, cores, library_threads)
            if any(choose_engine(study.models[model], study)[0].threaded for model in task.models):
                self.cores_used = (*self.cores_used[-2:], (time.process_time() - began) / seconds)
            self._finish(task, results, seconds)
        self.on_workers, self.workers = True, cores
        self.steady_after += self.queue.timed_tasks + cores
        return False

    def _needs_workers(self) -> bool:
        queue, workers, study = self.queue, self.pool.workers, self.queue.study
        if self.pool.client is not None:
            return True
        if workers == 1:
            return False
        n_splits = study.plan.n_splits
        left = queue.fits_left(n_splits)
        engines = {model: choose_engine(study.models[model], study)[0] for model in left}
        fitted = {m: n for m, n in left.items() if not (engines[m].batched or engines[m].threaded)}
        if queue.timed_tasks:
            # The first task also pays for imports, and the next few are too small for threads.
            warm = queue.timed_tasks >= (2 if fitted or queue.batched else RECENT_TASKS)
            reliable = warm or (bool(fitted) and max(queue.paces.values()) > WORKER_START_SECONDS)
            idle = 1 - max(self.cores_used) / max(min(workers, sum(left.values())), 1)
            saving = queue.seconds_left(n_splits) * idle
            return reliable and idle > IDLE_SHARE and saving > WORKER_START_SECONDS
        estimators = {model: study.models[model].estimator for model in fitted}
        slow = {m: n for m, n in fitted.items() if not _usually_quick(estimators[m])}
        rows = study.data.n_rows
        trees = sum(n * (getattr(estimators[m], "n_estimators", 0) or 1) for m, n in slow.items())
        if sum(slow.values()) > 1 and (rows >= LARGE_ROWS or rows * trees >= LARGE_WORK):
            return True
        # In a worker, a crash of code from outside scikit-learn costs only its split.
        parts = (part for each in estimators.values() for part in nested_estimators(each))
        return self.pool.isolates and not all(map(from_sklearn, parts))

    def _run_on_workers(self, tasks: Iterable[Task]) -> list[Task]:
        """Until one of the workers dies; return the tasks then unfinished."""
        out: dict[int, Task] = {}
        recorded = (out.setdefault(position, task) for position, task in enumerate(tasks))
        try:
            with closing(self.pool.run(self.queue.study, recorded)) as arrivals:
                for position, results, seconds in arrivals:
                    self._finish(out.pop(position), results, seconds)
        except self.pool.lost_worker:
            pass
        return list(out.values())

    def _retry(self, task: Task) -> None:
        """Alone, so that a second death is its own; then in pieces, to find which fit kills."""
        study, splits = self.queue.study, task.splits

        def run_piece(models: Sequence[int], members: Sequence[int]) -> list[None]:
            alive = [model for model in models if not self.queue.table.stopped[model]]
            batches = task.batches if len(members) > 1 else [[splits[members[0]]]]
            piece = task._replace(families=narrowed(task.families, alive), batches=batches)
            with warnings.catch_warnings(action="ignore"):  # joblib's are not about the fits
                if alive and self._run_on_workers([piece]):
                    raise WorkerDied
            return [None] * len(models)

        for attempt in isolate(run_piece, task.models, range(len(splits)), (WorkerDied,)):
            if attempt.error is not None:
                own = [splits[member] for member in attempt.splits]
                self.accept([record(attempt.model, Batch(study, own), attempt)], own)

    def _finish(self, task: Task, results: list[Scores], seconds: float) -> None:
        self.queue.learn(task, seconds)
        self.queue.table.workers = self.workers
        self.accept(results, task.splits)


def _usually_quick(estimator: object) -> bool:
    """Even on a large table, a few such fits take less than starting the workers."""
    return type(estimator).__module__.startswith(QUICK_PACKAGES)
