import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import runner
from runner.engines import forest as engine
from runner.models import trees
from tests.reference import assert_same_scores, boston, linear_table, own, sweep_splits


def grow(X, y, weight, new, rules, n_outputs=1, seed=0):
    sums = np.zeros((len(X) + len(new), n_outputs))
    trees.add_tree(trees.sort_table(X, new, y), rules, weight, np.array([seed], np.uint64), sums)
    return sums


def ties_and_copies():
    random = np.random.default_rng(0)
    X = random.integers(3, size=(300, 4)).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=300) > 2
    return np.column_stack([X, X[:, :2], X[:, 0], np.zeros((300, 2))]), y


@pytest.mark.parametrize("n", [900, 20_000])
@pytest.mark.parametrize("depth", [3, 100])
def test_a_regression_tree_predicts_as_scikit_learns(n, depth):
    X, y = make_friedman1(n + 300, 6, noise=1, random_state=n)
    weight = np.random.default_rng(0).poisson(1, n).astype(float)
    theirs = DecisionTreeRegressor(min_samples_leaf=20, max_depth=depth).fit(X[:n], y[:n], weight)
    ours = grow(X[:n], y[:n], weight, X[n:], trees.Rules(6, depth, 2, 20))
    np.testing.assert_allclose(ours[:, 0], theirs.predict(X), 1e-9)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_classification_tree_predicts_as_scikit_learns(n_classes):
    X, y = make_classification(
        1200, 6, n_informative=4, n_redundant=0, n_classes=n_classes, flip_y=0.5, random_state=0
    )
    # Whole-number weights often give two splits the same Gini gain, and a tie is broken by lot.
    weight = np.random.default_rng(0).exponential(1, 900) * (np.arange(900) % 3 > 0)
    theirs = DecisionTreeClassifier(min_samples_leaf=20).fit(X[:900], y[:900], weight)
    n_outputs = 1 if n_classes == 2 else n_classes
    ours = grow(X[:900], y[:900], weight, X[900:], trees.Rules(6, 100, 2, 20), n_outputs)
    np.testing.assert_allclose(ours, theirs.predict_proba(X)[:, -n_outputs:], 1e-9, 1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_tree_reproduces_its_training_rows(seed):
    X, y = linear_table(int(np.random.default_rng(seed).integers(2, 9000)), 3, seed)
    ours = grow(X, y, np.ones(len(y)), X[:0], trees.Rules(1, len(y), 2, 1), seed=seed)
    np.testing.assert_allclose(ours[:, 0], y)


def test_ties_between_features_are_broken_evenly():
    x, y = linear_table(30, 1)
    X, only_one_high = np.tile(x, 3), np.eye(3) * 20 - 10
    rules = trees.Rules(3, 1, 2, 1)
    winners = [
        grow(X, y, np.ones(30), only_one_high, rules, seed=s)[30:].argmax() for s in range(900)
    ]
    assert np.bincount(winners) == pytest.approx([300] * 3, abs=50)


@pytest.mark.parametrize(
    ("table", "forest", "metrics"),
    [
        (boston, RandomForestRegressor(8), ["mse", "mae"]),
        (boston, RandomForestRegressor(8, max_features=0.3, min_samples_leaf=0.02), ["mse"]),
        (
            lambda: load_breast_cancer(return_X_y=True),
            RandomForestClassifier(8),
            ["accuracy", "brier"],
        ),
        (lambda: load_digits(return_X_y=True), RandomForestClassifier(8), ["accuracy", "brier"]),
        (ties_and_copies, RandomForestClassifier(8), ["accuracy", "brier"]),
    ],
    ids=["boston", "boston with parameters", "breast cancer", "digits", "ties and copies"],
)
def test_it_is_the_same_model_over_200_splits(table, forest, metrics):
    ours, theirs = (
        runner.split_sweep(
            {"m": forest},
            *table(),
            sizes=[0.7],
            repeats=200,
            metrics=metrics,
            engine=choice,
            n_jobs=1,
        )
        for choice in ("auto", "sklearn")
    )
    assert ours.manifest["engines"]["m"]["engine"] == "forest"
    for subset in ("train", "test"):
        paired = own(ours, "m", subset)[metrics] - own(theirs, "m", subset)[metrics]
        assert (paired.mean().abs() < 3.3 * paired.sem()).all()


@pytest.mark.parametrize(
    ("params", "why"),
    [({"random_state": 1}, "pinned"), ({"max_leaf_nodes": 9}, "max_leaf_nodes is not supported")],
)
def test_it_declines_and_says_why(params, why):
    X, y = linear_table()
    forest = RandomForestRegressor(5, **params)
    results = runner.holdout({"m": forest}, X, y)
    assert results.manifest["engines"]["m"]["engine"] == "sklearn"
    assert why in results.manifest["engines"]["m"]["why"]
    if "random_state" in params:
        assert_same_scores(results, forest, X, y, sweep_splits(y, [75], 1))


def test_the_seed_decides_the_forest():
    X, y = linear_table()
    runs = [
        runner.holdout(RandomForestRegressor(5), X, y, seed=s, shuffle=False) for s in (1, 1, 2)
    ]
    first, again, other = (own(each)["mse"].item() for each in runs)
    assert first == again != other


def test_numba_is_imported_only_for_a_forest():
    code = "import sys, runner; runner.holdout('ridge', range(20), [x / 3 for x in range(20)])"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


@pytest.mark.parametrize("n", [120, 9000])
def test_threads_and_other_sizes_of_forest_change_no_bit(n, monkeypatch):
    monkeypatch.setattr(engine, "GROVE_ROWS", 3 * n)
    monkeypatch.setattr("runner.evaluate.pools.Pool.run", None)
    X, y = linear_table(n, 2)
    keys = {"param": "n_estimators", "folds": 3, "repeats": 1}
    alone, among = (
        own(runner.validation_curve(RandomForestRegressor(), X, y, values=v, n_jobs=n_jobs, **keys))
        for v, n_jobs in (([9], 1), ([1, 4, 9, 10, 17], 3))
    )
    shared = among[among["param_value"] == 9].reset_index(drop=True)
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), shared, check_exact=True)
    by_size = among.groupby("param_value")["mse"].mean()
    assert by_size[1] > by_size[4] > by_size[17]
