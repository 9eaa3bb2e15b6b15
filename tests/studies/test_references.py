"""Published figures, and cases that users of other tools have met."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import runner
from runner.data import from_arrays
from runner.studies import STUDIES, StudyConfig
from tests.reference import (
    assert_same_scores,
    boston,
    estimate,
    findings,
    linear_table,
    own,
    sweep_splits,
)


def test_the_main_job(cli):
    done = cli("+experiment=split_sweep")
    assert done.folder.as_posix() == "outputs/split_sweep/v001"
    files = {"scores.csv", "summary.csv", "comparison.csv", "findings.json", "manifest.json"}
    assert files | {
        "rows.csv",
        "timings.csv",
        "checkpoints",
        "config.yaml",
        "report.html",
        "plots",
    } == {p.name for p in done.folder.glob("[!.]*")}
    assert (done.status, done.err) == (0, "")
    assert done.results.manifest["engines"]["linear"]["engine"] == "least_squares"
    log = FunctionTransformer(np.log)
    columns = make_column_transformer(
        ("passthrough", ["CHAS", "RM"]),
        (make_pipeline(log, MinMaxScaler()), ["DIS"]),
        (MinMaxScaler(), ["B"]),
        (make_pipeline(log, StandardScaler()), ["LSTAT"]),
    )
    X, y = boston()
    results = done.results
    assert len(results.scores) == 2 * 1000 * 2
    results = SimpleNamespace(scores=results.scores.query("repeat < 8"))
    splits = sweep_splits(y, range(50, 100, 5), 8)
    assert_same_scores(results, make_pipeline(columns, LinearRegression()), X, y, splits)


def test_auto_mpg_holdout(cli):
    scores = cli("+experiment=auto_mpg_holdout").results.scores.query("model == 'linear'")
    assert scores[["n_train", "n_test"]].iloc[0].tolist() == [313, 79]
    assert scores["mse"].tolist() == pytest.approx([16.79026189951861, 16.50002062788149], 1e-12)


def test_boston_holdout(cli):
    results = cli("+experiment=boston_holdout").results
    ridge, forest = (results.scores.query("model == @name") for name in ("ridge", "random_forest"))
    assert ridge[["n_train", "n_test"]].iloc[0].tolist() == [354, 152]
    assert results.predictions.query("subset == 'test'")["row"][:5].tolist() == [
        173,
        274,
        491,
        72,
        452,
    ]
    assert ridge["r2"].tolist() == pytest.approx([0.7415671063, 0.7041586728], abs=1e-10)
    assert forest["r2"].tolist() == pytest.approx([0.979, 0.868], abs=0.015)
    assert forest[["mae", "mse", "rmse"]].iloc[1].tolist() == pytest.approx(
        [2.10, 9.87, 3.14], 0.11
    )


def test_boston_cv(cli):
    results = cli("+experiment=boston_cv").results
    folds = own(results)
    assert folds["r2"].tolist() == pytest.approx([0.77, 0.86, 0.75, 0.48, 0.27], abs=0.06)
    assert folds["r2"].mean() == pytest.approx(0.624, abs=0.02)
    assert folds["mae"].tolist() == pytest.approx([2.11, 2.59, 3.34, 3.79, 3.33], 0.07)
    assert folds["mse"].tolist() == pytest.approx([7.9, 12.7, 20.3, 45.9, 19.5], 0.15)
    assert own(results.parts["shuffled"])["r2"].mean() == pytest.approx(0.82, abs=0.02)
    assert "row order costs" in findings(results, "row_order")[0]["message"]


def test_saved_predictions_give_the_published_table(cli):
    counts = {
        "one": (6168, 832, 346, 2654),
        "two": (3914, 3086, 1341, 1659),
        "three": (5505, 1495, 681, 2319),
    }
    table = {name: np.repeat([1, 0, 1, 0], each) for name, each in counts.items()}
    pd.DataFrame(table | {"Labels": np.repeat([1, 0], [7000, 3000])}).to_csv("p.csv", index=False)
    done = cli(
        "+experiment=score_predictions dataset=file dataset.path=p.csv dataset.target=Labels"
    )
    expected = [
        [0.94688363524716, 0.88114285714286, 0.8822, 0.91283113807903],
        [0.74481446241675, 0.55914285714286, 0.5573, 0.63875968992248],
        [0.88991270611057, 0.78642857142857, 0.7824, 0.83497649021690],
    ]
    scores = done.results.scores[["precision", "recall", "accuracy", "f1"]]
    np.testing.assert_allclose(scores, expected, 1e-12)
    assert ["one", "6168", "2654", "346", "832"] in [line.split() for line in done.out.splitlines()]


def test_leave_one_out_pools_its_predictions():
    results = runner.cross_validation(
        LinearRegression(), *load_diabetes(return_X_y=True), folds="loo"
    )
    r2, rmse = (estimate(results, name).iloc[0] for name in ("r2", "rmse"))
    assert (round(r2["estimate"], 3), round(rmse["estimate"], 1)) == (0.494, 54.8)
    assert (r2["n_undefined"], round(rmse["mean"], 1)) == (442, 44.4)


def test_leave_one_out_pools_classes_too():
    X, y = linear_table(50)
    results = runner.cross_validation(LogisticRegression(), X, y > 0, folds=[5, "loo"])
    scores = cross_val_predict(
        LogisticRegression(), X, y > 0, cv=LeaveOneOut(), method="decision_function"
    )
    assert estimate(results, "f1")["folds"].tolist() == [5, "loo"]
    assert estimate(results, "f1")["estimate"].iloc[1] == pytest.approx(
        sk.f1_score(y > 0, scores > 0)
    )
    assert estimate(results, "roc_auc")["estimate"].iloc[1] == pytest.approx(
        sk.roc_auc_score(y > 0, scores)
    )


def test_the_r2_curve_does_not_fall_toward_small_test_sets():
    curve = estimate(runner.split_sweep("linear", *load_diabetes(return_X_y=True)), "r2")
    assert curve["estimate"].iloc[-1] >= curve["estimate"].iloc[:-1].mean()
    assert curve["mean"].iloc[-1] < curve["mean"].iloc[:-1].min()


def test_a_table_sorted_by_class_gives_a_sound_learning_curve():
    curve = estimate(
        runner.learning_curve("linear", *load_iris(return_X_y=True), task="classification"),
        "accuracy",
    )
    assert 0.75 < curve["estimate"].iloc[0] < curve["estimate"].iloc[-1]


def test_out_of_fold_predictions_of_numbers():
    X, y = linear_table()
    table = runner.cross_validation({"m": Ridge()}, X, y, repeats=3).predictions
    table = table.query("model == 'm'").sort_values("row")
    expected = cross_val_predict(Ridge(), X, y, cv=KFold(5, shuffle=True, random_state=0))
    np.testing.assert_allclose(table["predicted"], expected)
    errors = np.column_stack([y - expected, abs(y - expected), (y - expected) ** 2])
    np.testing.assert_allclose(table[["residual", "abs_error", "squared_error"]], errors)


def test_diagnostics_for_text_labels():
    X, y = load_breast_cancer(return_X_y=True)
    X, y, folds = (
        X[:, :2],
        np.where(y, "no", "yes"),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    results = runner.cross_validation({"m": LogisticRegression()}, X, y)
    assert_same_scores(results, LogisticRegression(), X, y, folds)
    scores = cross_val_predict(LogisticRegression(), X, y, cv=folds, method="decision_function")
    predicted = np.where(scores > 0, "yes", "no")
    confusion = results.confusion.query("model == 'm'")
    assert confusion["count"].tolist() == sk.confusion_matrix(y, predicted).ravel().tolist()
    assert confusion["outcome"].tolist() == ["TN", "FP", "FN", "TP"]
    report = pd.DataFrame(sk.classification_report(y, predicted, output_dict=True)).drop(
        columns="accuracy"
    )
    np.testing.assert_allclose(results.classes.query("model == 'm'").iloc[:, 2:], report.T)
    curve = results.curves.query("model == 'm'")
    area = sk.auc([0, *curve["false_positive_rate"]], [0, *curve["recall"]])
    assert area == pytest.approx(sk.roc_auc_score(y, scores), abs=1e-3)


def test_a_validation_curves_best_score_is_called_optimistic():
    results = runner.validation_curve(
        "tree", *linear_table(), param="max_depth", values=[1, 4, None]
    )
    assert estimate(results, "mse")["param_value"].tolist() == [1, 4, "None"]
    assert "optimistic" in findings(results, "score")[0]["message"]


def test_one_feature_and_all_features_are_different_values():
    results = runner.validation_curve(
        "tree", *linear_table(), param="max_features", values=[1, 1.0]
    )
    assert estimate(results, "mse")["param_value"].tolist() == ["1", "1.0"]


def test_groups_report_the_share_of_rows_that_was_reached():
    groups = np.repeat(np.arange(6), [70, 10, 10, 10, 10, 10])
    results = runner.holdout("linear", *linear_table(), groups=groups, train_size=0.5)
    assert results.summary["train_fraction"].iloc[0] == own(results)["n_train"].item() / 120 != 0.5


@pytest.mark.parametrize(
    ("n_rows", "asked", "repeats"), [(500, None, 4), (100_000, None, 1), (100_000, 4, 4)]
)
def test_an_audit_of_a_large_table_repeats_less_unless_told(n_rows, asked, repeats):
    data = from_arrays(*linear_table(n_rows, 1))
    plan = STUDIES["audit"](data, (), StudyConfig("audit", repeats=asked), 0).plan
    assert plan.points[0].repeats == repeats
    assert [note.code for note in plan.notes] == ["repeats"] * (repeats < 4)
