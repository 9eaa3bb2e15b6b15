import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.linear_model import LinearRegression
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


def test_saved_probabilities_are_ranked_and_cut_at_one_half():
    results = runner.score_predictions([0, 0, 1, 1, 1, 0], {"p": [0.1, 0.6, 0.4, 0.9, 0.8, 0.2]})
    assert own(results)[["accuracy", "roc_auc"]].iloc[0].tolist() == pytest.approx([4 / 6, 8 / 9])


@pytest.mark.parametrize(
    ("study", "keys", "n_train"),
    [
        (runner.split_sweep, {"sizes": [0.9], "repeats": 50}, 90),
        (runner.cross_validation, {"folds": "loo"}, 99),
        (runner.holdout, {"train_size": 0.5}, 50),
    ],
)
def test_intervals_cover_a_known_truth(study, keys, n_train):
    # Least squares on p Gaussian columns with unit noise has this expected squared error.
    mse = (1 + 1 / n_train) * (n_train - 2) / (n_train - 4 - 2)
    truth, covered = np.array([mse, np.sqrt(mse), 1 - mse / 5]), []
    for seed in range(120):
        results = study(
            LinearRegression(), *linear_table(100, 4, seed), metrics=["mse", "rmse", "r2"], **keys
        )
        rows = results.summary[3:6]
        covered.append((rows["ci_low"] < truth) & (truth < rows["ci_high"]))
    assert (np.mean(covered, axis=0) >= 0.92).all()


@pytest.mark.parametrize("n", [1000, 20_000])
def test_resampling_rows_finds_the_standard_error(n):
    y, errors = np.random.default_rng(0).normal(size=(2, n))
    row = estimate(runner.score_predictions(y, {"a": y + errors}), "mse").iloc[0]
    assert row["ci_high"] - row["ci_low"] == pytest.approx(2 * 1.96 * np.sqrt(2 / n), 0.2)


def test_an_interval_is_the_corrected_t_on_a_log_scale_with_few_folds():
    row = estimate(runner.cross_validation("linear", *linear_table()), "mae").iloc[0]
    factor = np.exp(stats.t.ppf(0.975, 4) * row["sd"] * np.sqrt(1 / 5 + 1 / 4) / row["mean"])
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(
        [row["mean"] / factor, row["mean"] * factor]
    )


def test_a_perfect_score_still_has_an_interval():
    y = np.arange(40) % 2
    row = estimate(runner.compare_models("knn", y[:, None] * 1.0, y), "accuracy").iloc[0]
    assert 0.8 < row["ci_low"] < 0.95 < row["estimate"] == row["ci_high"] == 1


def test_too_few_groups_give_no_interval_and_the_reason():
    results = runner.holdout("linear", *linear_table(), groups=np.arange(120) % 8)
    assert results.summary["ci_low"].isna().all()
    assert "fewer than 5 independent" in results.manifest["intervals"]
