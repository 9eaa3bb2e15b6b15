"""Simulations with a known truth: python -m benchmarks.honesty [coverage alarms rule checks]"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import runner

DEGREES = {"gaussian": np.inf, "t5": 5, "t3": 3}
ESTIMATORS = {
    ("linear", False): LinearRegression(),
    ("linear", True): LogisticRegression(),
    ("tree", False): DecisionTreeRegressor(),
    ("tree", True): DecisionTreeClassifier(),
}
STUDIES = {
    "100 at 0.9": (runner.split_sweep, {"sizes": [0.9], "repeats": 100}),
    "10×10 folds": (runner.cross_validation, {"folds": 10, "repeats": 10}),
    "5 folds": (runner.cross_validation, {"folds": 5}),
    "holdout": (runner.holdout, {"train_size": 0.75}),
}
DATA_WARNINGS = {
    "rare_class",
    "row_order",
    "duplicates",
    "target_leak",
    "group_leak",
    "heavy_tails",
}


def draw(random, n, noise, p=6):
    """Equal weights on Gaussian columns, and noise of variance 1; or logistic classes."""
    X = random.normal(size=(n, p))
    signal = X.sum(axis=1) / np.sqrt(p)
    if noise == "classes":
        return X, (random.logistic(size=n) < 2 * signal).astype(int), signal
    degrees = DEGREES[noise]
    errors = random.normal(size=n) if noise == "gaussian" else random.standard_t(degrees, n)
    return X, signal + errors * np.sqrt(1 - 2 / degrees), signal


def true_score(estimator, X, y, noise, random):
    """The accuracy or MSE of a fitted model on new rows, with the noise integrated out."""
    new, _, signal = draw(random, 4000, noise, X.shape[1])
    predicted = clone(estimator).fit(X, y).predict(new)
    if noise == "classes":
        return np.mean(1 / (1 + np.exp(-2 * signal * (2 * predicted - 1))))
    return 1 + np.mean((predicted - signal) ** 2)


def repeated(trial, count, *arguments):
    seeds = np.random.SeedSequence(list(repr(arguments).encode())).spawn(count)
    rows = Parallel(-1)(delayed(trial)(np.random.default_rng(seed), *arguments) for seed in seeds)
    return pd.DataFrame(rows)


def interval_trial(random, model, noise, n, study, structure):
    estimator, (run, keys) = ESTIMATORS[model, noise == "classes"], STUDIES[study]
    X, y, signal = draw(random, n, noise)
    if structure == "groups":  # half the noise is shared by ten rows
        keys = keys | {"groups": np.arange(n) // 10}
        y = signal + (y - signal + random.normal(size=n // 10).repeat(10)) / np.sqrt(2)
    elif structure == "time":  # the noise is an AR(1) process with coefficient 0.5
        keys, errors = keys | {"time": np.arange(n)}, y - signal
        for row in range(1, n):
            errors[row] = 0.5 * errors[row - 1] + np.sqrt(0.75) * errors[row]
        y = signal + errors
    metric = "accuracy" if noise == "classes" else "mse"
    results = run({"m": estimator}, X, y, metrics=[metric], n_jobs=1, **keys)
    row = results.summary.query("model == 'm' and subset == 'test'").iloc[0]
    n_train, n_test = results.scores[["n_train", "n_test"]].mean()
    error = row["sd"] * np.sqrt(1 / row["n_splits"] + n_test / n_train)
    rows = round(n_train)
    return {
        **row[["mean", "ci_low", "ci_high"]],
        "t_half": stats.t.ppf(0.975, row["n_splits"] - 1) * error,
        "at_size": true_score(estimator, X[:rows], y[:rows], noise, random),
        "refitted": true_score(estimator, X, y, noise, random),
    }


def coverage(count):
    """Of the expected score at the training size, and of the score of a refit on all rows."""
    noises = ["gaussian", "t5", "t3", "classes"]
    cells = [(*cell, "") for cell in product(["linear", "tree"], noises, [100, 500], STUDIES)]
    cells += product(["linear"], ["gaussian"], [100, 500], ["5 folds"], ["groups", "time"])
    for cell in cells:
        slow = cell[3].startswith("1") and (cell[0] == "tree" or cell[1] == "classes")
        if slow and cell[1] == "t3":
            continue
        trials = repeated(interval_trial, count // 3 if slow else count, *cell)
        truth, low, high = trials["at_size"].mean(), trials["ci_low"], trials["ci_high"]
        has_t = trials["t_half"].notna().any()
        yield dict(zip(["model", "noise", "n", "study", "rows"], cell, strict=True)) | {
            "tables": len(trials),
            "covers": ((low <= truth) & (truth <= high)).mean(),
            "covers refit": trials["refitted"].between(low, high).mean(),
            "t covers": (abs(trials["mean"] - truth) <= trials["t_half"]).mean() if has_t else None,
            "width / t's": (high - low).mean() / (2 * trials["t_half"].mean()),
        }


class OnColumns(BaseEstimator):
    """Two of these on different halves of equally useful columns are truly tied."""

    def __init__(self, estimator, columns):
        self.estimator = estimator
        self.columns = columns

    def fit(self, X, y):
        self.estimator.fit(X[:, self.columns], y)
        return self

    def predict(self, X):
        return self.estimator.predict(X[:, self.columns])


def alarm_trial(random, model, noise, n, study):
    estimator, (run, keys) = ESTIMATORS[model, noise == "classes"], STUDIES[study]
    X, y, _ = draw(random, n, noise)
    models = {"a": OnColumns(estimator, [0, 1, 2]), "b": OnColumns(estimator, [3, 4, 5])}
    metric = "accuracy" if noise == "classes" else "mse"
    results = run(models, X, y, metrics=[metric], n_jobs=1, **keys)
    verdict = next(each for each in results.findings if each["code"] == "comparison")
    return {
        "verdict": verdict["numbers"]["decided"],
        "p < 0.05": results.comparison["p_value"].iloc[0] < 0.05,
    }


def alarms(count):
    """How often two tied models are said to differ."""
    studies = ["10×10 folds", "5 folds"]
    for cell in product(["linear", "tree"], ["gaussian", "classes"], [100, 500], studies):
        trials = repeated(alarm_trial, count // 2 if cell[3] != "5 folds" else count, *cell)
        names = dict(zip(["model", "noise", "n", "study"], cell, strict=True))
        yield names | {"tables": len(trials), **trials.mean()}


def rule_trial(random, n, p):
    X, y, _ = draw(random, n, "gaussian", p)
    results = runner.split_sweep({"m": LinearRegression()}, X, y, metrics=["mse"], n_jobs=1)
    chosen = next(each for each in results.findings if each["code"] == "split_size")
    scores = results.scores.query("model == 'm' and subset == 'test'")
    truth = true_score(LinearRegression(), X, y, "gaussian", random)
    errors = ((scores["mse"] - truth) ** 2).groupby(scores["train_size"]).mean()
    return {**errors, "rule": errors[chosen["numbers"]["recommended"]]}


def rule(count):
    """The RMS error of one split's score, as a guess at the refitted model's, over the best."""
    for n, p in product([100, 500], [5, 20]):
        errors = np.sqrt(repeated(rule_trial, count // 2, n, p).mean())
        best = errors.drop("rule")
        ratios = {"rule": errors["rule"] / best.min(), "always 0.8": errors[0.8] / best.min()}
        yield {"n": n, "columns": p, "tables": count // 2, "best size": best.idxmin(), **ratios}


def check_trial(random, noise, n):
    X, y, signal = draw(random, n, noise)
    table = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(
            kind=random.choice(list("abcd"), n),
            count=random.poisson(30, n),
            age=(45 + 10 * signal + random.normal(0, 10, n)).round(),
        )
    )
    findings = runner.audit("ridge", table, y, repeats=1, n_jobs=1).findings
    codes = {each["code"] for each in findings if each["level"] == "warning"}
    return {"any": bool(codes & DATA_WARNINGS)} | {
        code: code in codes for code in sorted(DATA_WARNINGS)
    }


def checks(count):
    """How often an audit warns about a table that has none of the problems."""
    for noise, n in product(["gaussian", "classes"], [100, 500]):
        trials = repeated(check_trial, count // 4, noise, n)
        yield {"noise": noise, "n": n, "tables": len(trials), **trials.mean()}


def main():
    parts = {part.__name__: part for part in (coverage, alarms, rule, checks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--tables", type=int, default=450, help="in each quick cell")
    arguments = parser.parse_args()
    for name in arguments.parts:
        table = pd.DataFrame(parts[name](arguments.tables))
        print(parts[name].__doc__, table.round(3).to_string(index=False), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
