import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier as Classifier
from sklearn.ensemble import HistGradientBoostingRegressor as Regressor
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import runner
from runner.engines.boosting import booster, state
from tests.engines.tree_tables import awkward_table, pick
from tests.reference import assert_same_scores, boston, linear_table, own, sweep_splits


def assert_same_bits(estimator, X, y, n_train, threads=1):
    train, test, y, rounds = X[:n_train], X[n_train:], y[:n_train], estimator.max_iter
    ours = booster.raw_predictions(estimator, train, test, y, 3, [rounds], threads)[rounds]
    with threadpool_limits(1):
        fitted = clone(estimator).set_params(random_state=3).fit(train, y)
        theirs = getattr(fitted, "decision_function", fitted.predict)(X)
    np.testing.assert_array_equal(ours, theirs.reshape(len(X), -1))
    return fitted


def engine_of(results):
    return results.manifest["engines"]["m"]


@pytest.mark.parametrize("seed", range(60))
def test_any_booster_has_scikit_learns_bits(seed):
    random = np.random.default_rng(seed)
    n, n_classes = pick(random, 12, 60, 250, 700), pick(random, 0, 0, 2, 2, 3, 9)
    X, y = awkward_table(random, n + 40, pick(random, 1, 3, 8, 9, 20), n_classes)
    gaps = random.random(X.shape) < random.choice([0, 0, 0.05, 0.6], X.shape[1])
    gaps[0], gaps[-5:] = False, random.random((5, X.shape[1])) < 0.5
    X[gaps] = np.nan
    rows = random.integers(n, size=n) if random.random() < 0.3 else np.arange(n)
    rows = np.r_[0, rows, n : len(y)]
    X, y = X[rows], y[rows]
    can_stratify = n > 200
    if n_classes:
        y[:2] = 0, 1
        y[: n + 1] = np.unique(y[: n + 1], return_inverse=True)[1]
        can_stratify &= np.bincount(y[: n + 1]).min() > 1
    estimator = (Classifier if n_classes else Regressor)(
        max_iter=pick(random, 1, 6, 60 // max(n_classes, 2)),
        learning_rate=pick(random, 0.1, 0.5, 1, 1.9),
        max_leaf_nodes=pick(random, 2, 5, 12, 31, None),
        max_depth=pick(random, None, None, 1, 4),
        min_samples_leaf=pick(random, 1, 3, 20),
        l2_regularization=pick(random, 0, 0, 0.1, 10),
        max_bins=pick(random, 2, 6, 40, 128, 200, 250, 255, 255),
        early_stopping=bool(can_stratify and pick(random, True, False)),
        validation_fraction=pick(random, 0.1, 0.3, 25),
        n_iter_no_change=pick(random, 1, 3),
        tol=pick(random, 0, 1e-7, 1e-2),
    )
    assert_same_bits(estimator, X, y, n + 1)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_threads_and_shards_change_no_bit(n_classes, monkeypatch):
    monkeypatch.setattr(booster, "THREAD_CELLS", 1)
    monkeypatch.setattr(state, "SHARD_ROWS", 100)
    X, y = awkward_table(np.random.default_rng(0), 1500, 11, n_classes)
    estimator = (Classifier if n_classes else Regressor)(max_iter=8, early_stopping=True)
    assert_same_bits(estimator, X, y, 1200, threads=3)


@pytest.mark.parametrize(("n_train", "stops"), [(10_000, False), (10_001, True), (230_000, True)])
def test_large_tables_stop_early_and_are_binned_from_a_sample(n_train, stops):
    X, y = linear_table(n_train + 100, 2, noise=5)
    estimator = Regressor(max_iter=9, learning_rate=0.9, n_iter_no_change=2)
    assert (assert_same_bits(estimator, X, y, n_train).n_iter_ < 9) == stops


def with_gaps():
    X, y = boston()
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.1), y


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (with_gaps, Regressor),
        (lambda: load_breast_cancer(return_X_y=True), Classifier),
        (lambda: load_wine(return_X_y=True), Classifier),
    ],
    ids=["boston with gaps", "breast cancer", "wine"],
)
def test_a_study_has_scikit_learns_scores(table, kind):
    (X, y), estimator = table(), kind(max_iter=15, early_stopping=True, random_state=1)
    results = runner.split_sweep({"m": estimator}, X, y, sizes=[0.7], repeats=2, n_jobs=1)
    assert engine_of(results)["engine"] == "boosting"
    assert_same_scores(results, estimator, X, y, sweep_splits(y, [70], 2, kind is Classifier))


def test_a_curve_of_rounds_takes_one_fit_for_each_split(monkeypatch):
    fits, fit = [], booster.raw_predictions
    monkeypatch.setattr(booster, "raw_predictions", lambda *given: fits.append(1) or fit(*given))
    X, y = make_friedman1(300, noise=3, random_state=0)
    estimator = Regressor(early_stopping=True, n_iter_no_change=2, learning_rate=0.4)
    keys = {"param": "max_iter", "values": [1, 3, 40], "folds": 3, "repeats": 1, "n_jobs": 1}
    ours = runner.validation_curve(estimator, X, y, **keys)
    assert len(fits) == 3
    theirs = runner.validation_curve(estimator, X, y, engine="sklearn", **keys)
    pd.testing.assert_frame_equal(own(ours), own(theirs), rtol=1e-9)


@pytest.mark.parametrize(
    ("params", "why"),
    [
        ({"loss": "absolute_error"}, "loss"),
        ({"max_features": 0.5}, "max_features"),
        ({"categorical_features": [0]}, "categorical_features"),
        ({"monotonic_cst": [1, 0, 0, 0]}, "monotonic_cst"),
        ({"early_stopping": True, "scoring": "r2"}, "scoring"),
        ({"early_stopping": True, "validation_fraction": None}, "training loss"),
    ],
)
def test_it_declines_and_says_why(params, why):
    X, y = linear_table()
    results = runner.holdout({"m": Regressor(max_iter=2, **params)}, X.round() + 9, y)
    assert engine_of(results)["engine"] == "sklearn"
    assert why in engine_of(results)["why"]


def test_it_leaves_a_column_of_categories_to_scikit_learn():
    X, y = linear_table()
    table = pd.DataFrame({"a": X[:, 0], "b": pd.Categorical(X[:, 1].round())})
    assert engine_of(runner.holdout({"m": Regressor(max_iter=2)}, table, y))["engine"] == "sklearn"


def test_a_split_that_it_cannot_match_goes_to_scikit_learn():
    X, y = linear_table()
    X[:20, 0], estimator = 1e305, Regressor(max_iter=3, min_samples_leaf=5)
    assert booster.raw_predictions(estimator, X, X, y, 0, [3]) is None
    results = runner.cross_validation({"m": estimator}, X, y, folds=3, repeats=1, shuffle=False)
    assert engine_of(results)["engine"] == "boosting"
    assert_same_scores(results, estimator, X, y, KFold(3))
