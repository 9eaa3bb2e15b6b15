"""The tables of a run."""

from collections.abc import Callable, Iterable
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
from runner.stats.periods import period_tables
from runner.stats.permutations import permutation_tables
from runner.study import StudyInfo

SUBSETS = pd.array(["train", "test"], dtype="str")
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
    study, frames = estimates.study, _Frames(estimates.study)
    tables = {"scores": _scores(estimates, frames), "summary": _summary(estimates, frames)}
    if len(study.labels) > 1:
        tables["comparison"] = _comparison(estimates, frames)
    if chosen := _chosen(estimates):
        tables["tuning"] = _tuning(estimates, frames, chosen)
    if study.diagnostics and estimates.data is not None:
        tables |= diagnostic_tables(estimates.table, estimates.data)
    if rows := [_rows(each) for each in map(estimates.main, study.labels) if each and each.rows]:
        joined = {name: np.concatenate([each[name] for each in rows]) for name in rows[0]}
        tables["rows"] = frames.make(joined)
    if estimates.table.engines:
        tables["timings"] = _timings(estimates, frames)
    for more in MORE_TABLES:
        tables |= more(estimates)
    return tables


class _Frames:
    """Makes frames from columns in which models, places, subsets and metrics are positions."""

    def __init__(self, study: StudyInfo) -> None:
        kinds = {type(value) for value in study.values}
        mixed = len(kinds) > 1 and kinds - {int, float}
        labels = pd.array([label for label, _ in study.models], dtype="str")
        self.axis = study.axis
        self.values: dict[str, Any] = dict.fromkeys(("model", "model_a", "model_b"), labels) | {
            "place": pd.Series(study.values, dtype=object if mixed else None).array,
            "subset": SUBSETS,
            "metric": pd.array([metric.name for metric in study.metrics], dtype="str"),
        }

    def make(self, columns: dict[str, Any], metrics: Iterable[Any] = ()) -> pd.DataFrame:
        named = {}
        for name, column in columns.items():
            if title := self.axis if name == "place" else name:
                values = self.values.get(name)
                named[title] = column if values is None else values.take(np.asarray(column, int))
        return pd.DataFrame(named | dict(metrics), copy=False)


def _split_columns(estimates: Estimates, model: np.ndarray, split: np.ndarray) -> dict[str, Any]:
    table, models = estimates.table, estimates.study.models
    own_place = np.array([-1 if place is None else place for _, place in models])[model]
    return {
        "model": model,
        "place": np.where(own_place < 0, table.point[split], own_place),
        "repeat": table.repeat[split],
        "fold": table.fold[split],
    }


def _scores(estimates: Estimates, frames: _Frames) -> pd.DataFrame:
    table, study = estimates.table, estimates.study
    by_point = np.argsort(table.point, kind="stable")
    by_point = by_point[table.point[by_point] < len(study.axis_points)]
    model, position, subset = np.nonzero((table.done[..., None] & (table.sizes > 0))[:, by_point])
    split = by_point[position]
    columns = _split_columns(estimates, model, split) | {
        "n_train": table.sizes[split, TRAIN],
        "n_test": table.sizes[split, TEST],
        "subset": subset,
    }
    values = table.values[model, split, subset, : len(study.metrics)].T.copy()
    return frames.make(columns, zip((each.name for each in study.metrics), values, strict=True))


def _summary(estimates: Estimates, frames: _Frames) -> pd.DataFrame:
    study, every = estimates.study, estimates.all
    n_metrics = len(study.metrics)
    # By statistic, estimate, subset and metric.
    values = np.full((7, len(every), 2, n_metrics), np.nan)
    shown = np.zeros(values.shape[1:], bool)
    for index, each in enumerate(every):
        values[:4, index] = np.array([*each.moments, each.estimates])[..., :n_metrics]
        values[4:6, index, TEST] = np.array(each.intervals[:n_metrics]).T
        values[6, index, TEST] = each.monte_carlo_errors
        shown[index] = each.sizes[:, None] > 0
    owner, subset, metric = np.nonzero(shown)
    count, mean, sd, estimate, low, high, mc_error = values[:, shown]
    identities = [(each.model, each.place, len(each.splits)) for each in every]
    model, place, n_splits = np.array(identities, int).reshape(-1, 3)[owner].T
    statistics = mean, sd, estimate, low, high, n_splits, n_splits - count.astype(int), mc_error
    columns = {"model": model, "place": place, "subset": subset, "metric": metric}
    columns |= zip(STATISTICS, statistics, strict=True)
    if study.task == "regression":
        shares = np.array([each.rows.variance_share if each.rows else np.nan for each in every])
        if not np.isnan(shares).all():
            columns["variance_share"] = np.where(subset == TEST, shares[owner], np.nan)
    # Only groups and equal times keep a split from reaching the size that was asked for.
    if study.axis == "train_size" and (study.grouped or study.timed):
        columns["train_fraction"] = np.array([each.train_fraction for each in every])[owner]
    return frames.make(columns)


def _comparison(estimates: Estimates, frames: _Frames) -> pd.DataFrame:
    n_metrics, places = len(estimates.study.metrics), range(len(estimates.study.values))
    pairs = [pair for place in places for pair in compare_all(estimates.at(place))]
    identities = [(pair.a.model, pair.b.model, pair.a.place) for pair in pairs]
    a, b, place = np.array(identities, int).reshape(-1, 3).repeat(n_metrics, axis=0).T
    columns = {"model_a": a, "model_b": b, "place": place, "metric": np.arange(len(a)) % n_metrics}
    for name in COMPARED:
        columns[name] = np.array([getattr(pair, name) for pair in pairs], float).ravel()
    return frames.make(columns)


def _rows(estimate: Estimate) -> dict[str, np.ndarray]:
    assert estimate.rows
    data, tested = estimate.rows.data, np.flatnonzero(estimate.rows.tested)
    mean, sd, loss = (column[tested] for column in estimate.rows.describe())
    return {
        "model": np.full(len(tested), estimate.model),
        "place": np.full(len(tested), estimate.place),
        "row": data.rows[tested],
        "actual": data.labels[tested],
        "n_tested": estimate.rows.count[tested].astype(int),
        "mean_prediction": mean,
        "sd_prediction": sd,
        "mean_loss": loss,
    }


def _timings(estimates: Estimates, frames: _Frames) -> pd.DataFrame:
    table, fitted = estimates.table, [each for each in estimates.all if each.label != BASELINE]
    columns = {
        "model": [each.model for each in fitted],
        "place": [each.place for each in fitted],
        "engine": pd.array([table.engines[each.model] for each in fitted], dtype="str"),
        "seconds_per_fit": np.array([table.seconds[e.model, e.splits].mean() for e in fitted]),
    }
    return frames.make(columns)


def _chosen(estimates: Estimates) -> list[tuple[int, int, str, str]]:
    table = estimates.table
    return [
        (model, split, param, str(value))
        for (model, split), params in sorted(table.chosen.items())
        if table.point[split] in estimates.study.axis_points
        for param, value in params.items()
    ]


def _tuning(
    estimates: Estimates, frames: _Frames, chosen: list[tuple[int, int, str, str]]
) -> pd.DataFrame:
    model, split, param, value = zip(*chosen, strict=True)
    columns = _split_columns(estimates, np.array(model), np.array(split))
    return frames.make(columns | {"param": list(param), "value": list(value)})
