"""Worker processes, through joblib: on this machine, or on a Dask cluster."""

import atexit
import io
import logging
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from operator import getitem
from typing import Any
from uuid import uuid4

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from runner.errors import InputError, suggest
from runner.evaluate.scores import Scores
from runner.evaluate.task import Task, run_task
from runner.processes import become_worker
from runner.study import Study

BACKENDS = ("loky", "dask")
CONNECT_SECONDS = 10
Arrival = tuple[int, list[Scores], float]  # a task's position, its scores and its seconds
_current_study: dict[str, Study] = {}


@dataclass
class Pool:
    """Starts nothing until it is given tasks."""

    workers: int
    isolates: bool = False  # run others' estimators in workers even for a short study
    client: Any = None  # of a Dask cluster
    lost_worker: tuple[type[BaseException], ...] = (TerminatedWorkerError,)
    _backends: dict[str, Any] = field(default_factory=dict)

    def run(self, study: Study, tasks: Iterable[Task]) -> Generator[Arrival, None, None]:
        """Results in the order in which the workers finish them."""
        token = study.once("token", lambda: uuid4().hex)
        with self._configured(study, token):
            parallel = Parallel(
                -1 if self.client else self.workers, batch_size=1, return_as="generator_unordered"
            )
        # As bytes, since joblib would keep each large array in a file until the last task ends.
        outputs = parallel(
            delayed(_run_in_worker)(study, token, position, _pickled(task))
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

    def _configured(self, study: Study, token: str) -> Any:
        if self.client is None:
            return parallel_config("loky", initializer=become_worker, initargs=(os.getpid(),))
        if token not in self._backends:
            with parallel_config("dask", client=self.client, scatter=[study]) as settings:
                self._backends = {token: settings["backend"]}
        return parallel_config(self._backends[token])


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
        yield Pool(workers, isolates=n_jobs > 1)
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
        if not scheduler:
            client.run(_exit_quietly)
        yield Pool(sum(client.nthreads().values()), True, client, (KilledWorker, CancelledError))


def _local_cluster(workers: int) -> Any:
    """On loopback alone. Its workers ignore SIGINT; the parent handles it."""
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


def _exit_quietly() -> None:
    """On Python 3.14, a stopped worker's own Dask client raises as it is collected at exit."""
    atexit.register(setattr, sys, "unraisablehook", lambda error: None)


class _ViewPickler(pickle.Pickler):
    """The splits of a repeat are slices of one order of the rows, which is sent once."""

    def reducer_override(self, value: Any) -> Any:
        base = value.base if type(value) is np.ndarray else None
        if type(base) is not np.ndarray or not value.strides == base.strides == (base.itemsize,):
            return NotImplemented
        if value.dtype != base.dtype:
            return NotImplemented
        start = (value.ctypes.data - base.ctypes.data) // base.itemsize
        return getitem, (base, slice(start, start + len(value)))


def _pickled(task: Task) -> bytes:
    content = io.BytesIO()
    _ViewPickler(content, pickle.HIGHEST_PROTOCOL).dump(task)
    return content.getvalue()


def _run_in_worker(study: Study, token: str, position: int, task: bytes) -> Arrival:
    # The first copy of a study holds the caches that its earlier tasks filled.
    if token not in _current_study:
        _current_study.clear()
    return position, *run_task(_current_study.setdefault(token, study), pickle.loads(task))
