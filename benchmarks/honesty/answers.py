"""Whether the answers in words are true."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import runner
from benchmarks.honesty import reference
from benchmarks.honesty.fits import NEW_ROWS, fit_sample, true_scores
from benchmarks.honesty.intervals import SIZES, study
from runner.findings.more_data import more_data as advise
from runner.findings.overfitting import misfits
from runner.stats.selection import optimism

GROWN_ON = ("hour", "wine", "ames", "hour, busy", "wine, 6 or more", "digits", "hour by day")
CURVE_ROWS, CURVE_SIZES, CURVE_REPEATS = 300, [0.3, 0.45, 0.6, 0.8], 30


def curve(bench, random, name):
    keys = {"sizes": CURVE_SIZES, "repeats": CURVE_REPEATS}
    population = bench.populations[name]
    keys["metrics"] = ["mse" if population.task == "regression" else "accuracy"]
    return fit_sample(runner.learning_curve, population, random, CURVE_ROWS, **keys)


def shuffled_curve(bench, random):
    wine = bench.populations["wine"]
    rows, _ = wine.draw(random, 100 * CURVE_ROWS)  # so many that a sample hardly repeats one
    noise = replace(wine, X=wine.X[rows], y=random.permutation(wine.y[rows]))
    keys = {"sizes": CURVE_SIZES, "repeats": CURVE_REPEATS, "metrics": ["mse"]}
    return fit_sample(runner.learning_curve, noise, random, CURVE_ROWS, ["knn"], **keys)


def doubled(bench, random, name):
    population, n_train = bench.populations[name], CURVE_ROWS * 4 // 5
    new, _ = population.draw(random, NEW_ROWS)
    return [true_scores(population, random, n, new) for n in (n_train, 2 * n_train)]


def more_data(bench):
    """The forecast gain from twice the rows, beside two curves with the corrected t"""
    lines = []
    for name in GROWN_ON:
        true = bench.repeat(doubled, bench.samples, name)
        for fits in bench.repeat(curve, bench.samples // 4, name):
            estimates = fits.estimates()
            lead = estimates.study.lead
            for main in estimates.ranked:
                gains = [b[main.label][lead.name] - a[main.label][lead.name] for a, b in true]
                gain = lead.sign * np.mean(gains)
                numbers = next(advise(estimates, main))["numbers"]
                low, high = reference.forecast(estimates, main)
                lines.append(
                    {
                        "table": name,
                        "model": main.label,
                        "cannot tell": numbers["helps"] is None,
                        "holds": numbers["gain_low"] <= gain <= numbers["gain_high"],
                        "forecast / true": numbers["gain"] / gain,
                        "plain: cannot tell": low <= 0,
                        "plain: holds": low <= gain <= high,
                    }
                )
    table = pd.DataFrame(lines).assign(all=f"{len(lines)} curves")
    for key in ("all", "model", "table"):
        yield table.groupby(key, sort=False).mean(numeric_only=True)
    yield _no_gain(bench)


def _no_gain(bench):
    """With the target shuffled, more rows cannot help kNN."""
    runs = [each.estimates() for each in bench.repeat(shuffled_curve, 2 * bench.samples)]
    found = pd.DataFrame([next(advise(run, run.ranked[0]))["numbers"] for run in runs])
    holds = (found["gain_low"] <= 0) & (found["gain_high"] >= 0)
    return {
        "no gain": {
            "curves": len(runs),
            "helps": (found["gain_low"] > 0).mean(),
            "holds": holds.mean(),
        }
    }


def best_model(bench):
    """On five folds, how often the best model is warned of overfitting, and its score's luck"""
    lines = []
    for name, n in product(bench.populations, SIZES):
        runs = [each.estimates() for each in bench.repeat(study, bench.samples, name, n, "5 folds")]
        true = pd.DataFrame([{each.label: each.test for each in run.ranked} for run in runs]).mean()
        for run in runs:
            best, lead = run.ranked[0], run.study.lead
            found = [(each["code"], each["level"]) for each in misfits(run, best)]
            error = abs(true[best.label] - lead.perfect) / 100
            lines.append(
                {
                    "metric": lead.name,
                    "n": n,
                    "warned": ("overfit", "warning") in found,
                    "luck, % of error": lead.sign * (best.test - true[best.label]) / error,
                    "estimated": optimism(run.ranked) / error,
                }
            )
    grouped = pd.DataFrame(lines).groupby(["metric", "n"])
    yield grouped.mean().assign(runs=grouped.size())
