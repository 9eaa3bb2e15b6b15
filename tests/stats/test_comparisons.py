import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import max_error
from sklearn.svm import SVC

import runner
from runner.stats.comparisons import holm
from tests.reference import estimate, findings, linear_table, own


def test_the_published_comparison():
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    models = {"rbf": SVC(random_state=0), "linear": SVC(kernel="linear", random_state=0)}
    results = runner.compare_models(models, X, y, metrics=["roc_auc"])
    row = results.comparison.iloc[0]
    assert row[["t", "prob_a_better"]].tolist() == pytest.approx([0.750, 0.773], abs=5e-4)
    assert row["p_value"] / 2 == pytest.approx(0.227, abs=5e-4)
    assert row[["ci_low", "ci_high"]].tolist() == pytest.approx([-0.016445, 0.036445], abs=1e-6)
    verdict = findings(results, "comparison")[0]
    assert verdict["message"].startswith("Cannot tell whether rbf beats linear")
    upsets = (
        own(results, "rbf")["roc_auc"].to_numpy() < own(results, "linear")["roc_auc"].to_numpy()
    )
    assert verdict["numbers"]["wrong_winner_rate"] == pytest.approx(upsets.mean())


def test_holm():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.04, 0.09, np.nan, 0.09, 0.6], nan_ok=True)


def test_rounding_is_not_a_difference():
    results = runner.compare_models({"a": "linear", "b": LinearRegression()}, *linear_table())
    assert (results.comparison.query("model_b == 'b'")["p_value"] == 1).all()
    assert "scored the same" in findings(results, "comparison")[0]["message"]


def test_saved_classes_get_wilson_and_mcnemar():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    a, b = (np.where(random.random(200) < error, 1 - y, y) for error in (0.1, 0.2))
    results = runner.score_predictions(y, {"a": a, "b": b})
    for metric, hits, trials in (("accuracy", a == y, 200), ("recall", a * y, y.sum())):
        expected = stats.binomtest(hits.sum(), trials).proportion_ci(method="wilson")
        assert estimate(results, metric)[["ci_low", "ci_high"]].iloc[0].tolist() == pytest.approx(
            expected
        )
    only_a, only_b = ((a == y) & (b != y)).sum(), ((a != y) & (b == y)).sum()
    expected = stats.binomtest(only_a, only_a + only_b).pvalue
    assert results.comparison["p_value"].iloc[0] == pytest.approx(expected)


def test_saved_numbers_get_a_paired_t_test():
    X, y = linear_table()
    a, b = X.sum(axis=1), X[:, :3].sum(axis=1)
    row = runner.score_predictions(y, {"a": a, "b": b}).comparison.iloc[0]
    expected = stats.ttest_rel((y - a) ** 2, (y - b) ** 2)
    assert row[["t", "p_value"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert row[["ci_low", "ci_high"]].tolist() == pytest.approx(expected.confidence_interval())


def test_five_folds_tell_a_model_from_the_baseline_more_often_than_the_corrected_t():
    by_rows = by_splits = 0
    for seed in range(40):
        results = runner.cross_validation("linear", *linear_table(100, 1, seed, noise=1.3))
        differences = own(results)["mse"].to_numpy() - own(results, "baseline")["mse"].to_numpy()
        t = differences.mean() / (differences.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
        by_splits += t < -stats.t.ppf(0.975, 4)
        by_rows += findings(results, "comparison")[0]["numbers"]["decided"]
    assert by_rows > 1.3 * by_splits > 0


def test_noise_rarely_beats_the_baseline():
    alarms = 0
    for seed in range(40):
        X, y = linear_table(50, 2, seed)[0], np.arange(50) % 2
        results = runner.cross_validation("ridge", X, y, metrics=["accuracy", "roc_auc"])
        alarms += (results.comparison["p_value"] < 0.05).to_numpy()
    assert (alarms <= 2).all()


def test_leaving_out_each_of_four_groups_is_as_sure_as_four_folds():
    X, y = linear_table(noise=0.3)
    left_out, folds = (
        runner.cross_validation("linear", X, y, groups=np.arange(120) % 4, folds=folds)
        for folds in ("loo", 4)
    )
    assert findings(left_out, "comparison")[0]["numbers"]["decided"]
    assert left_out.comparison["p_value"][0] == pytest.approx(folds.comparison["p_value"][0])


def test_equal_differences_of_one_row_a_fold_prove_little():
    def share_right(y_true, y_pred):
        return np.mean(y_true == y_pred)

    # Every fold has 11 rows of one class and 10 of the other.
    y = np.repeat([0, 1], [55, 50])
    models = {str(label): DummyClassifier(strategy="constant", constant=label) for label in (0, 1)}
    results = runner.cross_validation(models, y[:, None], y, metrics=["accuracy", share_right])
    pairs = results.comparison.query("model_b == '1'")
    assert pairs["difference"].tolist() == pytest.approx([1 / 21] * 2)
    assert (pairs["p_value"] > 0.05).all()
    assert (pairs["ci_low"] < 0).all()


def test_equal_differences_of_numbers_get_a_sign_test():
    X, y = linear_table()
    models = {str(guess): DummyRegressor(strategy="constant", constant=guess) for guess in (50, 51)}
    row = runner.cross_validation(models, X, y, metrics=[max_error]).comparison.iloc[0]
    assert row["p_value"] == pytest.approx(stats.binomtest(5, 5).pvalue)
    assert np.isnan(row["ci_low"])


def test_ranking_one_positive_first_proves_little():
    y = np.arange(25) == 24
    results = runner.score_predictions(y, {"a": np.arange(25) / 25, "b": np.full(25, 0.3)})
    assert results.comparison.query("metric == 'roc_auc'")["p_value"].item() > 0.05


def test_whole_weights_compare_as_their_share_of_the_rows():
    X, y = linear_table()
    predictions, weights = {"a": X.sum(axis=1), "b": X[:, :3].sum(axis=1)}, np.arange(120) < 60
    weighted = runner.score_predictions(y, predictions, sample_weight=weights * 7.0)
    expected = stats.ttest_rel(*((y - each)[:60] ** 2 for each in predictions.values()))
    assert weighted.comparison["t"][0] == pytest.approx(expected.statistic, rel=0.01)


def test_a_sure_but_tiny_difference_is_too_small_to_matter():
    models = {"a": LinearRegression(), "b": Ridge(1e-3)}
    verdict = findings(runner.cross_validation(models, *linear_table()), "comparison")[0]
    assert verdict["numbers"]["negligible"]
    assert "is too small to matter" in verdict["message"]


def test_the_best_of_many_guesses_is_expected_to_do_no_better_than_chance():
    best, expected = [], []
    for seed in range(10):
        y, *guesses = np.random.default_rng(seed).integers(2, size=(11, 100))
        results = runner.score_predictions(y, dict(enumerate(guesses)), metrics=["accuracy"])
        best.append(findings(results, "score")[0]["numbers"]["estimate"])
        expected.append(findings(results, "winners_curse")[0]["numbers"]["expected"])
    assert np.mean(best) > 0.56
    assert np.mean(expected) == pytest.approx(0.5, abs=0.03)


def test_a_clear_winner_is_not_cursed():
    results = runner.cross_validation(["linear", "knn", "tree"], *linear_table(noise=0.1))
    assert estimate(results, "mse", "linear")["estimate"].item() < 0.02
    assert not findings(results, "winners_curse")
