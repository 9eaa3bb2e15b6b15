import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import runner
from runner.data import Dataset
from runner.metrics import Truth
from runner.metrics.losses import row_terms
from runner.stats.influence import RowScores
from runner.stats.rows import RowLosses
from tests.reference import estimate, linear_table, own


def width(results, metric, label=None):
    row = estimate(results, metric, label).iloc[0]
    return row["ci_high"] - row["ci_low"]


def test_saved_probabilities_are_ranked_and_cut_at_one_half():
    results = runner.score_predictions([0, 0, 1, 1, 1, 0], {"p": [0.1, 0.6, 0.4, 0.9, 0.8, 0.2]})
    assert own(results)[["accuracy", "roc_auc"]].iloc[0].tolist() == pytest.approx([4 / 6, 8 / 9])


@pytest.mark.parametrize(
    ("study", "keys", "n_train"),
    [
        (runner.split_sweep, {"sizes": [0.9], "repeats": 50}, 90),
        (runner.cross_validation, {"folds": "loo"}, 99),
        (runner.cross_validation, {"folds": 5}, 80),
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


def test_a_perfect_score_still_has_an_interval():
    y = np.arange(40) % 2
    row = estimate(runner.compare_models("knn", y[:, None] * 1.0, y), "accuracy").iloc[0]
    assert 0.8 < row["ci_low"] < 0.95 < row["estimate"] == row["ci_high"] == 1


def test_too_few_groups_give_no_interval_and_the_reason():
    results = runner.holdout("linear", *linear_table(), groups=np.arange(120) % 8)
    assert results.summary["ci_low"].isna().all()
    assert "fewer than 5 independent" in results.manifest["intervals"]


def test_five_folds_get_their_interval_from_the_rows():
    X, y = linear_table()
    folds = KFold(5, shuffle=True, random_state=0)
    losses = np.abs(y - cross_val_predict(LinearRegression(), X, y, cv=folds))
    factor = np.exp(stats.t.ppf(0.975, 119) * 1.33 * stats.sem(losses) / losses.mean())
    row = estimate(runner.cross_validation("linear", X, y), "mae").iloc[0]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(
        [losses.mean() / factor, losses.mean() * factor]
    )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "name", ["accuracy", "precision", "recall", "f1", "balanced_accuracy", "mcc", "roc_auc"]
)
def test_a_rows_influence_is_the_slope_of_scikit_learns_metric_in_its_weight(name, n_classes):
    random, rows = np.random.default_rng(0), np.arange(60)
    y, weights = random.integers(n_classes, size=60), random.uniform(0.5, 2, 60)
    chances = random.dirichlet(np.ones(n_classes), 60) + 0.3 * np.eye(n_classes)[y]
    chances /= chances.sum(axis=1, keepdims=True)
    predicted, positive = chances.argmax(axis=1), 1 if n_classes == 2 else None

    def metric(weights):
        if name == "roc_auc":
            scores = chances[:, 1] if positive else chances
            return sk.roc_auc_score(y, scores, sample_weight=weights, multi_class="ovr")
        function = sk.matthews_corrcoef if name == "mcc" else getattr(sk, f"{name}_score")
        macro = name in ("precision", "recall", "f1") and not positive
        return function(
            y, predicted, sample_weight=weights, **({"average": "macro"} if macro else {})
        )

    classes = {"classes": np.arange(n_classes), "positive": positive, "weights": weights}
    data = Dataset("table", "y", "classification", y, None, (), rows, **classes)
    sums = row_terms(Truth.of(data), rows * 0, rows, predicted, chances, chances)
    found = RowScores(RowLosses(data, sums | {"count": np.ones(60)})).get(name)
    value = metric(weights)
    assert found.value == pytest.approx(value)
    # A macro AUC's influence leaves out the mix of classes, so it holds between rows of one class.
    mixed = name == "roc_auc" and not positive
    some = rows[y == 0][:6] if mixed else rows[:6]
    slopes = np.array([metric(weights + 1e-6 * (rows == row)) - value for row in some]) / 1e-6
    misses = found.influence[some] / weights.sum() - slopes
    assert np.abs(misses - mixed * misses[0]).max() < 1e-6 < np.abs(slopes).max()


@pytest.mark.parametrize("structure", ["groups", "time", "weights"])
def test_intervals_cover_when_rows_count_for_less_than_one_each(structure):
    covered = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        X, noise = random.normal(size=(200, 1)), random.normal(size=200)
        keys = {"sample_weight": np.where(np.arange(200) % 10, 0.01, 1)}
        if structure != "weights":  # runs of ten rows share their noise
            noise, order = noise[:20].repeat(10), np.arange(200)
            keys = {"groups": order // 10} if structure == "groups" else {"time": order}
        results = runner.cross_validation("linear", X, X[:, 0] + noise, metrics=["mae"], **keys)
        covered.append(estimate(results, "mae").iloc[0][["estimate", "ci_low", "ci_high"]])
    values, low, high = np.array(covered, float).T
    assert np.mean((low < values.mean()) & (values.mean() < high)) >= 0.92
    assert np.median(high - low) < 4 * 1.96 * values.std()


def test_a_sweep_too_large_for_rows_losses_is_as_unsure_as_its_few_groups_make_it():
    X, y = linear_table(6000, 1)
    groups = np.arange(6000) % 6
    keys = {"groups": groups, "repeats": 40, "metrics": ["mae"]}
    small, large = (
        runner.split_sweep("linear", X, y + groups**2 / 5, sizes=sizes, **keys)
        for sizes in ([0.5], "0.5:0.9:0.02")
    )
    assert "rows" in small.tables.keys() - large.tables.keys()
    assert width(large, "mae") == pytest.approx(width(small, "mae"), rel=0.5)


def test_the_baselines_chance_level_gets_no_interval():
    X, y = linear_table()
    results = runner.holdout("ridge", X, y > 0)
    assert np.isnan(width(results, "roc_auc", "baseline"))
    assert width(results, "accuracy", "baseline") > 0
    assert "None is given" not in results.manifest["intervals"]


def test_a_perfect_recall_rests_on_the_positives_alone():
    y = (np.arange(200) % 20 == 0) * 1
    row = estimate(runner.cross_validation("knn", y[:, None] * 1.0, y), "recall").iloc[0]
    assert row["estimate"] == 1
    assert row["ci_low"] < stats.binomtest(10, 10).proportion_ci(method="wilson").low


def test_a_perfect_score_on_groups_rests_on_the_groups():
    groups = np.arange(200) // 20
    results = runner.cross_validation("knn", groups[:, None] % 2.0, groups % 2, groups=groups)
    row = estimate(results, "accuracy").iloc[0]
    assert row["ci_low"] < 0.73 < row["estimate"] == 1


def test_equal_scores_give_no_interval_of_no_width():
    def share_right(y_true, y_pred):
        return np.mean(y_true == y_pred)

    y = (np.arange(100) % 5 == 0) * 1
    results = runner.cross_validation("ridge", np.zeros((100, 1)), y, metrics=[share_right])
    assert own(results)["share_right"].tolist() == [0.8] * 5
    assert width(results, "share_right") > 2 * 1.96 * np.sqrt(0.8 * 0.2 / 100)
    exact = runner.cross_validation("tree", y[:, None] * 1.0, y * 2.5, task="regression")
    assert estimate(exact, "mse")["estimate"].item() == 0
    assert np.isnan(width(exact, "mse"))


def test_unshuffled_folds_are_as_unsure_as_their_scores_differ():
    X, y = linear_table(500)
    y[:100] += 4
    results = runner.cross_validation("linear", X, y, shuffle=False)
    error = own(results)["mae"].std() * np.sqrt(1 / 5 + 1 / 4)
    assert width(results, "mae") > 2 * stats.t.ppf(0.975, 4) * error


def test_one_split_given_many_times_is_no_surer_than_given_once():
    split = np.arange(80), np.arange(80, 120)
    once, often = (
        runner.cross_validation("linear", *linear_table(), cv=[split] * times) for times in (1, 30)
    )
    assert width(often, "mae") >= width(once, "mae") > 0


def test_splits_that_test_on_their_training_rows_get_no_interval_and_the_reason():
    splits = [(np.arange(100), np.arange(start, 120)) for start in (60, 70, 80)]
    results = runner.cross_validation("linear", *linear_table(), cv=splits)
    assert results.summary["ci_low"].isna().all()
    assert results.comparison["p_value"].isna().all()
    assert "also train on" in results.manifest["intervals"]
