"""What a worker does: fit some models on some splits, and score them."""

import sys
import time
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from runner.engines import ENGINES, Attempt, Batch, fit_and_score
from runner.errors import one_line
from runner.evaluate.row_sums import Columns
from runner.evaluate.scores import TEST, TRAIN, Scores
from runner.metrics import MOST_KEPT_CLASSES, TRAINING_SUPPORT, Predictions, Sample, entries, score
from runner.metrics.losses import row_terms
from runner.models import BASELINE
from runner.splits import Split
from runner.study import Study, StudyInfo

REUSED_BYTES = 31 * 2**20
# Past this many rows × points, plain means are steady enough, and row losses would cost memory.
MOST_SUMMED_CELLS = 100_000
MOST_KEPT_CELLS = 2**22
OUTPUTS = ("values", "scores", "probabilities")
Family = tuple[str, list[int]]  # an engine's name, and the models that one call of it fits


class Task(NamedTuple):
    families: list[Family]
    batches: list[list[Split]]
    dense: bool  # as in `Batch`
    keeps_all: bool  # keep the first repeat's predictions at every point
    settings: dict[str, object]  # scikit-learn's global ones, which workers do not inherit

    @property
    def models(self) -> list[int]:
        return [model for _, models in self.families for model in models]

    @property
    def splits(self) -> list[Split]:
        return [split for batch in self.batches for split in batch]


def narrowed(families: list[Family], models: Sequence[int]) -> list[Family]:
    """The families with only these models, less those that have none."""
    kept = ((name, [m for m in members if m in models]) for name, members in families)
    return [(name, members) for name, members in kept if members]


def run_task(
    study: Study, task: Task, threads: int = 1, library_threads: int = 1
) -> tuple[list[Scores], float]:
    """The task's scores, and the seconds that they took.

    With one BLAS and OpenMP thread, workers do not compete and sums round alike in every process.
    """
    began, results = time.perf_counter(), []
    # Once glibc has seen a block this large freed, it reuses the memory of a batch's arrays.
    # Otherwise it returns them to the system each time, and page faults double the cost.
    np.empty(REUSED_BYTES, np.uint8)
    measure = partial(_measure, task.keeps_all)
    libraries = _thread_pools(len(sys.modules))
    with libraries.limit(limits=library_threads), sklearn.config_context(**task.settings):
        for splits in task.batches:
            batch = Batch(study, splits, threads, task.dense)
            for engine, members in task.families:
                models = [study.models[model] for model in members]
                for attempt in fit_and_score(ENGINES[engine], models, batch, measure):
                    results.append(
                        record(members[attempt.model], batch.part(attempt.splits), attempt)
                    )
    return results, time.perf_counter() - began


def record(model: int, batch: Batch, attempt: Attempt) -> Scores:
    positions, sizes = _positions_and_sizes(batch)
    if attempt.error is not None:
        return Scores(model, positions, sizes, error=one_line(attempt.error))
    values, kept, losses, of_scorers = attempt.result
    warnings = attempt.warnings
    if of_scorers and batch.study.models[model].label != BASELINE:
        warnings = [said + of_scorers.get(member, []) for member, said in enumerate(warnings)]
    warnings = warnings if any(warnings) else []
    chosen = attempt.chosen if any(attempt.chosen) else []
    seconds = np.array(attempt.seconds)
    return Scores(model, positions, sizes, values, None, seconds, warnings, chosen, kept, losses)


def keeps_predictions(study: StudyInfo, point: int) -> bool:
    """Whether the report shows the first repeat's predictions, or an estimate needs them."""
    return study.diagnostics or study.judged_by_rows(point)


def sums_losses(study: StudyInfo) -> bool:
    points = len(study.axis_points)
    return points == 1 or points * study.n_rows <= MOST_SUMMED_CELLS


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can add one."""
    return ThreadpoolController()


def _positions_and_sizes(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    def tabulate() -> np.ndarray:
        return np.array([(each.position, each.n_train, each.n_test) for each in batch.splits])

    table = batch.once("sizes", tabulate)
    return table[:, 0], table[:, 1:]


def _measure(
    keeps_all: bool, batch: Batch, predictions: Predictions
) -> tuple[np.ndarray, Columns, Columns, dict[int, list[str]]]:
    """The scores, the predictions to keep, the test rows' losses, and what scorers warned of."""
    info, first = batch.study.info, batch.splits[0]
    values = np.full((len(batch.splits), 2, len(info.scored)), np.nan)
    tested = Sample(batch.test, predictions)
    if first.target is not None:  # a null distribution takes only the test scores
        values[:, TEST, : len(info.metrics)] = score(info.metrics, tested)
        return values, {}, {}, tested.warnings
    values[:, TEST] = score(info.scored, tested)
    if first.n_train:
        needed = info.scored[: len(info.metrics) + TRAINING_SUPPORT]
        values[:, TRAIN, : len(needed)] = score(needed, Sample(batch.train, predictions))
    kept = _kept(keeps_all, batch, predictions) if first.repeat == 0 else {}
    return values, kept, _losses(batch, predictions) if sums_losses(info) else {}, tested.warnings


def _losses(batch: Batch, predictions: Predictions) -> Columns:
    member, row = batch.once("tested", lambda: _flat([split.test for split in batch.splits]))
    outputs = _outputs(predictions, member, row)
    by_class = outputs.get("scores"), outputs.get("probabilities")
    return {"row": row} | row_terms(batch.truth, member, row, outputs["values"], *by_class)


def _flat(subsets: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row of each subset, the subset's position and the row."""
    return np.repeat(np.arange(len(subsets)), list(map(len, subsets))), np.concatenate(subsets)


def _outputs(
    predictions: Predictions, member: np.ndarray, row: np.ndarray, names: Sequence[str] = OUTPUTS
) -> Columns:
    arrays = {name: getattr(predictions, name) for name in names[1:]}
    distinct = {id(array): array for array in arrays.values() if array is not None}
    picked = {key: entries(array, member, row) for key, array in distinct.items()}
    by_class = {name: picked[id(array)] for name, array in arrays.items() if array is not None}
    return {"values": predictions.at(member, row)} | by_class


def _kept(keeps_all: bool, batch: Batch, predictions: Predictions) -> Columns:
    info, splits = batch.study.info, batch.splits
    keeps = [keeps_all or keeps_predictions(info, point) for point in range(len(info.points))]
    members = [m for m, split in enumerate(splits) if split.repeat == 0 and keeps[split.point]]
    if not members:
        return {}
    # With many classes, their scores are kept only where an estimate must come from them.
    n_classes, ranked = len(batch.truth.classes), any(m.needs != "values" for m in info.metrics)
    by_rows = any(map(info.judged_by_rows, range(len(info.points))))
    by_class = n_classes <= MOST_KEPT_CLASSES or (ranked and by_rows)
    # A holdout's training rows are shown too, unless their scores would fill the memory.
    shown = info.diagnostics and not (
        by_class and n_classes > MOST_KEPT_CLASSES and info.n_rows * n_classes > MOST_KEPT_CELLS
    )
    trained = [m for m in members if shown and info.points[splits[m].point].folds == 1]
    piece, row = _flat([splits[m].test for m in members] + [splits[m].train for m in trained])
    member = np.array(members + trained)[piece]
    where = {"split": _positions_and_sizes(batch)[0][member], "row": row}
    outputs = _outputs(predictions, member, row, OUTPUTS if by_class else OUTPUTS[:1])
    return where | {"is_test": piece < len(members)} | outputs
