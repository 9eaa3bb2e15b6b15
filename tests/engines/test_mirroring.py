import subprocess
import sys
from types import SimpleNamespace

import pytest
import sklearn
from numba.core import caching
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.ensemble import _forest as their_forest
from sklearn.ensemble._hist_gradient_boosting import binning as their_binning

import runner
from runner.engines import jit, mirroring
from runner.engines.boosting import check as boosting_check
from runner.engines.forest import check as forest_check
from tests.reference import linear_table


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
