"""The tables of a run."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from runner.evaluate import TEST, TRAIN
from runner.models import BASELINE
from runner.stats.ablation import ablation_tables
from runner.stats.bootstrap import bootstrap_tables
from runner.stats.comparisons import compare_all
from runner.stats.diagnostics import diagnostic_tables
from runner.stats.estimates import Estimate, Estimates
from runner.stats.intervals import NO_INTERVAL
from runner.stats.periods import period_tables
from runner.stats.permutations import permutation_tables
from runner.study import StudyInfo

SUBSETS = np.array(["train", "test"], object)
STATISTICS = ["mean", "sd", "estimate", "ci_low", "ci_high", "n_splits", "n_undefined", "mc_error"]
COMPARED = ["difference", "ci_low", "ci_high", "t", "p_value", "p_adjusted", "prob_a_better"]
# Each gives the tables of one kind of study, and none for the others.
MORE_TABLES: tuple[Callable[[Estimates], dict[str, pd.DataFrame]], ...] = (
    period_tables,
    bootstrap_tables,
    permutation_tables,
    ablation_tables,
)


def make_tables(estimates: Estimates) -> dict[str, pd.DataFrame]:
    study = estimates.study
    tables = {"scores": _scores(estimates), "summary": _summary(estimates)}
    if len(study.labels) > 1:
        tables["comparison"] = _comparison(estimates)
    if chosen := _chosen(estimates):
        tables["tuning"] = _tuning(estimates, chosen)
    if study.diagnostics and estimates.data is not None:
        tables |= diagnostic_tables(estimates.table, estimates.data)
    if rows := [_rows(each) for each in map(estimates.main, study.labels) if each and each.rows]:
        joined = {name: np.concatenate([each[name] for each in rows]) for name in rows[0]}
        joined["model"] = pd.array(study.labels, dtype="str").take(joined["model"])
        tables["rows"] = _with_axis(joined, study)
    if estimates.table.engines:
        tables["timings"] = _timings(estimates)
    for more in MORE_TABLES:
        tables |= more(estimates)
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


def _from_lines(lines: list[tuple[Any, ...]], names: list[str], study: StudyInfo) -> pd.DataFrame:
    columns = zip(*lines, strict=True) if lines else [()] * len(names)
    return _with_axis(dict(zip(names, map(list, columns), strict=True)), study)


def _split_columns(estimates: Estimates, model: np.ndarray, split: np.ndarray) -> dict[str, Any]:
    table, models = estimates.table, estimates.study.models
    own_place = np.array([-1 if place is None else place for _, place in models])[model]
    return {
        "model": pd.array([label for label, _ in models], dtype="str").take(model),
        "place": np.where(own_place < 0, table.point[split], own_place),
        "repeat": table.repeat[split],
        "fold": table.fold[split],
    }


def _scores(estimates: Estimates) -> pd.DataFrame:
    table, study = estimates.table, estimates.study
    by_point = np.argsort(table.point, kind="stable")
    by_point = by_point[table.point[by_point] < len(study.axis_points)]
    model, position, subset = np.nonzero((table.done[..., None] & (table.sizes > 0))[:, by_point])
    split = by_point[position]
    columns = _split_columns(estimates, model, split) | {
        "n_train": table.sizes[split, TRAIN],
        "n_test": table.sizes[split, TEST],
        "subset": pd.array(SUBSETS, dtype="str").take(subset),
    }
    for column, metric in enumerate(study.metrics):
        columns[metric.name] = table.values[model, split, subset, column]
    return _with_axis(columns, study)


def _summary(estimates: Estimates) -> pd.DataFrame:
    study, lines = estimates.study, []
    extras = {}
    if study.task == "regression" and any(map(_repeats_rows, estimates.all)):
        extras["variance_share"] = _variance_share
    # Only groups and equal times keep a split from reaching the size that was asked for.
    if study.axis == "train_size" and (study.grouped or study.timed):
        extras["train_fraction"] = lambda each, subset: each.train_fraction
    for each in estimates.all:
        count, mean, sd = (array.tolist() for array in each.moments)
        n_splits, values = len(each.splits), each.estimates.tolist()
        for subset in np.flatnonzero(each.sizes).tolist():
            more = [extra(each, subset) for extra in extras.values()]
            lines += [
                (
                    *(each.label, each.place, SUBSETS[subset], metric.name),
                    *(mean[subset][column], sd[subset][column], values[subset][column]),
                    *(each.intervals[column] if subset == TEST else NO_INTERVAL),
                    *(n_splits, n_splits - count[subset][column]),
                    each.monte_carlo_errors[column] if subset == TEST else math.nan,
                    *more,
                )
                for column, metric in enumerate(study.metrics)
            ]
    return _from_lines(lines, ["model", "place", "subset", "metric", *STATISTICS, *extras], study)


def _repeats_rows(estimate: Estimate) -> bool:
    return estimate.rows is not None and estimate.rows.count.max() > 1


def _variance_share(estimate: Estimate, subset: int) -> float:
    return estimate.rows.variance_share if estimate.rows and subset == TEST else math.nan


def _rows(estimate: Estimate) -> dict[str, np.ndarray]:
    assert estimate.rows
    data, tested = estimate.rows.data, np.flatnonzero(estimate.rows.tested)
    mean, sd, loss = (column[tested] for column in estimate.rows.describe())
    return {
        "model": np.full(len(tested), estimate.study.labels.index(estimate.label)),
        "place": np.full(len(tested), estimate.place),
        "row": data.rows[tested],
        "actual": data.labels[tested],
        "n_tested": estimate.rows.count[tested].astype(int),
        "mean_prediction": mean,
        "sd_prediction": sd,
        "mean_loss": loss,
    }


def _timings(estimates: Estimates) -> pd.DataFrame:
    table = estimates.table
    lines = [
        (
            *(each.label, each.place, table.engines[each.model]),
            table.seconds[each.model, each.splits].mean(),
        )
        for each in estimates.all
        if each.label != BASELINE
    ]
    return _from_lines(lines, ["model", "place", "engine", "seconds_per_fit"], estimates.study)


def _comparison(estimates: Estimates) -> pd.DataFrame:
    study = estimates.study
    lines = [
        (pair.a.label, pair.b.label, place, metric.name, *values)
        for place in range(len(study.values))
        for pair in compare_all(estimates.at(place))
        for metric, *values in zip(
            study.metrics, *(getattr(pair, n) for n in COMPARED), strict=True
        )
    ]
    return _from_lines(lines, ["model_a", "model_b", "place", "metric", *COMPARED], study)


def _chosen(estimates: Estimates) -> list[tuple[int, int, str, str]]:
    table = estimates.table
    return [
        (model, split, param, str(value))
        for (model, split), params in sorted(table.chosen.items())
        if table.point[split] in estimates.study.axis_points
        for param, value in params.items()
    ]


def _tuning(estimates: Estimates, chosen: list[tuple[int, int, str, str]]) -> pd.DataFrame:
    model, split, param, value = zip(*chosen, strict=True)
    columns = _split_columns(estimates, np.array(model), np.array(split))
    return _with_axis(columns | {"param": list(param), "value": list(value)}, estimates.study)
