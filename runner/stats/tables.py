"""The tables of a run."""

from typing import Any

import numpy as np
import pandas as pd

from runner.evaluate import TEST, TRAIN
from runner.stats.comparisons import compare_all
from runner.stats.diagnostics import diagnostic_tables
from runner.stats.estimates import Estimates
from runner.stats.intervals import NO_INTERVAL
from runner.study import StudyInfo

SUBSETS = np.array(["train", "test"], object)
STATISTICS = ["mean", "sd", "estimate", "ci_low", "ci_high", "n_splits", "n_undefined"]
COMPARED = ["difference", "ci_low", "ci_high", "t", "p_value", "p_adjusted", "prob_a_better"]


def make_tables(cells: Estimates) -> dict[str, pd.DataFrame]:
    tables = {"scores": _scores(cells), "summary": _summary(cells)}
    if len(cells.study.labels) > 1:
        tables["comparison"] = _comparison(cells)
    if cells.ledger.chosen:
        tables["tuning"] = _tuning(cells)
    if cells.study.diagnostics and cells.data is not None:
        tables |= diagnostic_tables(cells.ledger, cells.data)
    return tables


def _with_axis(columns: dict[str, Any], study: StudyInfo) -> pd.DataFrame:
    """A frame in which the column `place`, of positions on the axis, gives way to the axis."""
    kinds = {type(value) for value in study.values}
    values = pd.Series(
        study.values, dtype=object if len(kinds) > 1 and kinds - {int, float} else None
    )
    named = {}
    for name, column in columns.items():
        if name != "place":
            named[name] = column
        elif study.axis:
            named[study.axis] = values.array.take(np.asarray(column, int))
    return pd.DataFrame(named, copy=False)


def _from_rows(rows: list[tuple[Any, ...]], names: list[str], study: StudyInfo) -> pd.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return _with_axis(dict(zip(names, map(list, columns), strict=True)), study)


def _split_columns(cells: Estimates, model: np.ndarray, split: np.ndarray) -> dict[str, Any]:
    ledger, models = cells.ledger, cells.study.models
    own_place = np.array([-1 if place is None else place for _, place in models])[model]
    return {
        "model": pd.array([label for label, _ in models], dtype="str").take(model),
        "place": np.where(own_place < 0, ledger.point[split], own_place),
        "repeat": ledger.repeat[split],
        "fold": ledger.fold[split],
    }


def _scores(cells: Estimates) -> pd.DataFrame:
    ledger, study = cells.ledger, cells.study
    by_point = np.argsort(ledger.point, kind="stable")
    model, position, subset = np.nonzero((ledger.done[..., None] & (ledger.sizes > 0))[:, by_point])
    split = by_point[position]
    columns = _split_columns(cells, model, split) | {
        "n_train": ledger.sizes[split, TRAIN],
        "n_test": ledger.sizes[split, TEST],
        "subset": pd.array(SUBSETS, dtype="str").take(subset),
    }
    for column, metric in enumerate(study.metrics):
        columns[metric.name] = ledger.values[model, split, subset, column]
    return _with_axis(columns, study)


def _summary(cells: Estimates) -> pd.DataFrame:
    study, rows = cells.study, []
    for cell in cells.cells.values():
        count, mean, sd = (array.tolist() for array in cell.moments)
        n_splits, share = len(cell.splits), cell.sizes[TRAIN] / study.n_rows
        for subset in np.flatnonzero(cell.sizes):
            for column, metric in enumerate(study.metrics):
                rows.append(
                    (
                        *(cell.label, cell.place, SUBSETS[subset], metric.name),
                        *(mean[subset][column], sd[subset][column], cell.estimates[subset, column]),
                        *(cell.intervals[column] if subset == TEST else NO_INTERVAL),
                        *(n_splits, n_splits - count[subset][column], share),
                    )
                )
    names = ["model", "place", "subset", "metric", *STATISTICS]
    # Only groups and equal times keep a split from reaching the size that was asked for.
    if study.axis == "train_size" and (study.grouped or study.timed):
        names.append("train_fraction")
    return _from_rows([row[: len(names)] for row in rows], names, study)


def _comparison(cells: Estimates) -> pd.DataFrame:
    study = cells.study
    rows = [
        (pair.a.label, pair.b.label, place, metric.name, *values)
        for place in range(len(study.values))
        for pair in compare_all(cells.at(place))
        for metric, *values in zip(
            study.metrics, *(getattr(pair, n) for n in COMPARED), strict=True
        )
    ]
    return _from_rows(rows, ["model_a", "model_b", "place", "metric", *COMPARED], study)


def _tuning(cells: Estimates) -> pd.DataFrame:
    chosen = [
        (model, split, param, str(value))
        for (model, split), params in sorted(cells.ledger.chosen.items())
        for param, value in params.items()
    ]
    model, split, param, value = zip(*chosen, strict=True)
    columns = _split_columns(cells, np.array(model), np.array(split))
    return _with_axis(columns | {"param": list(param), "value": list(value)}, cells.study)
