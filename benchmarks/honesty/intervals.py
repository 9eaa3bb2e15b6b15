"""Intervals and comparisons from rows, beside the corrected t over the same splits."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd

import runner
from benchmarks.honesty import reference
from benchmarks.honesty.fits import MODELS, Fits, expected, fit_sample, true_scores
from runner.evaluate import TEST
from runner.stats.comparisons import compare

SIZES = (100, 400)
DESIGNS = {
    "5 folds": (runner.cross_validation, {"folds": 5}),
    "5x4 folds": (runner.cross_validation, {"folds": 5, "repeats": 4}),
    "50 splits": (runner.holdout, {"train_size": 0.8, "repeats": 50}),
    "1 split": (runner.holdout, {"train_size": 0.8}),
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


@cache
def settings(bench):
    """Each table, size and design: the estimates on its samples, and the truth."""
    planned = list(product(bench.populations, SIZES, ["5 folds"]))
    planned += product(REPEATED_ON, SIZES[:1], ["5x4 folds", "50 splits"])
    planned += product(REPEATED_ON, SIZES[1:], ["1 split"])
    found = []
    for name, n, design in planned:
        fits = bench.repeat(study, bench.samples, name, n, design)
        runs = [each.estimates() for each in fits]
        kind, labels = bench.populations[name].kind, runs[0].study.labels[:-1]
        if kind == "time":  # no fresh table stands for forward folds, so take the samples' mean
            scores = {label: [_named(run.get(label, 0)) for run in runs] for label in labels}
            true = {label: pd.DataFrame(each).mean() for label, each in scores.items()}
        else:
            scores = bench.repeat(truth, bench.samples, name, n)
            true = {label: expected([each[label] for each in scores]) for label in labels}
        found.append(({"design": design, "kind": kind, "table": name, "n": n}, runs, true))
    return found


def coverage(bench):
    """How often 95% intervals hold the truth, and their width over the corrected t's"""
    lines = []
    for setting, runs, true in settings(bench):
        for label, run in product(true, runs):
            estimate = run.get(label, 0)
            for column, metric in enumerate(run.study.metrics):
                (low, high), value = estimate.intervals[column], true[label][metric.name]
                old_low, old_high = reference.interval(estimate, column)
                if not np.isnan(low):
                    found = {"rows": low <= value <= high, "splits": old_low <= value <= old_high}
                    widths = {"width": high - low, "old width": old_high - old_low}
                    lines.append(setting | {"model": label, "metric": metric.name} | found | widths)
    keys = ["design", "kind", "table", "n", "model", "metric"]
    by_setting = pd.DataFrame(lines).groupby(keys, sort=False)
    means = by_setting.mean().assign(samples=by_setting.size())
    means["width"] /= means.pop("old width")
    means.loc[means["width"].isna(), "splits"] = np.nan  # one split has no corrected t
    summary = {"rows": "mean", "splits": "mean", "width": "mean", "samples": "sum"}
    five = means.loc["5 folds"]
    yield five.groupby("metric", sort=False).agg(summary)
    yield means.groupby(["design", "kind"], sort=False).agg(summary)
    yield means.groupby("design", sort=False).agg(summary)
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
    for setting, runs, true in settings(bench):
        if setting["design"] == "1 split":
            continue
        for (a, b), run in product(combinations(true, 2), runs):
            for metric, tests in _tests(run.get(a, 0), run.get(b, 0)):
                gap = true[a][metric.name] - true[b][metric.name]
                real = abs(gap) > REAL_DIFFERENCE * abs(true[a][metric.name] - metric.perfect)
                line = setting | {"metric": metric.name}
                for method, (low, high) in tests.items():
                    line[f"{method} misses"] = gap < low or high < gap
                    line[f"{method} wrong"] = high < 0 if gap > 0 else low > 0
                    line[f"{method} power"] = (low > 0 if gap > 0 else high < 0) if real else np.nan
                lines.append(line)
    table = pd.DataFrame(lines)
    measured = [column for column in table if " " in column]
    table[measured] = table[measured].astype(float)
    for keys in ("design", ["design", "metric"], ["design", "table"]):
        grouped = table.groupby(keys, sort=False)
        means = grouped[measured].mean().assign(pairs=grouped.size())
        yield means.assign(gain=means["rows power"] / means["splits power"])


def _tests(a, b):
    """For each metric, the 95% interval of a − b by each method."""
    if len(a.splits) != len(b.splits):  # a fit failed
        return
    pair = compare(a, b)
    for column, metric in enumerate(a.study.metrics):
        if metric.name in COMPARED:
            ours = pair.ci_low[column], pair.ci_high[column]
            yield metric, {"rows": ours, "splits": reference.difference(a, b, column)}


def _named(estimate):
    metrics = (metric.name for metric in estimate.study.metrics)
    return dict(zip(metrics, estimate.estimates[TEST], strict=False))
