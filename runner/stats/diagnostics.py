"""Tables about the predictions themselves, from the first repeat."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from runner.data import Dataset
from runner.evaluate import ScoreTable
from runner.metrics import Sample
from runner.metrics.classification import by_class
from runner.metrics.ranking import rank
from runner.metrics.sample import mean_where_defined
from runner.stats.resampling import TestedRows

CURVE_POINTS = 400
MOST_CURVES = 12
OUTCOMES = np.array([["TN", "FP"], ["FN", "TP"]])


def diagnostic_tables(ledger: ScoreTable, data: Dataset) -> dict[str, pd.DataFrame]:
    pieces = defaultdict(list)
    for model, (label, _) in enumerate(ledger.study.models):
        if kept := ledger.kept(model, 0):
            for name, columns in _of_model(kept, ledger, data):
                pieces[name].append(pd.DataFrame({"model": label, **columns}))
    return {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}


def _of_model(
    kept: dict[str, np.ndarray], ledger: ScoreTable, data: Dataset
) -> Iterator[tuple[str, dict[str, Any]]]:
    rows, predicted = kept["row"], kept["values"]
    where = {
        "row": data.rows[rows],
        "subset": pd.array(["train", "test"], "str").take(kept["is_test"] * 1),
    }
    fold = {"fold": ledger.fold[kept["split"]]} if ledger.study.axis == "folds" else {}
    if data.task == "regression":
        residual = data.y[rows] - predicted
        errors = {"residual": residual, "abs_error": np.abs(residual), "squared_error": residual**2}
        yield (
            "predictions",
            where | {"actual": data.y[rows], "predicted": predicted} | errors | fold,
        )
        return
    yield (
        "predictions",
        where | {"actual": data.labels[rows], "predicted": data.classes[predicted]} | fold,
    )
    sample = TestedRows.of(kept, data).sample
    yield "confusion", _confusion(sample, data)
    yield "classes", _classes(sample, data)
    if sample.predictions.scores is not None and len(data.classes) <= MOST_CURVES:
        for label in range(len(data.classes)) if data.positive is None else [data.positive]:
            if 0 < sample.rows.support[0, label] < sample.rows.count[0]:
                yield "curves", {"class": data.classes[label], **_curve(sample, label)}


def _confusion(sample: Sample, data: Dataset) -> dict[str, Any]:
    n = len(data.classes)
    counts = np.bincount(sample.rows.actual[0] * n + sample.predicted[0], minlength=n * n)
    actual, predicted = np.divmod(np.arange(n * n), n)
    columns = {
        "actual": data.classes[actual],
        "predicted": data.classes[predicted],
        "count": counts,
    }
    if data.positive is not None:
        columns["outcome"] = OUTCOMES[
            (actual == data.positive) * 1, (predicted == data.positive) * 1
        ]
    return columns


def _classes(sample: Sample, data: Dataset) -> dict[str, Any]:
    support = sample.rows.support[0]
    columns: dict[str, Any] = {"class": [*map(str, data.classes), "macro mean", "weighted mean"]}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, values in by_class(sample).items():
            weighted = np.nansum(values[0] * support) / support[~np.isnan(values[0])].sum()
            columns[name] = [*values[0], mean_where_defined(values)[0], weighted]
    return columns | {"support": np.append(support, [support.sum()] * 2).astype(int)}


def _curve(sample: Sample, label: int) -> dict[str, np.ndarray]:
    """Points of the ROC and precision-recall curves, thinned to what a plot can show."""
    ranking = rank(sample, label)
    true, false = (np.cumsum(part[0])[ranking.ends_tie[0]] for part in ranking[:2])
    travelled = np.floor((true / true[-1] + false / false[-1]) * CURVE_POINTS / 2)
    shown = np.append(np.diff(travelled) > 0, True)
    true, false = true[shown], false[shown]
    return {
        "false_positive_rate": false / false[-1],
        "recall": true / true[-1],
        "precision": true / (true + false),
    }
