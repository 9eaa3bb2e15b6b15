"""How long studies will take that have not begun, from the fits of one that has."""

from numbers import Integral

import numpy as np

from runner.data import Dataset
from runner.evaluate.scores import TEST, TRAIN, ScoreTable
from runner.models import BASELINE
from runner.studies import STUDIES
from runner.study import StudyConfig


def workload(options: StudyConfig, data: Dataset) -> float:
    """The training rows of all the splits of such a study, roughly; it draws no split."""
    try:
        study = STUDIES[options.kind](data, (), options, 0)
    except (ValueError, IndexError):  # it does not suit this table, or it needs its models
        return float(data.n_rows)
    total = 0.0
    for point in study.plan.points:
        if study.axis != "train_size":
            rows = data.n_rows * (1 - 1 / max(point.folds, 2))
        else:
            rows = point.value * (1 if isinstance(point.value, Integral) else data.n_rows)
        total += rows * point.repeats * point.folds
    return total


def seconds_for(rows: float, table: ScoreTable) -> float:
    """For this many training rows, at the pace of the model that has done best so far."""
    study = table.study
    fitted = [
        model
        for model, (label, _) in enumerate(study.models)
        if rows and label != BASELINE and table.done[model].any()
    ]
    if not fitted:
        return 0.0
    merits = [np.nan_to_num(table.values[m, table.done[m], TEST, 0]).mean() for m in fitted]
    best = fitted[int(np.argmax(study.lead.sign * np.array(merits)))]
    done = table.done[best]
    return (
        rows
        * float(np.median(table.seconds[best, done] / table.sizes[done, TRAIN]))
        / table.workers
    )
