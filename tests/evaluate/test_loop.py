import io
import re
import sys
import time
import tracemalloc
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import runner
from runner.evaluate import dispatch, progress, schedule
from tests.estimators import Moody
from tests.reference import assert_same_scores, estimate, findings, linear_table, own, sweep_splits

X, Y = linear_table(100)
SEED = 3


def sweep(model, n_jobs=1, repeats=4):
    models = {"moody": model, "steady": "knn"}
    return runner.split_sweep(models, X, Y, sizes=[0.5, 0.8], repeats=repeats, n_jobs=n_jobs)


def test_a_fit_that_exits_is_a_failure():
    with pytest.warns(FitFailedWarning, match="SystemExit"):
        results = sweep(Moody(50, "exit"))
    assert own(results, "moody")["train_size"].tolist() == [0.8] * 4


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


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_model_that_always_fails_is_stopped_early(n_jobs):
    with pytest.warns(FitFailedWarning, match="stopped early"):
        results = sweep(Moody(0), n_jobs, repeats=100)
    assert findings(results, "fit_failed")[0]["numbers"]["count"] == 20
    assert len(own(results, "steady")) == 200


def test_early_failures_cost_no_later_fold():
    (X, y), knn = linear_table(620), KNeighborsRegressor(250)
    with pytest.warns(FitFailedWarning):
        results = runner.cross_validation(knn, X, y, time=np.arange(620), folds=61, n_jobs=1)
    folds = [split for split in TimeSeriesSplit(61).split(X) if len(split[0]) >= 250]
    assert len(folds) == 37
    assert_same_scores(results, knn, X, y, folds, only=["mse"])


def test_failures_that_depend_on_the_split_stop_nothing():
    class Picky(Ridge):
        def fit(self, X, y):
            if (first := np.flatnonzero(y[0] == Y)[0]) >= 5:
                raise ValueError(f"cannot start with {chr(ord('a') + first % 26)}")
            return super().fit(X, y)

    fit = [train[0] < 5 for train, _ in sweep_splits(Y, [50], 150, seed=SEED)]
    assert not any(fit[:20]) and any(fit)
    with pytest.warns(FitFailedWarning):
        results = runner.split_sweep(Picky(), X, Y, sizes=[0.5], repeats=150, seed=SEED, n_jobs=1)
    assert len(own(results, "Picky")) == sum(fit)


def test_a_split_that_kills_its_worker_becomes_a_failure():
    with pytest.warns(FitFailedWarning, match="worker process died"):
        results = sweep(Moody(50, "die"), n_jobs=2, repeats=1)
    assert own(results, "moody")["train_size"].tolist() == [0.8]
    assert len(own(results, "steady")) == 2


def test_a_short_job_starts_no_workers(monkeypatch):
    monkeypatch.setattr("runner.evaluate.pool.Pool.run", None)
    monkeypatch.setattr(time, "perf_counter", partial(next, count(0, 1e-4)))
    assert len(own(runner.cross_validation(["linear", "lasso"], X, Y, n_jobs=2))) == 5
    assert len(own(runner.cross_validation(Moody(), X, Y))) == 5


@pytest.mark.parametrize("rows", [8000, 20_000], ids=["with row sums", "without"])
def test_memory_does_not_grow_with_repeats_beyond_their_scores(rows):
    table, peaks = linear_table(rows, 5), []
    for repeats in (20, 200):
        tracemalloc.start()
        runner.split_sweep(Ridge(), *table, repeats=repeats, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


def test_a_terminal_gets_a_bar_with_the_time_left(monkeypatch):
    screen = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "BAR", progress.BAR | {"delay": 0, "mininterval": 0})
    monkeypatch.setattr(schedule, "GROWTH", 1)
    runner.split_sweep("knn", X, Y, repeats=10, sizes=[0.5, 0.8], progress=True, n_jobs=1)
    assert re.search(r"split_sweep: .* \d+/20 fits .* to go", screen.getvalue())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeats": 10**9}, r'raise `limits\["fits"\]`'),
        ({"limits": {"columns": 3}}, r'raise `limits\["columns"\]`'),
    ],
)
def test_limits(keys, message):
    with pytest.raises(runner.InputError, match=message):
        runner.split_sweep("linear", X, Y, **keys)


@pytest.mark.parametrize(
    "y", [Y, np.array(list("abc"))[np.digitize(Y, [-1, 1])]], ids=["numbers", "classes"]
)
def test_the_size_of_a_batch_changes_no_bit(y, monkeypatch):
    together = runner.split_sweep(["knn", "tree"], X, y, repeats=5, n_jobs=1)
    monkeypatch.setattr(schedule, "_scored_together", lambda study, families: 1)
    singly = runner.split_sweep(["knn", "tree"], X, y, repeats=5, n_jobs=1)
    pd.testing.assert_frame_equal(together.scores, singly.scores, check_exact=True)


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
    monkeypatch.setattr(dispatch.Dispatcher, "_needs_workers", lambda self: True)
    by_name = make_column_transformer(("passthrough", ["x0"]))
    with sklearn.config_context(transform_output="pandas"):
        results = runner.holdout(make_pipeline(SimpleImputer(), by_name, Ridge()), X, Y, n_jobs=2)
    assert results.manifest["status"] == "complete"
