"""The tables about predictions, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import runner
from tests.reference import linear_table, own

X, SIGNAL = linear_table(200, 3, noise=2)
Y = np.where(SIGNAL > 1, "fraud", "not fraud")


class Overconfident(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X).round()


def of_model(table, label):
    return table[table["model"] == label]


def test_fold_aucs_from_the_stored_predictions_equal_the_scores(tmp_path):
    models = {"logistic": LogisticRegression(), "bayes": GaussianNB(), "forest": "random_forest"}
    models |= {"svm": LinearSVC(), "saturated": Overconfident()}
    folder = runner.cross_validation(models, X, Y, positive="fraud").save(tmp_path / "run")
    predictions, scores = (
        pd.read_csv(folder / f"{name}.csv") for name in ("predictions", "scores")
    )
    for label in models:
        column = "score" if label in ("svm", "saturated") else "probability"
        aucs = [
            sk.roc_auc_score(fold["actual"] == "fraud", fold[column])
            for _, fold in of_model(predictions, label).groupby("fold")
        ]
        expected = of_model(scores, label).query("subset == 'test'")["roc_auc"]
        np.testing.assert_allclose(aucs, expected, 1e-12, err_msg=label)
    assert of_model(predictions, "svm")["probability"].isna().all()
    assert of_model(predictions, "logistic")["score"].isna().all()


def test_three_classes_have_a_probability_each_and_curves_that_match_their_metrics():
    table, y = load_iris(return_X_y=True)
    metrics = ["roc_auc", "average_precision"]
    results = runner.holdout({"m": LogisticRegression()}, table[:, :2], y, metrics=metrics)
    tested = of_model(results.predictions, "m").query("subset == 'test'")
    probabilities = tested[[f"probability_{label}" for label in range(3)]]
    auc = sk.roc_auc_score(tested["actual"], probabilities, multi_class="ovr")
    assert auc == pytest.approx(own(results)["roc_auc"].iloc[0])
    areas = []
    for _, curve in of_model(results.curves, "m").groupby("class"):
        roc, other = (curve.dropna(subset=name) for name in ("false_positive_rate", "precision"))
        areas.append(
            [
                sk.auc([0, *roc["false_positive_rate"]], [0, *roc["recall"]]),
                np.diff(other["recall"], prepend=0) @ other["precision"],
            ]
        )
    assert np.mean(areas, axis=0) == pytest.approx(own(results)[metrics].iloc[0].to_numpy())


@pytest.mark.parametrize("weighted", [False, True])
def test_the_table_of_thresholds(weighted):
    weights = np.random.default_rng(0).exponential(size=len(Y)) if weighted else None
    models = {"probability": LogisticRegression(), "score": LinearSVC()}
    options = {"positive": "fraud", "costs": {"fp": 1, "fn": 5}, "sample_weight": weights}
    results = runner.cross_validation(models, X, Y, **options)
    for label in models:
        tested = of_model(results.predictions, label)
        actual, w = tested["actual"] == "fraud", tested.get("weight")
        for row in of_model(results.thresholds, label).iloc[5:-5:23].itertuples():
            called = tested[label] >= row.threshold
            expected = sk.precision_recall_fscore_support(
                actual, called, average="binary", sample_weight=w, zero_division=np.nan
            )
            assert (row.precision, row.recall, row.f1) == pytest.approx(expected[:3], nan_ok=True)
            costs = 1 * (called & ~actual) + 5 * (actual & ~called)
            assert (row.scale, row.cost) == (label, pytest.approx(np.average(costs, weights=w)))
        counts = sk.confusion_matrix(tested["actual"], tested["predicted"], sample_weight=w)
        np.testing.assert_allclose(of_model(results.confusion, label)["count"], counts.ravel())
        first = tested[tested["fold"] == 0]
        (_, fn), (fp, _) = sk.confusion_matrix(
            first["actual"], first["predicted"], sample_weight=first.get("weight"), normalize="all"
        )
        assert own(results, label)["cost"].iloc[0] == pytest.approx(fp + 5 * fn)
    assert len(results.plot("thresholds").axes) == 8


def test_calibration_equals_scikit_learns():
    results = runner.cross_validation({"m": GaussianNB()}, X, Y, positive="fraud")
    tested = of_model(results.predictions, "m")
    observed, mean = calibration_curve(
        tested["actual"] == "fraud", tested["probability"], n_bins=10, strategy="quantile"
    )
    np.testing.assert_allclose(results.calibration["observed"], observed)
    np.testing.assert_allclose(results.calibration["probability"], mean)
    assert results.plot("calibration").axes[0].get_ylabel() == "observed share"


def test_many_classes_keep_only_the_cells_that_occur():
    y = np.arange(400) % 40
    table = (y + np.random.default_rng(0).normal(0, 0.4, 400))[:, None]
    results = runner.cross_validation({"m": DecisionTreeClassifier()}, table, y, folds=2)
    tested, cells = of_model(results.predictions, "m"), of_model(results.confusion, "m")
    expected = sk.confusion_matrix(tested["actual"], tested["predicted"])
    assert len(cells) == np.count_nonzero(expected) < 200
    np.testing.assert_array_equal(cells["count"], expected[cells["actual"], cells["predicted"]])
    drawn = results.plot("confusion").axes[0].images[0].get_array()
    np.testing.assert_allclose(drawn, expected / 10)
