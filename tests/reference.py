"""What scikit-learn gives, worked out without splitlab."""

import warnings

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from tests.conftest import ROOT


def boston():
    table = pd.read_csv(ROOT / "runner/data/bundled/boston.csv")
    return table.drop(columns="MEDV"), table["MEDV"]


def linear_table(n=120, p=4, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p))
    return X, X.sum(axis=1) + noise * random.normal(size=n)


def mixed_table(n=150, seed=0):
    """Gaps in two numbers, a common category and one with levels that splits will miss."""
    X, y = linear_table(n, 3, seed)
    random = np.random.default_rng(seed + 1)
    table = pd.DataFrame(X * [1, 100, 0.01] + [0, 1000, 0], columns=["a", "b", "c"])
    table.loc[random.random(n) < 0.1, "a"] = np.nan
    table.loc[random.random(n) < 0.3, "b"] = np.nan
    table["zone"] = random.choice(["e", "n", "w"], n)
    table["kind"] = [*random.choice(["p", "q"], n - 3), "r", "s", "s"]
    return table, y + (table["zone"] == "e") + 3 * (table["kind"] == "s")


def preprocessed(estimator, scale=True):
    numbers = make_pipeline(SimpleImputer(), StandardScaler() if scale else None)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, estimator)


def sweep_splits(y, percents, repeats, stratified=False, seed=0):
    splitter = StratifiedShuffleSplit if stratified else ShuffleSplit
    counts = [percent * len(y) // 100 for percent in percents]
    draws = (
        splitter(repeats, train_size=k, test_size=len(y) - k, random_state=seed) for k in counts
    )
    return [split for draw in draws for split in draw.split(y, y)]


def scorers(estimator, y):
    if not is_classifier(estimator):
        functions = {
            "mse": metrics.mean_squared_error,
            "rmse": metrics.root_mean_squared_error,
            "mae": metrics.mean_absolute_error,
            "r2": metrics.r2_score,
            "rae": lambda a, p: abs(a - p).sum() / abs(a - a.mean()).sum(),
            "rse": lambda a, p: 1 - metrics.r2_score(a, p),
        }
        # From 1.10, scikit-learn would score float32 predictions in float32.
        return {
            name: metrics.make_scorer(lambda a, p, function=function: function(a, p.astype(float)))
            for name, function in functions.items()
        }
    classes = np.unique(y)
    how = {"average": "macro", "pos_label": None} if len(classes) > 2 else {"pos_label": classes[1]}
    return {
        name: metrics.make_scorer(getattr(metrics, f"{name}_score"), zero_division=np.nan, **how)
        for name in ("precision", "recall", "f1")
    } | {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced_accuracy",
        "mcc": "matthews_corrcoef",
        "roc_auc": "roc_auc_ovr" if len(classes) > 2 else "roc_auc",
    }


def own(results, label=None, subset="test"):
    """One model's rows of the scores; the first model's by default."""
    scores = results.scores
    return scores[
        (scores["model"] == (label or scores["model"].iloc[0])) & (scores["subset"] == subset)
    ]


def estimate(results, metric, label=None, subset="test"):
    summary = results.summary
    label = label or summary["model"].iloc[0]
    return summary.query("model == @label and subset == @subset and metric == @metric")


def findings(results, code):
    return [each for each in results.findings if each["code"] == code]


def assert_same_scores(results, estimator, X, y, splits, label=None, only=None):
    scoring = {k: v for k, v in scorers(estimator, y).items() if only is None or k in only}
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        theirs = cross_validate(
            estimator,
            X,
            y,
            cv=splits,
            scoring=scoring,
            return_train_score=True,
            error_score="raise",
        )
    for subset in ("train", "test"):
        for name in scoring:
            ours, expected = own(results, label, subset)[name], theirs[f"{subset}_{name}"]
            np.testing.assert_allclose(ours, expected, 1e-9, 1e-13, err_msg=f"{subset} {name}")
