"""Worker processes, through joblib: on this machine, or on a Dask cluster."""

import logging
import os
import pickle
import signal
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from runner.errors import InputError, suggest
from runner.evaluate.job import Job
from runner.evaluate.task import Scored, Task, run_task
from runner.processes import become_worker

BACKENDS = ("loky", "dask")
CONNECT_SECONDS = 10
Arrival = tuple[int, list[Scored], float]  # a task's position, its scores and its seconds
_current_job: dict[str, Job] = {}


@dataclass
class Pool:
    """Starts nothing until it is given tasks."""

    workers: int
    client: Any = None  # of a Dask cluster
    lost_worker: tuple[type[BaseException], ...] = (TerminatedWorkerError,)
    _backends: dict[str, Any] = field(default_factory=dict)

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Arrival, None, None]:
        """Results in the order in which the workers finish them."""
        with self._configured(job):
            parallel = Parallel(
                -1 if self.client else self.workers, batch_size=1, return_as="generator_unordered"
            )
        # As bytes, since joblib would keep each large array in a file until the last task ends.
        outputs = parallel(
            delayed(_run_in_worker)(job, position, pickle.dumps(task))
            for position, task in enumerate(tasks)
        )
        try:
            yield from outputs
        except self.lost_worker:
            self._backends.clear()  # its copy of the data may have been the last one
            raise
        finally:
            with warnings.catch_warnings(action="ignore"):  # about the tasks that this cancels
                outputs.close()

    def _configured(self, job: Job) -> Any:
        if self.client is None:
            return parallel_config("loky", initializer=become_worker, initargs=(os.getpid(),))
        if job.token not in self._backends:
            with parallel_config("dask", client=self.client, scatter=[job]) as settings:
                self._backends = {job.token: settings["backend"]}
        return parallel_config(self._backends[job.token])


def check_execution(n_jobs: int, backend: str, scheduler: str | None) -> None:
    if backend not in BACKENDS:
        raise InputError(f'backend: there is no "{backend}". {suggest(backend, BACKENDS)}')
    if scheduler and backend != "dask":
        raise InputError("scheduler: only Dask has one. Add backend=dask.")
    if n_jobs == 0:
        raise InputError("n_jobs: 0 would run nothing. Use 1 or more, or -1 for all cores.")


@contextmanager
def open_pool(
    n_jobs: int = -1, backend: str = "loky", scheduler: str | None = None
) -> Iterator[Pool]:
    check_execution(n_jobs, backend, scheduler)
    with parallel_config("loky"):
        workers = effective_n_jobs(n_jobs)
    if backend == "loky":
        yield Pool(workers)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError('backend: Dask is not installed. Add the "dask" extra.') from error
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(_local_cluster(workers))
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=60 * CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"scheduler: no Dask cluster answers at {scheduler}. {error}"
            ) from error
        yield Pool(sum(client.nthreads().values()), client, (KilledWorker, CancelledError))


def _local_cluster(workers: int) -> Any:
    """On loopback alone. Its workers inherit a deaf ear for Ctrl-C, which is ours to handle."""
    from distributed import LocalCluster

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )


def _run_in_worker(job: Job, position: int, task: bytes) -> Arrival:
    # The first copy of a job holds the caches that its earlier tasks filled.
    if job.token not in _current_job:
        _current_job.clear()
    return position, *run_task(_current_job.setdefault(job.token, job), pickle.loads(task))
