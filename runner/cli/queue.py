"""Runs a multirun's waiting jobs, and shares its budget among them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runner import store
from runner.cli import single
from runner.cli.folder import manifest_if_any
from runner.cli.jobs import JobList
from runner.cli.status import complain, say
from runner.errors import InputError, one_line
from runner.evaluate import duration, open_pool
from runner.evaluate.progress import LONG_SECONDS
from runner.report.multirun import headline

LEAST_SHARE_SECONDS = 1  # of a budget; with less, a job would be all report and no fits


@dataclass(frozen=True)
class Queue:
    """The jobs that are to run, and what each needs in order to. Launchers pickle it."""

    folder: Path
    job_list: JobList
    waiting: list[int]
    overrides: list[str]
    command: str
    until: float | None  # when the budget ends
    width: int = 1  # jobs that run side by side

    def run_job(
        self, number: int, afterwards: Callable[[float], float] | None = None
    ) -> str | None:
        """Return its outcome in a few words. A failure is written down and hides no other job."""
        folder, position = self.folder / str(number), self.waiting.index(number)
        if position and self.until is not None and time.time() > self.until:
            return None
        folder.mkdir(exist_ok=True)
        (folder / store.ERROR_FILE).unlink(missing_ok=True)
        try:
            with store.hold(folder):
                if is_complete(folder):  # as when a cluster has queued it twice
                    return None
                ready = self.job_list.open(folder, self.overrides, self.command)
                config, until = ready.config, self._share(len(self.waiting) - position)
                with open_pool(config.n_jobs, config.backend, config.scheduler) as pool:
                    return headline(single.run(folder, ready, pool, until, afterwards))
        except OSError:
            raise  # a full disk would fail the others as well
        except Exception as error:
            record_error(folder, str(error) if isinstance(error, InputError) else one_line(error))
            return "failed"

    def line(self, number: int, outcome: str) -> str:
        place = f"{self.waiting.index(number) + 1} of {len(self.waiting)}"
        return f"Job {number} ({place}) {self.job_list.jobs[number].label}".strip() + f": {outcome}"

    def run_launched(self, number: int) -> None:
        if outcome := self.run_job(number):
            say(self.line(number, outcome))

    def run_in_turn(self) -> None:
        began = time.time()
        for done, number in enumerate(self.waiting):
            afterwards = partial(self._seconds_after, done, time.time() - began)
            job_began = time.time()
            if outcome := self.run_job(number, afterwards):
                left = afterwards(time.time() - job_began)
                wait = f"; about {duration(left)} to go" if left > LONG_SECONDS else ""
                say(self.line(number, outcome) + wait)

    def _seconds_after(self, done: int, spent: float, this_job: float) -> float:
        """For the jobs after this one, at the mean pace so far."""
        seconds = (len(self.waiting) - done - 1) * (spent + this_job) / (done + 1)
        return seconds if self.until is None else max(min(seconds, self.until - time.time()), 0)

    def _share(self, jobs_left: int) -> float | None:
        if self.until is None:
            return None
        now = time.time()
        share = (self.until - now) * self.width / jobs_left
        return min(now + max(share, LEAST_SHARE_SECONDS), self.until)


def is_complete(folder: Path) -> bool:
    return (manifest_if_any(folder) or {}).get("status") == "complete"


def record_error(folder: Path, message: str) -> None:
    complain(f"Job {folder.name} failed: {message}")
    folder.mkdir(exist_ok=True)
    store.write_file(folder / store.ERROR_FILE, message)
