"""Which split size to use, and whether more data would help."""

import numpy as np
import pandas as pd
import pytest

import runner
from tests.reference import estimate, findings, linear_table, own


def numbers(results, code):
    return findings(results, code)[0]["numbers"]


def test_a_model_that_is_short_of_rows_is_advised_a_larger_size():
    starved, sated = (
        numbers(runner.split_sweep("linear", *linear_table(n, p)), "split_size")
        for n, p in ((100, 30), (1000, 2))
    )
    assert sated["low"] == sated["recommended"] == 0.5
    assert 0.65 < starved["low"] <= starved["recommended"] <= starved["high"]


def test_the_cost_of_keeping_the_holdout_model_is_that_of_least_squares():
    advice = numbers(runner.split_sweep("linear", *linear_table(1000, 40)), "split_size")
    expected = 41 / (1000 * advice["recommended"] - 42) - 41 / (950 - 42)
    assert advice["keep_cost"] == pytest.approx(expected, rel=0.25)


def test_seed_luck_ranks_the_first_repeat():
    results = runner.holdout("linear", *linear_table(300), repeats=30, metrics=["r2"])
    rank = own(results)["r2"].rank(ascending=False).iloc[0]
    assert numbers(results, "seed_luck")["rank"] == rank


def test_a_sweep_over_folds_says_whether_their_number_matters():
    easy = runner.cross_validation("linear", *linear_table(300), folds=[2, 10, "loo"])
    assert numbers(easy, "score")["where"] == "folds 10"
    assert not numbers(easy, "folds")["matters"]
    starved = runner.cross_validation("linear", *linear_table(60, 26), folds=[2, 10], repeats=5)
    assert numbers(starved, "folds")["matters"]


def test_more_rows_help_a_starved_model():
    advice = numbers(runner.learning_curve("linear", *linear_table(200, 20)), "more_data")
    assert advice["helps"]
    assert 0 < advice["gain_low"] < 21 / (160 - 22) - 21 / (320 - 22) < advice["gain_high"]


def test_more_rows_are_too_small_to_matter_for_a_sated_model():
    found = findings(runner.learning_curve("linear", *linear_table(2000, 2)), "more_data")[0]
    assert found["numbers"]["helps"] is False
    assert "too small to matter" in found["message"]
    assert found["numbers"]["gain_low"] < 3 / 1600 / 2 < found["numbers"]["gain_high"]


@pytest.mark.parametrize(("shape", "little"), [((600, 10), True), ((200, 20), False)])
def test_a_sure_gain_of_under_two_percent_is_called_little(shape, little):
    # Doubling n rows gains about (p + 1) / 2n of the error: 1% and 7%.
    found = findings(runner.learning_curve("linear", *linear_table(*shape)), "more_data")[0]
    assert found["numbers"]["helps"]
    assert ("probably too little to matter" in found["message"]) == little


def test_with_groups_the_answers_speak_of_groups():
    table, groups = linear_table(200, 20), np.arange(200) // 4
    curve = runner.learning_curve("linear", *table, groups=groups)
    assert "from 40 to 80 training groups" in findings(curve, "more_data")[0]["message"]
    sweep = runner.split_sweep("linear", *table, groups=groups, repeats=10)
    assert "of the groups" in findings(sweep, "split_size")[0]["message"]
    assert not findings(sweep, "size_moved")


def test_a_size_that_groups_moved_is_reported():
    groups = np.repeat(np.arange(6), [70, 10, 10, 10, 10, 10])
    results = runner.holdout("linear", *linear_table(), groups=groups, train_size=0.5)
    reached = estimate(results, "mse")["train_fraction"].item()
    assert numbers(results, "size_moved") == {"asked": [0.5], "reached": [reached]}


def history(X, y):
    days = pd.date_range("2020-01-01", periods=len(y))
    return findings(runner.learning_curve("linear", X, y, time=days), "more_data")[0]


def test_old_history_hurts_under_drift():
    X, y = linear_table(1000, 2)
    found = history(X, y + np.linspace(0, 10, 1000))
    assert (found["numbers"]["helps"], found["numbers"]["recommended"]) == (False, 0.1)
    assert found["message"].startswith("Train linear on only the latest 100 rows (about 3 months)")


def test_a_horizon_leaves_no_split_size_to_choose():
    X, y = linear_table(400)
    free, fixed = (
        runner.split_sweep("linear", X, y, time=np.arange(400), horizon=h) for h in (None, 7)
    )
    assert numbers(free, "score")["where"] == "size 0.8"
    assert numbers(free, "split_size")["recommended"] >= 0.5
    assert numbers(fixed, "split_size")["recommended"] is None


def test_a_steady_series_needs_a_history_that_is_long_enough():
    found = history(*linear_table(1000, 60))
    assert found["numbers"]["recommended"] >= 0.2
    assert "hurts" not in found["message"]
