"""Random tables, estimators, splits and metrics, against plain cross_validate.

PROPERTY_SCALE=100 runs a hundred times as many cases.
"""

import os
import warnings
from functools import wraps

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn import model_selection as splitters
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils import _safe_indexing, get_tags
from threadpoolctl import threadpool_limits

import runner
from runner.engines import ENGINES

CASES = 56 * int(os.environ.get("PROPERTY_SCALE", 1))
# Polars' float32 and integers, ROC AUC and log loss for the first of two classes, float32 products.
FOUND_FAULTS = [280, 4239, 2648, 1194, 4374, 5405]
LABELS = [[0, 1, 2], [1, 2, 7], ["a", "A", "b"], ["no", "yes", "maybe"], [-1.0, 1.0, 3.0]]
# Our name for a metric, its scorer, and the sign between them.
METRICS = {
    "regression": [
        ("mse", "neg_mean_squared_error", -1),
        ("mae", "neg_mean_absolute_error", -1),
        ("r2", "r2", 1),
        ("explained_variance", "explained_variance", 1),
    ],
    "classification": [
        ("accuracy", "accuracy", 1),
        ("balanced_accuracy", "balanced_accuracy", 1),
        ("f1_weighted", "f1_weighted", 1),
        ("log_loss", "neg_log_loss", -1),
        ("roc_auc", "roc_auc", 1),
    ],
}
KINDS = ["least_squares", "dual", "forest", "boosting", "neighbours", "unchecked", "sklearn"]


class InFloat64(BaseEstimator):
    """We score in float64, where scikit-learn would score float32 predictions in float32."""

    def __init__(self, fitted):
        self.fitted = fitted

    def __sklearn_tags__(self):
        return get_tags(self.fitted)

    def __getattr__(self, name):
        if name not in ("predict", "predict_proba", "decision_function"):
            return getattr(self.fitted, name)
        method = getattr(self.fitted, name)

        @wraps(method)
        def widened(X):
            answer = method(X)
            return answer.astype(float) if answer.dtype == np.float32 else answer

        return widened


class Case:
    def __init__(self, seed):
        self.random, self.kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
        linear = self.kind in ("least_squares", "dual")
        self.n_classes = 0 if linear else self.pick(0, 0, 2, 3)
        self.task = "classification" if self.n_classes else "regression"
        self.n = int(self.random.integers(50, 130))
        self.X, self.y, steps = self.table()
        self.final = self.estimator()
        self.model = Pipeline([*steps, ("model", self.final)]) if steps else self.final
        weighable = self.kind != "neighbours" and self.chance(0.25)
        self.weights = self.random.choice([0, 0.5, 1, 1, 2, 7], self.n) if weighable else None
        self.splits = self.draw_splits()

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, share):
        return self.random.random() < share

    def table(self):
        random, n = self.random, self.n
        p = n + 10 if self.kind == "dual" else self.pick(1, 3, 6, 12, 40)
        X = random.normal(size=(n, p))
        y = X[:, 0] + X[:, -1] ** 2 / 2 + random.normal(size=n)
        X = X.round(self.pick(0, 1, 12, 12))  # ties
        if self.chance(0.5):
            X = (X + self.pick(0, 5, 300)) * 10 ** random.uniform(-3, 3, p)
        if self.chance(0.15):
            X[:, -1] = self.pick(2.5, X[:, 0], 1.7e9 + random.uniform(0, 1e7, n))
        if self.n_classes:
            edges = np.quantile(y, [0.35, 0.7][: self.n_classes - 1])
            y = np.array(self.pick(*LABELS))[np.digitize(y, edges)]
        else:
            y = y.round(self.pick(1, 12)) * self.pick(1, 1e-4, 1e5) + self.pick(0, 0, 50)
        scaler = self.pick(
            None, StandardScaler(), StandardScaler(), MinMaxScaler(), MaxAbsScaler(), RobustScaler()
        )
        steps = [("scale", scaler)] if scaler else []
        if gaps := self.chance(0.3):
            X[random.random(X.shape) < self.pick(0.02, 0.3)] = np.nan
            strategy = self.pick("mean", "mean", "median", "most_frequent", "constant")
            steps.insert(0, ("impute", SimpleImputer(strategy=strategy)))
        frame = pd.DataFrame(X).add_prefix("c")
        if self.chance(0.35):
            return self.with_categories(frame, y, steps)
        if not gaps and self.chance(0.25):
            X = self.pick(X.astype(np.float32), X.round().astype(int))
            frame = pd.DataFrame(X).add_prefix("c")
        containers = [X, X, np.asfortranarray(X), frame, frame, pl.from_pandas(frame)]
        if not steps and self.kind != "boosting":
            containers.append(sparse.csr_array(X))
        return self.pick(*containers), self.pick(y, pd.Series(y)), steps

    def with_categories(self, frame, y, steps):
        numbers, levels = list(frame), self.pick(2, 4, 25)
        frame["kind"] = [f"k{int(levels * u**2)}" for u in self.random.random(self.n)]
        frame["zone"] = pd.Series(self.random.choice(list("enw"), self.n), dtype="category")
        dense = self.kind == "boosting" or self.chance(0.5)
        encoder = self.pick(
            OneHotEncoder(handle_unknown="ignore", sparse_output=not dense),
            OneHotEncoder(handle_unknown="ignore", sparse_output=not dense, drop="first"),
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        )
        parts = [
            ("numbers", make_pipeline(*dict(steps).values()) if steps else "passthrough", numbers),
            ("levels", encoder, self.pick(["kind", "zone"], ["kind"])),
        ]
        return frame, y, [("columns", ColumnTransformer(parts[:: self.pick(1, -1)]))]

    def estimator(self):
        pick, seed, classes = self.pick, int(self.random.integers(100)), bool(self.n_classes)
        if self.kind in ("least_squares", "dual"):
            ridge = linear_model.Ridge(pick(1e-3, 1, 100), solver=pick("auto", "auto", "svd"))
            return pick(ridge, ridge, linear_model.LinearRegression())
        if self.kind == "neighbours":
            knn = neighbors.KNeighborsClassifier if classes else neighbors.KNeighborsRegressor
            return knn(pick(1, 4, 9), weights=pick("uniform", "uniform", "distance"))
        sizes = {"max_depth": pick(None, None, 3), "min_samples_leaf": pick(1, 2, 5)}
        if self.kind == "forest":
            forest = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
            drawn = {"max_features": pick("sqrt", 0.5, None), "bootstrap": pick(True, True, False)}
            return forest(5, random_state=seed, **sizes, **drawn)
        if self.kind == "boosting":
            name = f"HistGradientBoosting{'Classifier' if classes else 'Regressor'}"
            shape = {"max_bins": pick(255, 16), "l2_regularization": pick(0, 1.5)}
            return getattr(ensemble, name)(max_iter=4, random_state=seed, **sizes, **shape)
        if self.kind == "unchecked" and classes:
            return tree.DecisionTreeClassifier(random_state=seed, **sizes)
        if self.kind == "unchecked":
            lasso = linear_model.ElasticNet(0.1, l1_ratio=pick(0.5, 1), max_iter=200)
            return pick(tree.DecisionTreeRegressor(random_state=seed, **sizes), lasso)
        if classes:
            return pick(linear_model.LogisticRegression(max_iter=20), svm.SVC(max_iter=500))
        return pick(linear_model.HuberRegressor(max_iter=10), svm.SVR(max_iter=500))

    def draw_splits(self):
        rows = np.arange(self.n)
        if self.chance(0.2):  # repeated rows
            bags = self.random.integers(self.n, size=(3, self.n))
            return [(bag, np.setdiff1d(rows, bag)) for bag in bags]
        splitter = self.pick(
            splitters.KFold(3, shuffle=True, random_state=0),
            splitters.KFold(3),
            splitters.ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0),
            splitters.TimeSeriesSplit(2, gap=2, max_train_size=40),
        )
        return list(splitter.split(rows))

    def metrics(self):
        usable = [
            each
            for each in METRICS[self.task]
            if (each[0] != "log_loss" or hasattr(self.final, "predict_proba"))
            and (each[0] != "roc_auc" or self.n_classes == 2)
        ]
        return [usable[index] for index in self.random.permutation(len(usable))[:3]]

    def expected(self, metrics):
        """By split, subset and metric, and whether scikit-learn could fit each split."""
        key = "model__sample_weight" if isinstance(self.model, Pipeline) else "sample_weight"
        fitted = splitters.cross_validate(
            self.model,
            self.X,
            self.y,
            cv=self.splits,
            scoring=lambda *_: 0,
            params=None if self.weights is None else {key: self.weights},
            return_estimator=True,
            error_score="raise",
        )["estimator"]
        return np.array(
            [
                [[self.score(model, rows, *each[1:]) for each in metrics] for rows in split]
                for model, split in zip(fitted, self.splits, strict=True)
            ]
        )

    def score(self, model, rows, scorer, sign):
        X, y = _safe_indexing(self.X, rows), _safe_indexing(self.y, rows)
        weights = None if self.weights is None else self.weights[rows]
        present = np.asarray(y)[slice(None) if weights is None else weights > 0]
        if self.n_classes and not len(set(present)) == len(model.classes_) == self.n_classes:
            return np.nan  # where ours is undefined by design, or scikit-learn's cannot be had
        return sign * get_scorer(scorer)(InFloat64(model), X, y, sample_weight=weights)

    def run(self, metrics):
        return runner.cross_validation(
            {"m": self.model},
            self.X,
            self.y,
            cv=self.splits,
            sample_weight=self.weights,
            metrics=[name for name, *_ in metrics],
            n_jobs=1,
        )


@pytest.mark.parametrize("seed", sorted({*range(CASES), *FOUND_FAULTS}))
def test_scores_are_those_of_cross_validate(seed):
    case = Case(seed)
    metrics = case.metrics()
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        try:
            expected = case.expected(metrics)
        except (ValueError, TypeError):
            assert case.run(metrics).manifest["status"] == "partial"
            return
        results = case.run(metrics)
    scores = results.scores.query("model == 'm'")[[name for name, *_ in metrics]]
    ours, known = scores.to_numpy().reshape(expected.shape), ~np.isnan(expected)
    # R² is one less a ratio, and the ratio is what must agree.
    names = np.array([name for name, *_ in metrics])
    size = np.nan_to_num(np.abs(expected - np.isin(names, ["r2", "explained_variance"])))
    # An exact fit leaves only the rounding of the target, which has nothing to agree with.
    rounding = 1e-10 * size.max(axis=(0, 1))
    if not case.n_classes:
        rounding[names == "mae"] += 1e-13 * np.abs(case.y).max()
    close = np.abs(ours - expected) <= 1e-9 * size + rounding
    assert close[known].all(), (case.model, results.manifest["engines"]["m"], ours - expected)


def test_the_cases_reach_every_engine():
    assert set(KINDS) == ENGINES.keys() - {"saved", "constant", "tuning"}
