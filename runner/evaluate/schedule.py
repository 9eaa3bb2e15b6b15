"""How a study's fits are cut into tasks."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice

import numpy as np
import sklearn

from runner.engines import choose_engine, families
from runner.evaluate.scores import ScoreTable
from runner.evaluate.task import Family, Task, narrowed, sums_losses
from runner.models import encoded_width
from runner.splits import Split
from runner.study import Study

BATCH_CELLS = 2**19  # splits × rows of a batch that suits the processor's cache
MAX_CELLS = 2**21  # and of the largest batch or task
SMALL_CELLS = 2**13  # rows × classes of a table on which scoring costs more in calls than in sums
TASK_SECONDS = 0.5
GROWTH = 4  # from one task to the next
FEW_SPLITS = 20
RECENT_TASKS = 5


class TaskQueue:
    """The work of models that pass over the splits together, in tasks sized by the pace so far."""

    def __init__(
        self, study: Study, table: ScoreTable, members: list[Family], batched: bool, keeps_all: bool
    ) -> None:
        self.study, self.table, self.families = study, table, members
        self.batched, self.keeps_all = batched, keeps_all
        self.models = [model for _, models in members for model in models]
        self.timed_tasks = 0
        self._recent: dict[int, list[float]] = {}
        self._task_splits = 1
        self._splits, self._drawn = iter(study.plan), 0
        self._batch_splits = _batched_size(study) if batched else _scored_together(study, members)

    @property
    def paces(self) -> dict[int, float]:
        """Seconds a split, by model. A median, since first tasks also import and compile."""
        return {model: statistics.median_low(paces) for model, paces in self._recent.items()}

    def learn(self, task: Task, seconds: float) -> None:
        n_splits = sum(map(len, task.batches))
        for model in task.models:
            pace = seconds / n_splits / len(task.models)
            self._recent[model] = [*self._recent.get(model, []), pace][-RECENT_TASKS:]
        self.timed_tasks += 1
        fitting = TASK_SECONDS / max(sum(self.paces.values()), 1e-9)
        cells = BATCH_CELLS if sums_losses(self.study.info) else MAX_CELLS  # losses fill memory too
        most = cells // self.study.data.n_rows
        self._task_splits = max(
            min(int(fitting), GROWTH * max(self._task_splits, n_splits), most), 1
        )

    def fits_left(self, stop: int) -> dict[int, int]:
        """By model, among the first `stop` splits."""
        table = self.table
        counts = {
            model: np.count_nonzero(~(table.done[model, :stop] | table.failed[model, :stop]))
            for model in self.models
            if not table.stopped[model]
        }
        return {model: int(count) for model, count in counts.items() if count}

    def seconds_left(self, stop: int) -> float:
        """On one core. A model that has not been timed is taken to be as slow as the others."""
        paces = self.paces
        usual = statistics.fmean(paces.values()) if paces else 0.0
        return sum(n * paces.get(model, usual) for model, n in self.fits_left(stop).items())

    def tasks(self, stop: int) -> Iterator[Task]:
        """The work that the table lacks among the first `stop` splits."""
        splits, self._drawn = islice(self._splits, stop - self._drawn), stop
        batches: list[list[Split]] = []
        for batch in self._batches(splits):
            batches.append(batch)
            if sum(map(len, batches)) >= self._task_splits:
                yield from self._lacking(batches)
                batches = []
            if self.table.stopped[self.models].all():
                return
        yield from self._lacking(batches)

    def _batches(self, splits: Iterator[Split]) -> Iterator[list[Split]]:
        # Leave-one-out touches few of a batch's cells. Its sums depend on a batch's other splits,
        # so those are fixed.
        single_rows = max(2 * MAX_CELLS // self.study.data.n_rows, 1)

        def kind(split: Split) -> tuple[bool, bool, int]:
            stretch = split.fold // single_rows if len(split.test) == 1 else -1
            return split.partition_of > 0, split.target is None, stretch

        def size(stretch: int) -> int:
            if self.batched:
                return self._batch_splits if stretch < 0 else single_rows
            return min(self._batch_splits, self._task_splits) or 1

        for (_, _, stretch), alike in groupby(splits, kind):
            while batch := list(islice(alike, size(stretch))):
                yield batch

    def _lacking(self, batches: list[list[Split]]) -> Iterator[Task]:
        """A task for each set of models that lack the same splits."""
        table, positions = self.table, [split.position for batch in batches for split in batch]
        alike = defaultdict(list)
        for model, done in zip(
            self.models, table.done[np.ix_(self.models, positions)], strict=True
        ):
            if not (done.all() or table.stopped[model]):
                alike[done.tobytes()].append(model)
        for models in alike.values():
            done, own = table.done[models[0]], batches
            if done[positions].any():
                own = [[split for split in batch if not done[split.position]] for batch in batches]
            wanted = narrowed(self.families, models)
            # With few splits, only the models can keep the workers busy.
            apart = len(table.point) < FEW_SPLITS and not self.batched
            for members in [[family] for family in wanted] if apart else [wanted]:
                dense = self._batch_splits > 0
                yield Task(
                    members, list(filter(None, own)), dense, self.keeps_all, sklearn.get_config()
                )


def task_queues(study: Study, table: ScoreTable, keeps_all: bool) -> list[TaskQueue]:
    """One queue for the engines that take splits in batches, and one for the others."""
    engines = [choose_engine(model, study)[0] for model in study.models]
    members: dict[bool, list[Family]] = {True: [], False: []}
    for engine, models in families(study.models, engines):
        # Stratified splits are slow to draw, so there the baseline does not get a pass of its own.
        members[engine.batched and study.data.task == "regression"].append((engine.name, models))
    return [TaskQueue(study, table, own, kind, keeps_all) for kind, own in members.items() if own]


def _scored_together(study: Study, members: list[Family]) -> int:
    """How many splits that are fitted one by one are scored in a batch; 0 on a large table."""
    data = study.data
    outputs = max(len(data.classes), 1)
    if data.n_rows * outputs > SMALL_CELLS or any(m.needs == "estimator" for m in study.metrics):
        return 0
    # The batch holds each split's prepared rows, and the predictions of one family.
    width = encoded_width(data) + outputs * max(len(models) for _, models in members)
    return max(BATCH_CELLS // (data.n_rows * width), 1)


def _batched_size(study: Study) -> int:
    """Whole repeats where they fit, since the splits of a repeat share their sums."""
    rows, repeat = study.data.n_rows, len(study.plan.points)
    if repeat * rows > MAX_CELLS:
        return max(MAX_CELLS // rows, 1)
    return max(BATCH_CELLS // (repeat * rows), 1) * repeat
