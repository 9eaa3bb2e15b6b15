from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

import runner
from runner.metrics import METRICS, Predictions, Rows, Sample, Truth, score
from tests.reference import findings, linear_table, own


def averaged(function, actual, predicted, chances):
    how = {"average": "macro"} if chances.shape[1] > 2 else {}
    return function(actual, predicted, zero_division=np.nan, **how)


def one_against_rest(function, actual, predicted, chances):
    labels = range(chances.shape[1]) if chances.shape[1] > 2 else [1]
    return np.mean([function(actual == label, chances[:, label]) for label in labels])


INDEPENDENT = {
    "mse": lambda a, p, c: sk.mean_squared_error(a, p),
    "rmse": lambda a, p, c: sk.root_mean_squared_error(a, p),
    "mae": lambda a, p, c: sk.mean_absolute_error(a, p),
    "r2": lambda a, p, c: sk.r2_score(a, p),
    "rae": lambda a, p, c: sk.mean_absolute_error(a, p) / np.abs(a - a.mean()).mean(),
    "rse": lambda a, p, c: 1 - sk.r2_score(a, p),
    "mape": lambda a, p, c: sk.mean_absolute_percentage_error(a, p),
    "accuracy": lambda a, p, c: sk.accuracy_score(a, p),
    "precision": partial(averaged, sk.precision_score),
    "recall": partial(averaged, sk.recall_score),
    "f1": partial(averaged, sk.f1_score),
    "balanced_accuracy": lambda a, p, c: sk.balanced_accuracy_score(a, p),
    "mcc": lambda a, p, c: sk.matthews_corrcoef(a, p),
    "roc_auc": partial(one_against_rest, sk.roc_auc_score),
    "average_precision": partial(one_against_rest, sk.average_precision_score),
    "log_loss": lambda a, p, c: sk.log_loss(a, c),
    "brier": lambda a, p, c: sk.brier_score_loss(a, c),
}


def truth_of(y, n_classes):
    return Truth(np.asarray(y), np.arange(n_classes), 1 if n_classes == 2 else None)


@pytest.mark.parametrize(
    "layout", ["one split", "small subsets", "large subsets", "resampled", "bootstrap"]
)
@pytest.mark.parametrize("name", METRICS)
def test_every_metric_equals_an_independent_one(name, layout):
    random, n, metric = np.random.default_rng(0), 600, METRICS[name]
    for n_classes in (0,) if metric.task == "regression" else (2, 3):
        draw = partial(random.integers, 0, n_classes) if n_classes else partial(random.normal, 3, 2)
        truth, predicted = truth_of(draw(n), n_classes), draw((3, n))
        votes = random.integers(0, 4, (3, n, n_classes)) + (np.arange(n_classes) == 0)  # many ties
        chances = votes / votes.sum(axis=2, keepdims=True)
        repeats = layout in ("resampled", "bootstrap")
        sizes = {"one split": [90], "small subsets": [50, 70, 60]}.get(layout, [300, 500, 400])
        subsets = [random.choice(n, size, replace=repeats) for size in sizes]
        rows = Rows.of(truth, subsets)
        if repeats:
            weights = np.array([np.bincount(subset, minlength=n) for subset in subsets], float)
            rows = Rows(truth, weights)
        batch = slice(len(subsets))
        if layout == "bootstrap":  # one set of predictions for all the subsets
            predicted[:], chances[:], batch = predicted[0], chances[0], slice(1)
        predictions = Predictions(truth, predicted[batch], chances[batch], chances[batch])
        expected = [
            INDEPENDENT[name](truth.y[subset], predicted[split, subset], chances[split, subset])
            for split, subset in enumerate(subsets)
        ]
        assert score([metric], Sample(rows, predictions))[:, 0] == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize(
    ("name", "actual", "predicted", "n_classes", "expected"),
    [
        *[(name, [0.1] * 7, [0.2] * 7, 0, np.nan) for name in ("r2", "rae", "rse")],
        ("r2", [5.0], [4.0], 0, np.nan),
        ("r2", [0.0, 0.0], [0.0, 0.0], 0, np.nan),
        ("r2", [1e9, 1e9 + 1], [1e9, 1e9], 0, -1.0),
        ("mse", [5.0], [3.0], 0, 4.0),
        ("mape", [0.0, 2.0], [1.0, 2.0], 0, np.nan),
        ("precision", [0, 1], [0, 0], 2, np.nan),
        ("recall", [0, 0], [0, 1], 2, np.nan),
        ("f1", [0, 0], [0, 0], 2, np.nan),
        ("f1", [0, 1], [0, 0], 2, 0.0),
        ("mcc", [0, 1], [1, 1], 2, np.nan),
        ("roc_auc", [1, 1], [0, 1], 2, np.nan),
        ("roc_auc", [0, 1], [1, 1], 2, 0.5),
        ("average_precision", [0, 0], [0, 1], 2, np.nan),
        ("balanced_accuracy", [0, 0], [0, 1], 2, 0.5),
        ("precision", [0, 1, 2], [0, 1, 1], 3, 0.75),
        ("log_loss", [1], [0], 2, -np.log(np.finfo(float).eps)),
    ],
)
def test_degenerate_rows(name, actual, predicted, n_classes, expected):
    truth, values = truth_of(actual, n_classes), np.array([predicted])
    certain = np.equal.outer(values, np.arange(n_classes)) * 1.0
    sample = Sample(
        Rows.of(truth, [np.arange(len(actual))]), Predictions(truth, values, certain, certain)
    )
    assert score([METRICS[name]], sample)[0, 0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("scorer", "column", "sign"),
    [
        ("neg_mean_absolute_error", "mae", -1),
        ("neg_median_absolute_error", "median_absolute_error", -1),
        ("explained_variance", "explained_variance", 1),
        ("f1_weighted", "f1_weighted", 1),
        ("roc_auc_ovo", "roc_auc_ovo", 1),
        ("top_k_accuracy", "top_k_accuracy", 1),
        ("neg_log_loss", "log_loss", -1),
    ],
)
def test_scorer_names(scorer, column, sign):
    if "error" in scorer or "variance" in scorer:
        (X, y), model, folds = linear_table(), Ridge(), RepeatedKFold
    else:
        X, y = load_iris(return_X_y=True)
        X, model, folds = X[:, :2], LogisticRegression(), RepeatedStratifiedKFold
    results = runner.cross_validation(model, X, y, metrics=[scorer])
    expected = cross_val_score(model, X, y, scoring=scorer, cv=folds(n_repeats=1, random_state=0))
    assert own(results)[column].to_numpy() == pytest.approx(sign * expected, 1e-9)
    assert results.comparison["prob_a_better"].iloc[0] > 0.9


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_scorer_names_and_score_functions_follow_the_positive_class(positive):
    X, y = linear_table()
    metrics = ["f1", "jaccard", sk.roc_auc_score, "roc_auc_ovr"]
    y = np.where(y > 1, "yes", "no")
    scores = own(runner.cross_validation("linear", X, y, metrics=metrics, positive=positive))
    np.testing.assert_allclose(scores["jaccard"], scores["f1"] / (2 - scores["f1"]))
    np.testing.assert_allclose(scores["roc_auc"], scores["roc_auc_ovr"])


def test_a_users_function_gets_its_direction_from_its_values():
    def worst(actual, predicted):
        return np.abs(actual - predicted).max()

    X, y = linear_table()
    chosen = {"worst": worst, "close": lambda a, p: np.mean(abs(a - p) < 1)}
    results = runner.cross_validation(Ridge(), X, y, metrics=chosen)
    folds = RepeatedKFold(n_repeats=1, random_state=0)
    expected = cross_val_score(Ridge(), X, y, scoring=sk.make_scorer(worst), cv=folds)
    assert own(results)["worst"].to_numpy() == pytest.approx(expected)
    assert np.sign(results.comparison["difference"]).tolist() == [-1, 1]
    assert (results.comparison["prob_a_better"] > 0.9).all()


def test_undefined_scores_are_counted_and_explained():
    X, _ = linear_table(60)
    y = np.arange(60) % 10 == 0
    results = runner.cross_validation(LogisticRegression(C=1e-6), X, y)
    row = results.summary.query("metric == 'precision' and subset == 'test'").iloc[0]
    assert (row["n_splits"], row["n_undefined"]) == (5, 5)
    assert np.isnan(row["mean"])
    assert "no row is predicted positive" in findings(results, "undefined_metric")[0]["message"]


def test_a_macro_precision_says_when_it_leaves_classes_out():
    X, _ = linear_table(90)
    results = runner.cross_validation(
        LogisticRegression(C=1e-6), X, np.arange(90) % 6 // 2 * (np.arange(90) % 2)
    )
    assert any("never predicts some classes (2 " in each["message"] for each in results.findings)


@pytest.mark.parametrize(
    ("metric", "message"),
    [("log_loss", "needs probabilities"), ("mse", "is for regression"), ("acuracy", '"accuracy"')],
)
def test_metrics_that_cannot_be_had(metric, message):
    with pytest.raises(runner.InputError, match=message):
        runner.holdout(SVC(), *load_iris(return_X_y=True), metrics=[metric])
