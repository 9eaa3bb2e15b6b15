"""Overfitting and underfitting, and what looks like them but is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import runner
from tests.findings.test_findings import clean, warned
from tests.reference import findings, linear_table


def levels(results, code):
    return {each["model"]: each["level"] for each in findings(results, code)}


def test_overfitting_is_a_warning_where_a_simpler_model_scores_better():
    results = runner.cross_validation(["linear", "tree"], *clean())
    assert levels(results, "overfit") == {"tree": "warning"}
    assert findings(results, "overfit")[0]["numbers"]["better"] == "linear"
    assert not findings(results, "underfit")


def test_the_best_model_is_not_told_off_and_its_rigid_rival_underfits():
    X, y = clean(n=600)
    results = runner.cross_validation(["linear", "tree"], X, 2 * X["a"].abs() + X["b"] + y / 4)
    assert findings(results, "score")[0]["model"] == "tree"
    assert levels(results, "overfit") == {"tree": "info"}
    assert list(levels(results, "underfit")) == ["linear"]
    assert not any("no sign" in each["message"] for each in results.findings)


def test_overfitting_is_no_warning_where_the_comparison_cannot_tell():
    X, y = clean(n=40)
    results = runner.holdout(["linear", "tree"], X, y + X["a"].abs(), seed=0)
    assert not findings(results, "comparison")[0]["numbers"]["decided"]
    (note,) = (each for each in findings(results, "overfit") if each["model"] == "tree")
    assert (note["level"], note["numbers"]["better"]) == ("info", "linear")


def test_only_the_best_model_gets_a_note_on_a_harmless_gap():
    X, y = clean()
    trees = {str(seed): DecisionTreeRegressor(random_state=seed) for seed in range(3)}
    results = runner.cross_validation(trees, X, y + 5 * X["a"])
    assert levels(results, "overfit") == {findings(results, "score")[0]["model"]: "info"}


def test_a_model_that_memorises_its_rows_is_not_declared_free_of_overfitting():
    X, y = clean()
    for model, declared in (("linear", True), ("tree", False)):
        (score,) = findings(runner.cross_validation(model, X, y + 50 * X["a"]), "score")
        assert ("no sign of overfitting" in score["message"]) == declared


def test_a_lone_model_that_loses_to_the_baseline_overfits():
    results = runner.cross_validation("tree", clean()[0], clean(seed=1)[1])
    assert levels(results, "overfit") == {"tree": "warning"}
    assert findings(results, "overfit")[0]["numbers"]["better"] == "baseline"


def test_a_model_that_learns_nothing_underfits():
    X, y = clean()
    assert "underfit" in warned(runner.cross_validation("linear", X, X["a"] * X["b"] + y / 50))


def test_a_model_that_fits_noise_is_not_told_to_be_more_flexible():
    X, _ = linear_table(40, 10)
    y = X[:, 0] + np.random.default_rng(1).normal(size=40)
    assert not any(
        findings(runner.holdout("linear", X, y, seed=seed), "underfit") for seed in range(6)
    )


def test_a_curve_names_the_values_on_each_side_of_the_best():
    X, _ = clean()
    steps = (X["a"] > 0) * 4 + (X["b"] > 0) * 3 + clean(seed=1)[1] / 3
    results = runner.validation_curve(
        DecisionTreeRegressor(), X, steps, param="max_depth", values=[1, 2, 8, 16], repeats=1
    )
    assert findings(results, "underfit")[0]["numbers"]["values"] == [1]
    assert findings(results, "overfit")[0]["numbers"]["values"] == [8, 16]
    assert not warned(results) & {"overfit", "underfit"}


@pytest.mark.parametrize("metrics", [None, ["accuracy"]])
def test_a_rare_class_is_imbalance_and_not_underfitting(metrics):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    y = random.random(3000) < 1 / (1 + np.exp(4.3 - 1.3 * X[:, 0]))
    results = runner.cross_validation("linear", X, y, metrics=metrics)
    assert levels(results, "imbalance") == {"linear": "warning"}
    assert not findings(results, "underfit")
    assert "ranks rows well" in findings(results, "imbalance")[0]["message"]
    assert findings(results, "threshold")
    assert results.findings[0]["code"] == "imbalance"
    assert 'metrics="roc_auc"' in results.findings[0]["message"]
    advised = runner.cross_validation("linear", X, y, metrics="roc_auc")
    assert advised.findings[0]["code"] == "score"
    assert "imbalance" not in warned(advised)


def test_a_rare_class_that_is_found_or_is_noise_is_not_imbalance():
    X, _ = clean(n=1000)
    assert not findings(runner.cross_validation("linear", X, X["a"] > 1.5), "imbalance")
    noise = runner.cross_validation("linear", X, np.random.default_rng(5).random(1000) < 0.1)
    assert not findings(noise, "imbalance")
    assert findings(noise, "underfit")


@pytest.mark.parametrize("study", [runner.cross_validation, runner.holdout])
def test_a_gap_that_the_baseline_shares_is_drift(study):
    (X, y), time = clean(), np.arange(300)
    drifting = study(["linear", "tree"], X, y + time / 25, time=time)
    assert list(levels(drifting, "drift").values()) == ["warning"]
    assert not findings(drifting, "overfit")
    steady = study(["linear", "tree"], X, y, time=time)
    assert not findings(steady, "drift")
    assert levels(steady, "overfit") == {"tree": "warning"}


def test_tuning_that_stays_at_the_edge_of_its_grid():
    X, y = clean()

    def edges(grid):
        return findings(runner.cross_validation("ridge", X, y, tune={"alpha": grid}), "tuning_edge")

    (edge,) = edges([300, 1000, 3000])
    assert edge["numbers"] == {"param": "alpha", "value": "300", "count": 5, "splits": 5}
    assert "smallest" in edge["message"]
    assert not edges([0, 300, 1000])


def test_seeded_regression_forests_get_one_note():
    X, y = linear_table(40)
    forests = {str(seed): RandomForestRegressor(3, random_state=seed) for seed in range(2)}
    free = RandomForestRegressor(3)
    (note,) = findings(runner.holdout(forests | {"free": free}, pd.DataFrame(X), y), "speed")
    assert note["numbers"]["models"] == ["0", "1"]
