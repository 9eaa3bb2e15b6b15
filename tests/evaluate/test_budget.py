"""Budgets and estimates of time, on a clock that only fits advance."""

import re
import time

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import runner
from tests.reference import findings, linear_table, own

X, Y = linear_table(100)


class Costly(Ridge):
    """Takes a second for each 100 training rows."""

    now = 0.0

    def fit(self, X, y):
        Costly.now += len(X) / 100
        return super().fit(X, y)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    Costly.now = 0.0
    for name in ("time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: Costly.now)


def test_every_model_and_size_gets_the_same_repeats():
    models, keys = {"costly": Costly(), "quick": "linear"}, {"sizes": [0.5, 0.8], "n_jobs": 1}
    cut = runner.split_sweep(models, X, Y, repeats=100, budget=30, **keys)
    assert 24 < Costly.now <= 30
    (repeats,) = set(cut.summary["n_splits"])
    assert cut.manifest["status"] == "complete"
    assert f"{repeats} of 100 repeats" in findings(cut, "budget")[0]["message"]
    whole = runner.split_sweep(models, X, Y, repeats=repeats, **keys)
    pd.testing.assert_frame_equal(cut.summary, whole.summary, check_exact=True)


def test_a_budget_that_suffices_changes_nothing():
    cut, whole = (runner.audit(Costly(), X, Y, budget=limit, n_jobs=1) for limit in (1000, None))
    assert cut.findings == whole.findings


@pytest.mark.parametrize("budget", [0.1, 2.5, 8, 40])
def test_an_audit_keeps_to_its_budget_and_gives_a_score(budget):
    results = runner.audit(Costly(), X, Y, budget=budget, n_jobs=1)
    assert Costly.now <= max(1.1 * budget, 0.8)
    assert len(own(results)) == len(own(results, "baseline"))
    score = findings(results, "score")[0]["numbers"]
    assert score["ci_low"] < score["estimate"] < score["ci_high"]
    assert findings(results, "budget")


def test_the_estimate_of_time_covers_the_whole_audit(capsys):
    runner.audit(Costly(), X, Y, progress=True, n_jobs=1)
    first = capsys.readouterr().err.splitlines()[0]
    amount, unit = re.fullmatch(r"audit: about (\d+) (\w+) to go.", first).groups()
    assert 0.7 < int(amount) * (60 if unit == "minutes" else 1) / Costly.now < 1.3
