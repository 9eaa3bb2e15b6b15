"""How a job is cut into tasks."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from runner.evaluate.job import Job
from runner.evaluate.scores import ScoreTable
from runner.evaluate.task import Family, Task
from runner.models import encoded_width
from runner.splits import Plan
from runner.study import StudyInfo

BATCH_CELLS = 2**19  # splits × rows of a batch that suits the processor's cache
MAX_CELLS = 2**21  # and of the largest batch or task
STACKED_CELLS = 2**13  # rows × classes of a table on which scoring costs more in calls than in sums
TASK_SECONDS = 0.5
GROWTH = 4  # from one task to the next
FEW_SPLITS = 20
RECENT_TASKS = 5


@dataclass
class Lane:
    """Models that pass over the splits together."""

    families: list[Family]
    batched: bool
    step: int
    stack: int = 0  # how many single splits are scored together, if they are
    task_steps: int = 1
    _recent: dict[int, list[float]] = field(default_factory=dict)
    timed_tasks: int = 0

    @property
    def models(self) -> list[int]:
        return [model for family in self.families for model in family]

    @property
    def paces(self) -> dict[int, float]:
        """Seconds a split, by model. A median, since first tasks also import and compile."""
        return {model: statistics.median_low(paces) for model, paces in self._recent.items()}

    def learn(self, task: Task, seconds: float) -> None:
        pace = seconds / len(task.splits) / len(task.models)
        for model in task.models:
            self._recent[model] = [*self._recent.get(model, []), pace][-RECENT_TASKS:]
        self.timed_tasks += 1
        fitting = TASK_SECONDS / max(sum(self.paces.values()) * self.step, 1e-6)
        self.task_steps = max(min(int(fitting), GROWTH * self.task_steps), 1)

    def fits_left(self, ledger: ScoreTable) -> dict[int, int]:
        return {
            model: int(np.count_nonzero(~(ledger.done[model] | ledger.failed[model])))
            for model in self.models
            if not ledger.hopeless(model)
        }

    def seconds_left(self, ledger: ScoreTable) -> float:
        """On one core. A model that has not been timed is taken to be as slow as the others."""
        paces = self.paces
        usual = statistics.fmean(paces.values())
        return sum(n * paces.get(model, usual) for model, n in self.fits_left(ledger).items())

    def tasks(self, plan: Plan, ledger: ScoreTable) -> Iterator[Task]:
        """The work that the ledger lacks, in tasks sized by the pace so far."""
        splits, first = iter(plan), 0
        most_steps = max(MAX_CELLS // (self.step * ledger.study.n_rows), 1)
        while not all(map(ledger.hopeless, self.models)) and first < plan.n_splits:
            wanted = self._wanted(ledger, first)
            steps = 1
            while steps < min(self.task_steps, most_steps) and (
                self._wanted(ledger, first + steps * self.step) == wanted
            ):
                steps += 1
            chunk = list(islice(splits, steps * self.step))
            # With few splits, only the models can keep the workers busy.
            apart = plan.n_splits < FEW_SPLITS and not self.batched
            for families in [(family,) for family in wanted] if apart else [wanted]:
                if families:
                    yield Task(families, first, chunk, self.stack or self.step, self.stack > 0)
            first += len(chunk)

    def _wanted(self, ledger: ScoreTable, first: int) -> tuple[Family, ...]:
        done = ledger.done[:, first : first + self.step]
        lacking = (
            tuple(model for model in family if not done[model].all() and not ledger.hopeless(model))
            for family in self.families
        )
        return tuple(filter(None, lacking))


def make_lanes(job: Job) -> list[Lane]:
    """One lane for the engines that take splits in batches, and one for the others."""
    # Stratified splits are slow to draw, so there the baseline does not get a pass of its own.
    together = job.layout.task == "classification"
    families = defaultdict(list)
    for position, (model, engine) in enumerate(zip(job.models, job.engines, strict=True)):
        families[engine.batched and not together, engine.name, engine.family(model)].append(
            position
        )
    batched, single = (
        [tuple(members) for key, members in families.items() if key[0] == wanted]
        for wanted in (True, False)
    )
    lanes = [
        Lane(batched, True, _batch_size(job.layout)),
        Lane(single, False, 1, _stack_size(job, single)),
    ]
    return [lane for lane in lanes if lane.families]


def _stack_size(job: Job, families: list[Family]) -> int:
    """A stack holds each split's prepared rows, and the predictions of one family."""
    data = job.workspace.data
    outputs = max(len(data.classes), 1)
    if data.n_rows * outputs > STACKED_CELLS:
        return 0
    width = encoded_width(data.features) + outputs * max(map(len, families), default=0)
    return max(BATCH_CELLS // (data.n_rows * max(width, 1)), 1)


def _batch_size(layout: StudyInfo) -> int:
    """Whole repeats where they fit, since the splits of a repeat share their sums."""
    rows, repeat = layout.n_rows, len(layout.points)
    if repeat * rows > MAX_CELLS:
        return max(MAX_CELLS // rows, 1)
    if layout.leaves_one_out(0):  # which touches few of the cells
        return 2 * MAX_CELLS // rows
    return max(BATCH_CELLS // (repeat * rows), 1) * repeat
