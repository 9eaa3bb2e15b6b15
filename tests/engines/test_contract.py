"""What every engine owes, with every bundled model and with users' own estimators."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

import runner
from runner.config.files import BUNDLED
from runner.config.models import build_model, named_model, tuned
from runner.data import from_arrays
from runner.engines import Batch, Workspace, choose_engine
from runner.evaluate import loop
from runner.metrics import choose_metrics
from runner.splits import Split
from tests.reference import assert_same_scores, boston, mixed_table, preprocessed, sweep_splits

NAMES = sorted(path.stem for path in (BUNDLED / "conf" / "model").glob("*.yaml"))
SMALL = {"random_forest": "n_estimators", "gradient_boosting": "max_iter"}


def table(task):
    X, y = mixed_table()
    return X, y if task == "regression" else np.where(y > y.median(), "yes", "no")


def settings(name):
    config = named_model(name)
    return replace(config, params={SMALL[name]: 8}) if name in SMALL else config


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("name", NAMES)
def test_bundled_models_score_as_their_scikit_learn_pipelines(name, task):
    (X, y), config = table(task), settings(name)
    if "random_state" in build_model(name, config, task).estimator.get_params():
        config = replace(config, params=config.params | {"random_state": 3})
    results = runner.split_sweep({name: config}, X, y, sizes=[0.4, 0.8], repeats=3)
    pipeline = preprocessed(clone(build_model(name, config, task).estimator), config.scale)
    splits = sweep_splits(y, [40, 80], 3, task == "classification")
    assert_same_scores(results, pipeline, X, y, splits)


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
@pytest.mark.parametrize(
    ("estimator", "fast"),
    [
        (LinearRegression(), True),
        (Ridge(10), True),
        (make_pipeline(StandardScaler(), Ridge(30)), True),
        (make_pipeline(MinMaxScaler(), Ridge()), True),
        (make_pipeline(Ridge()), True),
        (make_pipeline(StandardScaler(with_std=False), Ridge()), False),
        (make_pipeline(PolynomialFeatures(1), Ridge()), False),
        (LinearRegression(fit_intercept=False), False),
        (LinearRegression(positive=True), False),
    ],
    ids=repr,
)
def test_own_estimators_score_as_in_cross_validate(estimator, fast, engine):
    X, y = boston()
    results = runner.split_sweep(
        {"m": estimator}, X, y, sizes=[0.1, 0.5, 0.95], repeats=6, engine=engine
    )
    used = results.manifest["engines"]["m"]["engine"]
    assert used == ("least_squares" if fast and engine == "auto" else "sklearn")
    splits = sweep_splits(y, [10, 50, 95], 6)
    assert_same_scores(results, estimator, X, y, splits)
    assert_same_scores(results, DummyRegressor(), X, y, splits, "baseline")


def test_the_baseline_for_classes_is_the_commonest_class():
    X, y = mixed_table()
    y = np.digitize(y, [-1, 2])
    results = runner.split_sweep("knn", X, y, sizes=[0.7], repeats=4, task="classification")
    splits, names = sweep_splits(y, [70], 4, True), ["accuracy", "precision", "f1", "roc_auc"]
    assert_same_scores(results, DummyClassifier(), X, y, splits, "baseline", only=names)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_workers_change_no_bit(task, monkeypatch):
    monkeypatch.setattr(loop._Pass, "_needs_workers", lambda self: self.pool.workers > 1)
    models = {name: settings(name) for name in NAMES}
    one, two = (
        runner.split_sweep(models, *table(task), sizes=[0.5, 0.8], repeats=12, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.scores, two.scores, check_exact=True)
    assert one.findings == two.findings


@pytest.mark.parametrize("name", [*NAMES, "tuned"])
@pytest.mark.parametrize("shift", [3, 1e9])
def test_test_rows_never_change_what_was_fitted(name, shift):
    X, y = mixed_table()
    changed_X, changed_y = X.copy(), y.copy()
    changed_X.loc[:29, ["a", "b", "c"]] = X.loc[:29, ["a", "b", "c"]].fillna(1) * shift
    changed_X.loc[:29, "zone"] = "unseen"
    changed_y[:30] *= -shift
    model = build_model(name, settings(name.replace("tuned", "ridge")), "regression")
    model = tuned(model, {"alpha": [0.1, 10, 1000]} if name == "tuned" else {})
    fitted = []
    for data in (from_arrays(X, y), from_arrays(changed_X, changed_y)):
        workspace = Workspace(data, choose_metrics(None, data, {"values"}))
        batch = Batch(workspace, [Split(np.arange(150), 0, 30, 120)])
        fitted.append(next(choose_engine(model, workspace)[0].fit([model], batch)))
    np.testing.assert_allclose(*(each.predictions.values[0, 30:] for each in fitted), 1e-9)
