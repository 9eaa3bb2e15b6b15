import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from runner.engines.forest import engine, ensemble
from tests.engines.tree_tables import awkward_table, pick
from tests.reference import assert_same_scores, boston, linear_table, own, sweep_splits


def predict(forest, X, y, n_train, seed=0, weights=None, threads=1):
    n_classes = int(y.max()) + 1 if isinstance(forest, RandomForestClassifier) else 0
    train, test, count = X[:n_train], X[n_train:], forest.n_estimators
    arguments = y[:n_train], n_classes, weights, seed, [count], threads
    return ensemble.mean_predictions(forest, train, test, *arguments)[count]


def engine_of(results):
    return results.manifest["engines"]["m"]


@pytest.mark.parametrize("seed", range(80))
def test_any_classifier_has_scikit_learns_bits(seed):
    random = np.random.default_rng(seed)
    n = pick(random, 2, 9, 64, 65, 300, 1500)
    X, y = awkward_table(random, n + 40, pick(random, 1, 3, 9, 30), pick(random, 2, 2, 3, 12))
    rows = np.r_[pick(random, np.arange(n), random.integers(n, size=n)), n : len(y)]
    X, y = X[rows], y[rows]
    bootstrap = pick(random, True, True, False)
    forest = RandomForestClassifier(
        pick(random, 1, 6),
        max_features=pick(random, "sqrt", "sqrt", "log2", None, 0.4, 1, 50),
        max_depth=pick(random, None, None, 1, 5),
        min_samples_split=pick(random, 2, 2, 7, 0.1),
        min_samples_leaf=pick(random, 1, 1, 4, 0.03),
        bootstrap=bootstrap,
        max_samples=pick(random, None, 40, 0.7, 1.5) if bootstrap and n > 200 else None,
        random_state=int(random.integers(2**32)),
    )
    weights = pick(random, None, random.exponential(size=n), np.arange(1.0, n + 1) % 3)
    weights = weights if bootstrap else None
    ours = predict(forest, X, y, n, forest.random_state, weights)
    theirs = np.zeros_like(ours)
    theirs[:, np.unique(y[:n])] = forest.fit(X[:n], y[:n], weights).predict_proba(X)
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("table", "params"),
    [
        (load_breast_cancer, {}),
        (load_breast_cancer, {"class_weight": "balanced", "min_samples_leaf": 3}),
        (load_wine, {"class_weight": {"a": 1, "b": 5, "c": 2}, "max_depth": 2}),
        (load_wine, {"random_state": np.random.RandomState(1)}),
    ],
)
def test_a_seeded_classifier_has_scikit_learns_scores(table, params):
    X, y = table(return_X_y=True)
    y, forest = np.array(list("abc"))[y], RandomForestClassifier(7, random_state=42)
    pipeline = make_pipeline(StandardScaler(), forest.set_params(**params))
    results = runner.split_sweep({"m": pipeline}, X, y, sizes=[0.7], repeats=2, n_jobs=1)
    assert engine_of(results)["engine"] == "forest"
    only = ["accuracy", "balanced_accuracy", "roc_auc"]
    assert_same_scores(results, pipeline, X, y, sweep_splits(y, [70], 2, True), only=only)


def test_an_unseeded_classifier_is_scikit_learns_at_the_splits_seed():
    X, y = load_wine(return_X_y=True)
    keys = {"folds": 3, "repeats": 1, "metrics": ["brier", "accuracy"], "n_jobs": 1}
    ours, theirs = (
        runner.cross_validation({"m": RandomForestClassifier(5)}, X, y, engine=choice, **keys)
        for choice in ("auto", "sklearn")
    )
    assert engine_of(ours)["engine"] == "forest"
    pd.testing.assert_frame_equal(own(ours), own(theirs), rtol=1e-9)


@pytest.mark.parametrize("n", [900, 20_000])
@pytest.mark.parametrize("depth", [3, None])
def test_a_regression_tree_predicts_as_scikit_learns_where_nothing_ties(n, depth):
    X, y = make_friedman1(n + 300, 6, noise=1, random_state=n)
    forest = RandomForestRegressor(1, min_samples_leaf=20, max_depth=depth, bootstrap=False)
    theirs = clone(forest).fit(X[:n], y[:n]).predict(X)
    np.testing.assert_allclose(predict(forest, X, y, n)[:, 0], theirs, 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_tree_reproduces_its_training_rows(seed):
    X, y = linear_table(int(np.random.default_rng(seed).integers(2, 9000)), 3, seed)
    forest = RandomForestRegressor(1, max_features=1, bootstrap=False)
    np.testing.assert_allclose(predict(forest, X, y, len(y), seed)[:, 0], y)


def test_a_regression_forest_draws_its_rows_by_weight():
    y, weights = np.arange(40.0), np.arange(40.0) % 4 * np.arange(40)
    forest = RandomForestRegressor(3000, max_samples=0.5)  # whose trees are one leaf
    mean = predict(forest, np.zeros((40, 1)), y, 40, weights=weights)[0, 0]
    assert mean == pytest.approx(np.average(y, weights=weights), abs=0.03)


def test_ties_between_features_are_broken_evenly():
    x, y = linear_table(30, 1)
    X = np.vstack([np.tile(x, 3), np.eye(3) * 20 - 10])  # each test row is high in one copy only
    stumps = RandomForestRegressor(3000, max_depth=1, bootstrap=False)
    means = predict(stumps, X, y, 30)[:, 0]
    low, high = means[:30].min(), means[:30].max()
    assert (means[30:] - low) / (high - low) == pytest.approx([1 / 3] * 3, abs=0.03)


@pytest.mark.parametrize("params", [{}, {"max_features": 0.3, "min_samples_leaf": 0.02}])
def test_a_regression_forest_is_the_same_model_over_200_splits(params):
    keys = {"sizes": [0.7], "repeats": 200, "metrics": ["mse", "mae"], "n_jobs": 1}
    ours, theirs = (
        runner.split_sweep(
            {"m": RandomForestRegressor(8, **params)}, *boston(), engine=choice, **keys
        )
        for choice in ("auto", "sklearn")
    )
    assert engine_of(ours)["engine"] == "forest"
    for subset in ("train", "test"):
        paired = own(ours, "m", subset)[["mse", "mae"]] - own(theirs, "m", subset)[["mse", "mae"]]
        assert (paired.mean().abs() < 3.3 * paired.sem()).all()


@pytest.mark.parametrize(
    ("params", "why"),
    [
        ({}, engine.PINNED),
        ({"max_leaf_nodes": 9}, "max_leaf_nodes is not supported"),
    ],
)
def test_it_declines_and_says_why(params, why):
    X, y = linear_table()
    forest = RandomForestRegressor(5, random_state=1, **params)
    results = runner.holdout({"m": forest}, X, y)
    assert engine_of(results) == {"engine": "sklearn", "why": f"forest declined: {why}"}
    assert_same_scores(results, forest, X, y, sweep_splits(y, [75], 1))


@pytest.mark.parametrize(
    ("offset", "chosen"),
    [
        (1.7e9, "sklearn"),
        (-1.7e9, "sklearn"),
        (np.arange(120) % 2 * 1.7e9, "sklearn"),
        ((np.arange(120) < 5) * 1e9, "sklearn"),
        (2e3, "forest"),
    ],
    ids=["epoch seconds", "negative", "half of the rows", "a few outliers", "years"],
)
def test_it_declines_a_target_that_scikit_learn_would_round_away(offset, chosen):
    X, y = linear_table()
    results = runner.holdout({"m": RandomForestRegressor(5)}, X, y + offset)
    assert engine_of(results)["engine"] == chosen


def test_the_seed_decides_the_forest():
    X, y = linear_table()
    runs = [
        runner.holdout(RandomForestRegressor(5), X, y, seed=s, shuffle=False) for s in (1, 1, 2)
    ]
    first, again, other = (own(each)["mse"].item() for each in runs)
    assert first == again != other


@pytest.mark.parametrize("n", [120, 9000])
def test_threads_and_other_sizes_of_forest_change_no_bit(n, monkeypatch):
    X, y = linear_table(n, 2)
    monkeypatch.setattr(ensemble, "GROUP_ROWS", 3 * n)
    alone = predict(RandomForestRegressor(9), X, y, n - 20)
    arguments = X[:-20], X[-20:], y[:-20], 0, None, 0, [1, 4, 9, 10, 17], 3
    among = ensemble.mean_predictions(RandomForestRegressor(), *arguments)
    np.testing.assert_array_equal(among[9], alone)
    errors = {count: np.mean((mean[:, 0] - y) ** 2) for count, mean in among.items()}
    assert errors[1] > errors[4] > errors[17]
