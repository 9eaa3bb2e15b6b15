import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sklearn
from numba.core import caching
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.ensemble import _forest as their_forest
from sklearn.ensemble._hist_gradient_boosting import binning as their_binning
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import runner
from runner.engines import jit, mirroring
from runner.engines.boosting import check as boosting_check
from runner.engines.forest import check as forest_check
from tests.reference import assert_same_scores, linear_table, mixed_table, own, sweep_splits

FOREST = RandomForestClassifier(5, random_state=0)
BOOSTER = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5)


def double(number):
    return 2 * number


def kernel_in(folder):
    return SimpleNamespace(stats=SimpleNamespace(cache_path=folder), __qualname__="kernel")


def test_both_engines_agree_with_the_installed_scikit_learn():
    assert boosting_check.agrees()
    assert forest_check.agrees()


def test_a_pass_is_remembered_for_each_version(tmp_path, monkeypatch):
    calls = []

    def check_in_a_new_process():
        return mirroring.self_check.__wrapped__(lambda: not calls.append(1), kernel_in(tmp_path))

    assert check_in_a_new_process() is check_in_a_new_process() is None
    assert len(calls) == 1
    monkeypatch.setattr(sklearn, "__version__", "9.9")
    assert check_in_a_new_process() is None
    assert len(calls) == 2


def test_a_check_that_fails_is_an_objection_and_is_not_remembered(tmp_path):
    assert "differ" in mirroring.self_check.__wrapped__(lambda: False, kernel_in(tmp_path))
    assert "by zero" in mirroring.self_check.__wrapped__(lambda: 1 / 0, kernel_in(tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("estimator", "module", "name"),
    [
        (HistGradientBoostingRegressor(max_iter=2), their_binning, "_find_binning_thresholds"),
        (RandomForestClassifier(2), their_forest, "_generate_sample_indices"),
    ],
    ids=["boosting", "forest"],
)
def test_an_engine_declines_a_scikit_learn_that_has_changed(estimator, module, name, monkeypatch):
    original = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: original(*given, **named)[1:])
    monkeypatch.setattr(sklearn, "__version__", "9.9")
    monkeypatch.setattr(mirroring, "self_check", mirroring.self_check.__wrapped__)
    X, y = linear_table()
    target = y > 0 if isinstance(estimator, RandomForestClassifier) else y
    chosen = runner.holdout({"m": estimator}, X, target, n_jobs=1).manifest["engines"]["m"]
    assert chosen["engine"] == "sklearn"
    assert "differ from those of scikit-learn 9.9" in chosen["why"]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(*given, **named):
        raise PermissionError

    monkeypatch.setattr(caching.tempfile, "TemporaryFile", refuse)
    kernel = jit.kernel(double)
    assert kernel.stats.cache_path is None
    assert mirroring.self_check(lambda: kernel(2) == 4, kernel) is None


def test_numba_is_imported_only_for_trees():
    code = "import sys, runner; runner.holdout('ridge', range(20), [x / 3 for x in range(20)])"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


def three_classes():
    X, y = linear_table(150, 4)
    return X, np.array(["high", "low", "middle"])[np.digitize(y, [-1, 1])]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [FOREST, BOOSTER], ids=["forest", "boosting"])
def test_rows_may_repeat_or_be_left_out_and_so_may_classes(estimator):
    (X, y), random = three_classes(), np.random.default_rng(0)
    trains = [random.integers(90, size=120), np.flatnonzero(y[:90] != "high")]
    splits = [(train, np.arange(100, 150)) for train in (*trains, np.flatnonzero(y[:90] == "low"))]
    results = runner.cross_validation({"m": estimator}, X, y, cv=splits, metrics="accuracy")
    assert results.manifest["engines"]["m"]["engine"] != "sklearn"
    assert_same_scores(results, estimator, X, y, splits, only=["accuracy"])


@pytest.mark.parametrize("estimator", [FOREST, BOOSTER], ids=["forest", "boosting"])
def test_a_permuted_target_is_the_one_fitted(estimator):
    keys = {"permutations": 3, "folds": 2, "metrics": ["brier"], "n_jobs": 1}
    ours, theirs = (
        runner.permutation_test({"m": estimator}, *three_classes(), engine=choice, **keys)
        for choice in ("auto", "sklearn")
    )
    assert ours.manifest["engines"]["m"]["engine"] != "sklearn"
    pd.testing.assert_frame_equal(ours.scores, theirs.scores, rtol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "engine"),
    [
        (FOREST, "forest"),
        (clone(FOREST).set_params(class_weight="balanced", max_samples=0.5), "forest"),
        (clone(FOREST).set_params(bootstrap=False), "sklearn"),
        (BOOSTER, "sklearn"),
    ],
)
def test_sample_weights_reach_the_fit(estimator, engine):
    (X, y), weights = three_classes(), np.random.default_rng(0).exponential(size=150)
    train, test = np.arange(100), np.arange(100, 150)
    results = runner.cross_validation(
        {"m": estimator}, X, y, cv=[(train, test)], sample_weight=weights, metrics="brier"
    )
    assert results.manifest["engines"]["m"]["engine"] == engine
    chances = clone(estimator).fit(X[train], y[train], weights[train]).predict_proba(X[test])
    expected = brier_score_loss(y[test], chances, sample_weight=weights[test])
    assert own(results)["brier"].item() == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize(
    ("estimator", "numbers", "sparse_threshold"),
    [(FOREST, SimpleImputer(), 0), (FOREST, SimpleImputer(), 1), (BOOSTER, "passthrough", 0.3)],
    ids=["forest", "forest on sparse rows", "boosting with gaps"],
)
def test_they_run_behind_a_column_transformer(estimator, numbers, sparse_threshold):
    X, y = mixed_table()
    columns = make_column_transformer(
        (numbers, ["a", "b", "c"]),
        (OneHotEncoder(handle_unknown="ignore"), ["zone", "kind"]),
        sparse_threshold=sparse_threshold,
    )
    pipeline, y = make_pipeline(columns, estimator), y > y.median()
    results = runner.split_sweep({"m": pipeline}, X, y, sizes=[0.7], repeats=2, n_jobs=1)
    assert results.manifest["engines"]["m"]["engine"] != "sklearn"
    assert_same_scores(results, pipeline, X, y, sweep_splits(y, [70], 2, True))
