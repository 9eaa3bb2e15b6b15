"""The advised threshold, on simulations whose best threshold and gain are known."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import runner
from runner.stats.thresholds import ScoredRows, advise
from tests.reference import findings

COSTS = {"fp": 1, "fn": 5}


def calibrated(n, seed, intercept=-1.5, slope=1.5):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    chances = expit(intercept + slope * X[:, 0])
    return X, (random.random(n) < chances) * 1, chances


def advice_for(scores, y, periods=None):
    order = np.argsort(scores)
    rows = ScoredRows(scores[order], y[order] == 1, np.ones(len(y)), order, True)
    return advise(rows, COSTS, np.arange(len(y)), periods, seed=0)


def true_gain(called, chances):
    def cost(calls):
        return np.mean(np.where(calls, 1 - chances, 5 * chances))

    return min(cost(True), cost(False)) - cost(called)


def test_calibrated_probabilities_get_a_threshold_near_a_sixth():
    X, y, chances = calibrated(4000, 0)
    (found,) = findings(
        runner.cross_validation(LogisticRegression(), X, y, costs=COSTS), "threshold"
    )
    numbers = found["numbers"]
    assert numbers["threshold"] == pytest.approx(1 / 6, abs=0.03)
    assert 0 < numbers["ci_low"] < true_gain(chances >= 1 / 6, chances) < numbers["ci_high"]
    assert numbers["constant"] == pytest.approx(1 - y.mean())
    assert 'predicting "1" for every row' in found["message"]


def test_over_many_tables_the_threshold_is_near_and_the_interval_holds_the_gain():
    near = covered = 0
    for seed in range(100):
        _, y, chances = calibrated(1000, seed)
        advice = advice_for(chances, y)
        near += abs(advice.threshold - 1 / 6) < 0.03
        low, high = advice.interval
        covered += low < true_gain(chances >= advice.threshold, chances) < high
    assert near >= 90
    assert covered >= 93


def test_miscalibrated_probabilities_get_their_own_threshold():
    _, y, chances = calibrated(20_000, 1)
    advice = advice_for(expit(logit(chances) + 2), y)
    assert advice.threshold == pytest.approx(expit(logit(1 / 6) + 2), abs=0.06)


@pytest.mark.parametrize("share", [0.05, 1 / 6, 0.4])
def test_on_noise_the_gain_is_zero_within_its_interval(share):
    holds = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        low, high = advice_for(random.random(300), (random.random(300) < share) * 1).interval
        holds += low <= 0 <= high
    assert holds >= 93


def test_a_model_fitted_on_noise_is_not_said_to_gain():
    X, y, _ = calibrated(600, 0, slope=0)
    results = runner.cross_validation([LogisticRegression(), GaussianNB()], X, y, costs=COSTS)
    assert len(findings(results, "threshold")) == 2
    for found in findings(results, "threshold"):
        assert found["numbers"]["ci_low"] <= 0 <= found["numbers"]["ci_high"]
        assert "not clearly better" in found["message"]


def test_in_time_later_rows_do_not_choose_for_earlier_ones():
    _, y, chances = calibrated(2000, 2)
    scores, changed = expit(logit(chances) + 2), np.where(np.arange(2000) < 1000, y, 1 - y)
    earlier = np.argsort(scores) < 1000
    calls = [advice_for(scores, each, np.arange(2000) // 200).called for each in (y, changed)]
    np.testing.assert_array_equal(calls[0][earlier], calls[1][earlier])
    assert (calls[0] != calls[1]).any()


@pytest.mark.parametrize("positive", [0, 1])
def test_a_neglected_class_gets_a_threshold_without_costs(positive):
    X, y, _ = calibrated(3000, 3, intercept=-3.3, slope=1)
    results = runner.cross_validation(LogisticRegression(), X, y, positive=positive)
    (found,) = findings(results, "threshold")
    assert found["numbers"]["threshold"] == pytest.approx(np.mean(y == positive), abs=0.02)
    assert found["numbers"]["default"] < 0.52 < 0.65 < found["numbers"]["estimate"]
    assert 'of the "1" rows' in found["message"]


def test_balanced_classes_get_no_advice_without_costs():
    X, y, _ = calibrated(300, 0, intercept=0)
    assert not findings(runner.cross_validation(LogisticRegression(), X, y), "threshold")


@pytest.mark.parametrize(
    ("options", "n_classes", "message"),
    [
        ({"costs": {"fp": 1}}, 2, "false negative"),
        ({"costs": {"fp": 1, "fn": -5}}, 2, "costs.fn: -5 is not a number above 0"),
        ({"costs": COSTS}, 3, "need two classes"),
        ({"metrics": ["cost"]}, 2, "cost of each mistake"),
    ],
)
def test_bad_costs_are_refused(options, n_classes, message):
    with pytest.raises(runner.InputError, match=message):
        runner.holdout(GaussianNB(), calibrated(60, 0)[0], np.arange(60) % n_classes, **options)


def test_saved_predictions_get_advice_tables_and_plots():
    _, y, chances = calibrated(3000, 4)
    saved = {"chances": chances, "margins": logit(chances)}
    results = runner.score_predictions(y, saved, costs=COSTS)
    advised = {each["model"]: each["numbers"] for each in findings(results, "threshold")}
    assert advised["chances"]["threshold"] == pytest.approx(1 / 6, abs=0.03)
    assert expit(advised["margins"]["threshold"]) == pytest.approx(1 / 6, abs=0.06)
    assert set(results.thresholds["model"]) == set(saved)
    assert [axes.get_title() for axes in results.plot("calibration").axes] == ["chances"]
