"""How steady a curve is over seeds, on one fixed table."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

import runner
from benchmarks.honesty.fits import MODELS, Fits
from runner.evaluate import TEST, TRAIN
from runner.findings.sizes import split_size
from runner.stats.intervals import quantile

FEW_SIZES = [0.5, 0.8, 0.95]
# A table, a model, the study, its sizes, and how many seeds.
CURVES = {
    "default sweep": ("boston", "least squares", runner.split_sweep, "0.5:0.95:0.05", 30),
    "kNN": ("boston", "knn", runner.split_sweep, FEW_SIZES, 12),
    "forest": ("boston", "forest", runner.split_sweep, FEW_SIZES, 20),
    "logistic": ("wine, 6 or more", "linear", runner.split_sweep, FEW_SIZES, 12),
    "many classes": ("digits", "knn", runner.split_sweep, FEW_SIZES, 12),
    "groups": ("hour by day", "linear", runner.split_sweep, FEW_SIZES, 20),
    "learning curve": ("boston", "least squares", runner.learning_curve, "0.2:0.8:0.2", 30),
}
OTHER_MODELS = {"least squares": LinearRegression(), "tree": DecisionTreeRegressor()}


def sweep(bench, random, name, repeats=100):
    table, label, study, sizes, _ = CURVES[name]
    return _fit(bench, random, table, label, study, sizes=sizes, repeats=repeats)


def automatic(bench, random, label):
    return _fit(bench, random, "boston", label, runner.split_sweep, sizes=FEW_SIZES, repeats="auto")


def steadiness(bench):
    """The plain mean's variance over seeds, divided by the estimate's, at 100 repeats"""
    lines = {}
    for name, (*_, n_seeds) in CURVES.items():
        runs = [each.estimates().along("model") for each in bench.repeat(sweep, n_seeds, name)]
        plain = [
            each.estimates(False).along("model") for each in bench.repeat(sweep, n_seeds, name)
        ]
        new, old = (np.array([[e.estimates for e in run] for run in rs]) for rs in (runs, plain))
        claimed = np.array([[each.monte_carlo_errors for each in run] for run in runs])
        for column, metric in enumerate(runs[0][0].study.metrics):
            ours, theirs = new[..., TEST, column], old[..., TEST, column]
            variance, shifts = (
                ours.var(axis=0, ddof=1),
                (ours / theirs.mean(axis=0) - 1).mean(axis=0),
            )
            train = (each[..., TRAIN, column].var(axis=0, ddof=1).mean() for each in (old, new))
            lines[name, metric.name] = {
                "seeds": n_seeds,
                "gain": theirs.var(axis=0, ddof=1).mean() / variance.mean(),
                "at largest": theirs[:, -1].var(ddof=1) / variance[-1],
                "train gain": np.divide(*train),
                "mc_error / real": np.sqrt(np.mean(claimed[..., column] ** 2) / variance.mean()),
                "bias %": 100 * shifts.mean(),
                "its error": 100
                * ((ours - theirs) / theirs.mean(axis=0)).mean(axis=1).std(ddof=1)
                / np.sqrt(n_seeds),
            }
    yield pd.DataFrame(lines).T


def default_run(bench):
    """The default sweep's MSE over 30 seeds, against one run of 4,000 repeats"""
    (long,) = bench.repeat(sweep, 1, "default sweep", 4000)
    true = np.array([each.test for each in long.estimates().along("model")])
    yield {"true": true}
    lines = []
    for fits in bench.repeat(sweep, CURVES["default sweep"][-1], "default sweep"):
        new, old = fits.estimates(), fits.estimates(from_rows=False)
        advice = next(split_size(new, new.ranked[0]))["numbers"]
        line = {key: advice[key] for key in ("recommended", "low", "high")}
        for method, estimates in (("estimate", new), ("mean", old)):
            curve = np.array([each.test for each in estimates.along("model")])
            line[f"{method}: worst miss %"] = 100 * np.abs(curve / true - 1).max()
            line[f"{method}: test < train"] = sum(each.test < each.train for each in estimates.all)
            r2 = [each.estimates[TEST, 3] for each in estimates.along("baseline")]
            line[f"{method}: baseline R² > 0"] = sum(value > 0 for value in r2)
        lines.append(line)
    yield pd.DataFrame(lines).agg(["min", "median", "max"]).T


def auto_repeats(bench):
    """Under repeats=auto, the MSE's spread over seeds, as a share of its standard error"""
    lines = {}
    for label in ("least squares", "forest", "tree"):
        runs = [each.estimates().along("model") for each in bench.repeat(automatic, 12, label)]
        for size, at_size in zip(FEW_SIZES, zip(*runs, strict=True), strict=True):
            error = np.mean([np.ptp(each.intervals[0]) for each in at_size]) / 2 / quantile(np.inf)
            share = np.std([each.test for each in at_size], ddof=1) / error
            lines[label, size] = {"splits": len(at_size[0].splits), "share": share}
    yield pd.DataFrame(lines).T


def _fit(bench, random, table, label, study, **keys):
    if table == "boston":  # the default sweep's columns
        houses = pd.read_csv(Path(runner.__file__).parent / "data/bundled/boston.csv")
        columns = [houses[["CHAS", "RM", "B"]], np.log(houses[["DIS", "LSTAT"]])]
        X, y, task = scale(np.hstack(columns)), houses["MEDV"].to_numpy(), "regression"
    else:
        population = bench.populations[table]
        rows, structure = population.draw(np.random.default_rng(0), 300)
        X, y, task, keys = population.X[rows], population.y[rows], population.task, keys | structure
    model = (MODELS[task] | OTHER_MODELS)[label]
    return Fits(study, {"model": model}, X, y, seed=int(random.integers(2**31)), **keys)
