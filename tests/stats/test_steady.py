"""Estimates that average each row's losses first."""

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier

import runner
from tests.reference import estimate, findings, linear_table

# The mean test MSE of the default sweep over very many repeats.
TRUE_CURVE = [23.13, 23.04, 22.97, 22.90, 22.84, 22.80, 22.75, 22.71, 22.68, 22.63]


def predictions_by_split(model, X, y, splitter, weights=None):
    """By scikit-learn alone: (splits, rows), NaN where a row is not tested."""
    predicted = np.full((splitter.get_n_splits(), len(y)), np.nan)
    for line, (train, test) in zip(predicted, splitter.split(X, y), strict=True):
        given = {} if weights is None else {"sample_weight": weights[train]}
        line[test] = model.fit(X[train], y[train], **given).predict(X[test])
    return predicted


def test_the_default_sweep_is_near_its_true_curve_for_any_seed():
    advised = set()
    for seed in range(10):
        results = runner.run("split_sweep", seed=seed)
        curve = estimate(results, "mse")["estimate"].to_numpy()
        assert curve == pytest.approx(TRUE_CURVE, rel=0.015)
        for label in ("linear", "baseline"):
            train, test = (estimate(results, "mse", label, each) for each in ("train", "test"))
            assert (train["estimate"].to_numpy() < test["estimate"].to_numpy()).all()
        assert (estimate(results, "r2", "baseline")["estimate"] < 0).all()
        numbers = findings(results, "split_size")[0]["numbers"]
        advised.add((numbers["low"], numbers["recommended"], numbers["high"]))
    assert advised <= {(0.5, 0.5, 0.7), (0.5, 0.55, 0.7)}


@pytest.mark.parametrize("weighted", [False, True])
def test_estimates_and_the_rows_table_average_by_row(weighted):
    X, y = linear_table(60)
    weights = np.random.default_rng(1).uniform(0.2, 3, 60) if weighted else None
    splitter = ShuffleSplit(30, train_size=30, random_state=0)
    predicted = predictions_by_split(LinearRegression(), X, y, splitter, weights)
    losses, variances = np.nanmean((predicted - y) ** 2, axis=0), np.nanvar(predicted, 0, ddof=1)
    mse = np.average(losses, weights=weights)
    spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)

    results = runner.holdout("linear", X, y, train_size=0.5, repeats=30, sample_weight=weights)
    row = estimate(results, "mse").iloc[0]
    assert row["estimate"] == pytest.approx(mse) != row["mean"]
    assert row["variance_share"] == pytest.approx(np.average(variances, weights=weights) / mse)
    assert estimate(results, "r2")["estimate"].item() == pytest.approx(1 - mse / spread)
    columns = ["n_tested", "mean_prediction", "sd_prediction", "mean_loss"]
    expected = [(~np.isnan(predicted)).sum(0), np.nanmean(predicted, 0), variances**0.5, losses]
    np.testing.assert_allclose(results.rows.query("model == 'linear'")[columns].T, expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_metrics_weigh_each_test_by_how_rare_it_is(n_classes):
    X, y = linear_table(90)
    y = np.digitize(y, [1.0] if n_classes == 2 else [-1.0, 1.5])
    splitter = StratifiedShuffleSplit(25, train_size=45, test_size=45, random_state=0)
    predicted = predictions_by_split(KNeighborsClassifier(), X, y, splitter)
    _, row = tested = np.nonzero(~np.isnan(predicted))
    pooled, once = (y[row], predicted[tested]), {"sample_weight": 1 / np.bincount(row)[row]}
    average = once | {"average": "binary" if n_classes == 2 else "macro"}
    expected = {
        "accuracy": sk.accuracy_score(*pooled, **once),
        "precision": sk.precision_score(*pooled, **average),
        "recall": sk.recall_score(*pooled, **average),
        "f1": sk.f1_score(*pooled, **average),
        "balanced_accuracy": sk.balanced_accuracy_score(*pooled, **once),
        "mcc": sk.matthews_corrcoef(*pooled, **once),
    }
    results = runner.holdout(KNeighborsClassifier(), X, y, train_size=0.5, repeats=25)
    found = {name: estimate(results, name)["estimate"].item() for name in expected}
    assert found == pytest.approx(expected)


def test_auc_from_rows_is_steadier_and_estimates_the_same():
    X, y = linear_table(120, noise=2)
    keys = {"train_size": 0.9, "repeats": 60, "metrics": ["roc_auc"]}
    rows = [
        estimate(runner.holdout("ridge", X, y > 0, seed=seed, **keys), "roc_auc").iloc[0]
        for seed in range(12)
    ]
    steady, plain = (np.array([row[name] for row in rows]) for name in ("estimate", "mean"))
    assert steady.var() < plain.var() / 2
    assert steady.mean() == pytest.approx(plain.mean(), abs=0.01)


def test_the_monte_carlo_error_is_the_spread_over_seeds():
    X, y = linear_table(100)
    rows = [
        estimate(runner.holdout("linear", X, y, repeats=40, seed=seed), "mse").iloc[0]
        for seed in range(40)
    ]
    spread = np.std([row["estimate"] for row in rows], ddof=1)
    assert np.mean([row["mc_error"] for row in rows]) == pytest.approx(spread, rel=0.35)
    assert spread < np.std([row["mean"] for row in rows]) / 2


def test_a_size_with_few_tests_does_not_take_on_a_far_smaller_sizes_error():
    X, y = linear_table(400, 30)
    curve = estimate(runner.split_sweep("linear", X, y, sizes=[0.1, 0.9], repeats=2), "mse")
    small, large = curve["estimate"]
    assert small > 3
    assert large == pytest.approx(1.1, abs=0.4)


def test_a_learning_curves_training_error_stays_below_its_test_error():
    X, y = linear_table(400, 2)
    for seed in range(5):
        results = runner.learning_curve("linear", X, y, seed=seed, repeats=60)
        for label in ("linear", "baseline"):
            train, test = (estimate(results, "mse", label, each) for each in ("train", "test"))
            assert (train["estimate"].to_numpy() < test["estimate"].to_numpy()).all()


def test_the_rows_table_gives_the_positive_classs_probability():
    X, y = linear_table()
    results = runner.cross_validation({"m": LogisticRegression()}, X, y > 0)
    rows, each = (table.query("model == 'm'") for table in (results.rows, results.predictions))
    each = each.sort_values("row")
    np.testing.assert_allclose(rows["mean_prediction"], each["probability"])
    np.testing.assert_array_equal(rows["mean_loss"], each["actual"] != each["predicted"])


def test_a_users_own_metric_keeps_the_plain_mean_whatever_its_name():
    metrics = {"mse": sk.median_absolute_error, "error": "mse"}
    results = runner.holdout("linear", *linear_table(), repeats=30, metrics=metrics)
    own, renamed = (estimate(results, name).iloc[0] for name in metrics)
    assert own["estimate"] == own["mean"]
    assert renamed["estimate"] != renamed["mean"]
