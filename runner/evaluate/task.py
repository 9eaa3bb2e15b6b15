"""What a worker does: fit some models on some splits, and score them."""

import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from runner.engines import Batch, Fitted, Stack
from runner.errors import one_line
from runner.evaluate.job import Job
from runner.metrics import TRAINING_SUPPORT, Predictions, Sample, entries, score
from runner.splits import Split
from runner.study import StudyInfo

REUSED_BYTES = 31 * 2**20
Family = tuple[int, ...]  # positions of models that one call of an engine fits


class Task(NamedTuple):
    families: tuple[Family, ...]
    first: int  # the position of the first split in the plan
    splits: Sequence[Split]
    step: int  # splits in a batch: fixed, so that rounding never depends on the workers
    stacked: bool = False

    @property
    def models(self) -> list[int]:
        return [model for family in self.families for model in family]


@dataclass(frozen=True)
class Scored:
    """One model on consecutive splits."""

    model: int
    first: int
    sizes: np.ndarray  # (splits, 2): n_train and n_test
    values: np.ndarray | None = None  # (splits, 2, metrics): train and test; None after an error
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    chosen: dict[str, Any] | None = None
    kept: dict[str, np.ndarray] = field(default_factory=dict)  # predictions, a row each


def run_task(job: Job, task: Task, threads: int = 1) -> tuple[list[Scored], float]:
    """The task's scores, and the seconds that they took."""
    began, results = time.perf_counter(), []
    kind = Stack if task.stacked else Batch
    # Once glibc has seen a block this large freed, it reuses the memory of a batch's arrays.
    # Otherwise it returns them to the system each time, and page faults double the cost.
    np.empty(REUSED_BYTES, np.uint8)
    # One BLAS thread: workers do not compete, and sums round alike in every process.
    with _thread_pools(len(sys.modules)).limit(limits=1), sklearn.config_context(**job.settings):
        for start in range(0, len(task.splits), task.step):
            batch = kind(job.workspace, task.splits[start : start + task.step], threads)
            for family in task.families:
                results += _attempt(job, family, batch, task.first + start)
    return results, time.perf_counter() - began


def failure(model: int, first: int, splits: Sequence[Split], error: str) -> Scored:
    return Scored(model, first, _sizes(splits), error=error)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can add one."""
    return ThreadpoolController()


def _attempt(job: Job, family: Family, batch: Batch, first: int) -> list[Scored]:
    """An error is narrowed down, so that it costs one model one split."""
    try:
        return _fit_and_score(job, family, batch, first)
    except Exception as error:
        if len(family) > 1:
            return [each for model in family for each in _attempt(job, (model,), batch, first)]
        if len(batch.splits) == 1:
            return [failure(family[0], first, batch.splits, one_line(error))]
    return [
        each
        for member in range(len(batch.splits))
        for each in _attempt(job, family, batch.part(member, member + 1), first + member)
    ]


def _fit_and_score(job: Job, family: Family, batch: Batch, first: int) -> list[Scored]:
    results = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert caught is not None
        for model, start, stop, (fitted, said) in _fits(job, family, batch, caught):
            part, predictions = batch.part(start, stop), fitted.predictions
            sizes = part.once("sizes", partial(_sizes, part.splits))
            values = _scores(job.layout, part, fitted)
            kept = _kept(job.layout, part.splits, predictions, first + start)
            results.append(
                Scored(model, first + start, sizes, values, None, said, fitted.chosen, kept)
            )
    return results


class _Outcome(NamedTuple):
    fitted: Fitted
    warnings: list[str]

    def likeness(self) -> Any:
        """Consecutive splits that are alike in this can share a record."""
        predictions, chosen = self.fitted
        return self.warnings, chosen, predictions.scores is None, predictions.probabilities is None


def _fits(
    job: Job, family: Family, batch: Batch, caught: list[warnings.WarningMessage]
) -> Iterator[tuple[int, int, int, _Outcome]]:
    """A model, the start and the stop of some of the batch's splits, and its fits on these."""
    engine, models = job.engines[family[0]], [job.models[model] for model in family]

    def outcomes(part: Batch) -> Iterator[_Outcome]:
        caught.clear()
        for fitted in engine.fit(models, part):
            yield _Outcome(fitted, list(dict.fromkeys(one_line(each.message) for each in caught)))

    at_once = engine.batched or len(batch.splits) == 1
    if at_once or engine.takes_stacks:
        together = outcomes(batch) if at_once else list(outcomes(batch))
        # Only fitting them again, one by one, tells which of a stack's splits warned.
        if at_once or not caught:
            for model, outcome in zip(family, together, strict=True):
                yield model, 0, len(batch.splits), outcome
            return
    by_model = zip(*[list(outcomes(single)) for single in batch.singles], strict=True)
    for model, by_split in zip(family, by_model, strict=True):
        stop = 0
        for (said, chosen, *_), alike in groupby(by_split, _Outcome.likeness):
            parts = [outcome.fitted.predictions for outcome in alike]
            start, stop = stop, stop + len(parts)
            yield model, start, stop, _Outcome(Fitted(Predictions.joined(parts), chosen), said)


def _sizes(splits: Sequence[Split]) -> np.ndarray:
    return np.array([(split.n_train, split.n_test) for split in splits])


def _scores(layout: StudyInfo, batch: Batch, fitted: Fitted) -> np.ndarray:
    values = np.full((len(batch.splits), 2, len(layout.scored)), np.nan)
    if batch.splits[0].n_train:
        needed = layout.scored[: len(layout.metrics) + TRAINING_SUPPORT]
        values[:, 0, : len(needed)] = score(needed, Sample(batch.train, fitted.predictions))
    values[:, 1] = score(layout.scored, Sample(batch.test, fitted.predictions))
    return values


def _kept(
    layout: StudyInfo, splits: Sequence[Split], predictions: Predictions, first: int
) -> dict[str, np.ndarray]:
    """The first repeat's predictions, where the report shows them or an estimate needs them."""
    points = range(len(layout.points))
    keeps = [
        layout.judged_by_rows(point) or (layout.diagnostics and point == 0) for point in points
    ]
    members = [m for m, split in enumerate(splits) if split.repeat == 0 and keeps[split.point]]
    if not members:
        return {}
    rows, is_test = [splits[member].test for member in members], [True] * len(members)
    if layout.diagnostics and layout.points[0].folds == 1 and splits[0].point == 0:
        members, rows, is_test = [*members, 0], [*rows, splits[0].train], [*is_test, False]
    counts = [len(piece) for piece in rows]
    member, row = np.repeat(members, counts), np.concatenate(rows)
    kept = {"split": first + member, "row": row, "is_test": np.repeat(is_test, counts)}
    kept["values"] = predictions.at(member, row)
    for name in ("scores", "probabilities"):
        if (array := getattr(predictions, name)) is not None:
            kept[name] = entries(array, member, row)
    return kept
