"""Intervals and comparisons from rows, beside the corrected t over the same splits."""

from itertools import combinations, product

import numpy as np
import pandas as pd

import runner
from benchmarks.honesty.fits import MODELS, Fits, expected, fit_sample, true_scores
from runner.evaluate import TEST
from runner.stats.comparisons import compare
from runner.stats.intervals import quantile

SIZES = (100, 400)
DESIGNS = {
    "5 folds": (runner.cross_validation, {"folds": 5}),
    "5x4 folds": (runner.cross_validation, {"folds": 5, "repeats": 4}),
    "50 splits": (runner.holdout, {"train_size": 0.8, "repeats": 50}),
}
REPEATED_ON = ("hour", "wine", "ames", "hour, busy", "wine, 7 or more", "hour by day")
TIED_ON = ("hour", "wine", "ames", "hour, busy", "wine, 6 or more", "digits", "hour by day")
TIED_ON += ("hour in time",)
COMPARED = ("mse", "mae", "r2", "accuracy", "f1", "roc_auc")
TIE_NOISE, TIE_ROWS = 0.7, 200
# Models whose true errors differ by less than this share are left out of the count of power.
REAL_DIFFERENCE = 0.05


def study(bench, random, name, n, design):
    run, keys = DESIGNS[design]
    labels = ["linear", "knn"] if design == "50 splits" else None
    return fit_sample(run, bench.populations[name], random, n, labels, **keys)


def truth(bench, random, name, n):
    return true_scores(bench.populations[name], random, n * 4 // 5)


def tied(bench, random, name):
    """One sample under two draws of the same noise on its features: neither is truly better."""
    population = bench.populations[name]
    rows, keys = population.draw(random, TIE_ROWS)
    X, y = population.X[rows], population.y[rows]
    noisy = X + TIE_NOISE * population.X.std(axis=0) * random.normal(size=(2, *X.shape))
    return [Fits(runner.cross_validation, MODELS[population.task], X, y, **keys) for X in noisy]


def settings(bench):
    """Each table, size and design: both methods' estimates on its samples, and the truth."""
    planned = list(product(bench.populations, SIZES, ["5 folds"]))
    planned += product(REPEATED_ON, SIZES[:1], ["5x4 folds", "50 splits"])
    for name, n, design in planned:
        fits = bench.repeat(study, bench.samples, name, n, design)
        pairs = [(each.estimates(), each.estimates(from_rows=False)) for each in fits]
        kind, labels = bench.populations[name].kind, pairs[0][0].study.labels[:-1]
        if kind == "time":  # no fresh table stands for forward folds, so take the samples' mean
            scores = {label: [_named(new.get(label, 0)) for new, _ in pairs] for label in labels}
            true = {label: pd.DataFrame(each).mean() for label, each in scores.items()}
        else:
            scores = bench.repeat(truth, bench.samples, name, n)
            true = {label: expected([each[label] for each in scores]) for label in labels}
        yield {"design": design, "kind": kind, "table": name, "n": n}, pairs, true


def coverage(bench):
    """How often 95% intervals hold the truth, and their width over the corrected t's"""
    lines = []
    for setting, pairs, true in settings(bench):
        for label, (new, old) in product(true, pairs):
            both = new.get(label, 0).intervals, old.get(label, 0).intervals
            for metric, (low, high), (old_low, old_high) in zip(
                new.study.metrics, *both, strict=False
            ):
                value = true[label][metric.name]
                if not np.isnan(low + old_low):
                    found = {"rows": low <= value <= high, "splits": old_low <= value <= old_high}
                    widths = {"width": high - low, "old width": old_high - old_low}
                    lines.append(setting | {"model": label, "metric": metric.name} | found | widths)
    keys = ["design", "kind", "table", "n", "model", "metric"]
    by_setting = pd.DataFrame(lines).groupby(keys, sort=False)
    means = by_setting.mean().assign(samples=by_setting.size())
    means["width"] /= means.pop("old width")
    summary = {"rows": "mean", "splits": "mean", "width": "mean", "samples": "sum"}
    five = means.loc["5 folds"]
    yield five.groupby("metric", sort=False).agg(summary)
    yield means.groupby(["design", "kind", "metric"], sort=False).agg(summary)
    yield five.nsmallest(15, "rows")


def comparisons(bench):
    """How often a test errs or finds a real difference, from rows and by the corrected t"""
    lines = []
    for name in TIED_ON:
        for a, b in bench.repeat(tied, bench.samples, name):
            for pair in zip(a.estimates().all[:-1], b.estimates().all, strict=False):
                for metric, tests in _tests(*pair):
                    found = {method: low > 0 or high < 0 for method, (low, high) in tests.items()}
                    lines.append({"table": name, "metric": metric.name} | found)
    ties = pd.DataFrame(lines)
    for key in ("metric", "table"):
        grouped = ties.groupby(key, sort=False)
        yield grouped[["rows", "splits"]].mean().assign(tied_pairs=grouped.size())

    lines = []
    for setting, pairs, true in settings(bench):
        for (a, b), (new, _) in product(combinations(true, 2), pairs):
            for metric, tests in _tests(new.get(a, 0), new.get(b, 0)):
                gap = true[a][metric.name] - true[b][metric.name]
                real = abs(gap) > REAL_DIFFERENCE * abs(true[a][metric.name] - metric.perfect)
                line = setting | {"metric": metric.name}
                for method, (low, high) in tests.items():
                    line[f"{method} misses"] = gap < low or high < gap
                    line[f"{method} power"] = (low > 0 if gap > 0 else high < 0) if real else np.nan
                lines.append(line)
    table = pd.DataFrame(lines).drop(columns=["table", "n"])
    measured = [column for column in table if " " in column]
    table[measured] = table[measured].astype(float)
    for keys in (["design", "metric"], ["design", "kind"]):
        grouped = table.groupby(keys, sort=False)
        means = grouped[measured].mean().assign(pairs=grouped.size())
        yield means.assign(gain=means["rows power"] / means["splits power"])


def _tests(a, b):
    """For each metric, the 95% interval of a − b by each method."""
    pair = compare(a, b)
    for column, metric in enumerate(a.study.metrics):
        by_split = (a.scores - b.scores)[:, TEST, column]
        by_split = by_split[~np.isnan(by_split)]
        if metric.name in COMPARED and len(by_split) > 1:
            error = by_split.std(ddof=1) * np.sqrt(1 / len(by_split) + a.test_ratio)
            half = quantile(len(by_split) - 1) * error
            old = by_split.mean() - half, by_split.mean() + half
            yield metric, {"rows": (pair.ci_low[column], pair.ci_high[column]), "splits": old}


def _named(estimate):
    metrics = (metric.name for metric in estimate.study.metrics)
    return dict(zip(metrics, estimate.estimates[TEST], strict=False))
