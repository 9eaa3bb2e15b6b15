import io
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import runner
from runner.evaluate import lanes, progress
from tests.estimators import Moody
from tests.reference import estimate, findings, linear_table, own, sweep_splits

X, Y = linear_table(100)


def sweep(model, n_jobs=1, repeats=4):
    models = {"moody": model, "steady": "knn"}
    return runner.split_sweep(models, X, Y, sizes=[0.5, 0.8], repeats=repeats, n_jobs=n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fit_that_raises_costs_only_its_split(n_jobs):
    with pytest.warns(FitFailedWarning):
        results = sweep(Moody(50), n_jobs)
    assert results.manifest["status"] == "partial"
    assert own(results, "moody")["train_size"].tolist() == [0.8] * 4
    assert estimate(results, "mse", "steady")["n_splits"].tolist() == [4, 4]
    (failed,) = findings(results, "fit_failed")
    assert failed["message"].startswith("moody failed on 4 of 8 splits: RuntimeError: cannot fit")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_like_warnings_are_counted_and_shown_once(n_jobs, recwarn):
    results = sweep(Moody(50, "warn"), n_jobs)
    assert [each["numbers"]["count"] for each in findings(results, "fit_warning")] == [4]
    assert results.manifest["status"] == "complete"
    assert not [each for each in recwarn if "uneasy" in str(each.message)]


def test_a_model_that_always_fails_is_stopped_early():
    with pytest.warns(FitFailedWarning, match="stopped early"):
        results = sweep(Moody(0), repeats=100)
    assert findings(results, "fit_failed")[0]["numbers"]["count"] < 40
    assert len(own(results, "steady")) == 200


def test_a_split_that_kills_its_worker_becomes_a_failure():
    with pytest.warns(FitFailedWarning, match="worker process died"):
        results = sweep(Moody(50, "die"), n_jobs=2, repeats=1)
    assert own(results, "moody")["train_size"].tolist() == [0.8]
    assert len(own(results, "steady")) == 2


def test_a_short_job_starts_no_workers(monkeypatch):
    monkeypatch.setattr("runner.evaluate.pools.Pool.run", None)
    assert len(own(runner.cross_validation(["linear", "lasso"], X, Y, n_jobs=2))) == 5


def test_memory_does_not_grow_with_repeats_beyond_their_scores():
    table, peaks = linear_table(20_000, 5), []
    for repeats in (20, 200):
        tracemalloc.start()
        runner.split_sweep(Ridge(), *table, repeats=repeats, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


def test_a_long_run_says_once_how_long_it_will_take(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LONG_SECONDS", 0)
    runner.split_sweep("knn", X, Y, repeats=50, progress=True, n_jobs=1)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("split_sweep: about ")


def test_a_terminal_gets_a_bar_with_the_time_left(monkeypatch):
    screen = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", screen)
    shown = progress.Progress("sweep", total=10, done=4)
    shown.bar.refresh()
    assert "4/10 [00:00<" in screen.getvalue()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeats": 10**9}, "raise limits.fits"),
        ({"limits": {"columns": 3}}, "raise limits.columns"),
    ],
)
def test_limits(keys, message):
    with pytest.raises(runner.InputError, match=message):
        runner.split_sweep("linear", X, Y, **keys)


@pytest.mark.parametrize(
    "y", [Y, np.array(list("abc"))[np.digitize(Y, [-1, 1])]], ids=["numbers", "classes"]
)
def test_the_size_of_a_stack_changes_no_bit(y, monkeypatch):
    stacked = runner.split_sweep(["knn", "tree"], X, y, repeats=5, n_jobs=1)
    monkeypatch.setattr(lanes, "_stack_size", lambda job, families: 1)
    singly = runner.split_sweep(["knn", "tree"], X, y, repeats=5, n_jobs=1)
    pd.testing.assert_frame_equal(stacked.scores, singly.scores, check_exact=True)


@pytest.mark.parametrize("model", ["ridge", "knn"])
def test_a_users_metric_gets_the_rows_in_the_order_of_the_split(model):
    def first(actual, predicted):
        return actual[0]

    results = runner.split_sweep(model, X, Y, sizes=[0.6], repeats=8, metrics=[first])
    for subset, rows in zip(
        ("train", "test"), zip(*sweep_splits(Y, [60], 8), strict=True), strict=True
    ):
        assert own(results, subset=subset)["first"].tolist() == [Y[each[0]] for each in rows]


def test_workers_get_scikit_learns_global_settings(monkeypatch):
    monkeypatch.setattr("runner.evaluate.loop._Pass._needs_workers", lambda self: True)
    by_name = make_column_transformer(("passthrough", ["x0"]))
    with sklearn.config_context(transform_output="pandas"):
        results = runner.holdout(make_pipeline(SimpleImputer(), by_name, Ridge()), X, Y, n_jobs=2)
    assert results.manifest["status"] == "complete"
