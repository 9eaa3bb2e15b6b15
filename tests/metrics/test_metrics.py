from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

import runner
from runner.engines.linear.predictions import LinearPredictions
from runner.metrics import (
    METRICS,
    AllBut,
    Predictions,
    Rows,
    Sample,
    Truth,
    score,
    supporting_metrics,
)
from tests.reference import findings, linear_table, own


def averaged(function, actual, predicted, chances, weights):
    how = {"average": "macro"} if chances.shape[1] > 2 else {}
    return function(actual, predicted, zero_division=np.nan, sample_weight=weights, **how)


def one_against_rest(function, actual, predicted, chances, weights):
    labels = range(chances.shape[1]) if chances.shape[1] > 2 else [1]
    return np.mean([function(actual == k, chances[:, k], sample_weight=weights) for k in labels])


def of_values(function):
    return lambda actual, predicted, _, weights: function(actual, predicted, sample_weight=weights)


def relative_absolute_error(actual, predicted, _, weights):
    deviation = np.average(abs(actual - np.average(actual, weights=weights)), weights=weights)
    return sk.mean_absolute_error(actual, predicted, sample_weight=weights) / deviation


INDEPENDENT = {
    "mse": of_values(sk.mean_squared_error),
    "rmse": of_values(sk.root_mean_squared_error),
    "mae": of_values(sk.mean_absolute_error),
    "r2": of_values(sk.r2_score),
    "rae": relative_absolute_error,
    "rse": lambda a, p, c, w: 1 - sk.r2_score(a, p, sample_weight=w),
    "mape": of_values(sk.mean_absolute_percentage_error),
    "accuracy": of_values(sk.accuracy_score),
    "precision": partial(averaged, sk.precision_score),
    "recall": partial(averaged, sk.recall_score),
    "f1": partial(averaged, sk.f1_score),
    "balanced_accuracy": of_values(sk.balanced_accuracy_score),
    "mcc": of_values(sk.matthews_corrcoef),
    "roc_auc": partial(one_against_rest, sk.roc_auc_score),
    "average_precision": partial(one_against_rest, sk.average_precision_score),
    "log_loss": lambda a, p, c, w: sk.log_loss(a, c, sample_weight=w),
    "brier": lambda a, p, c, w: sk.brier_score_loss(a, c, sample_weight=w),
}
LAYOUTS = [
    "one split",
    "indexed",
    "over all",
    "all but",
    "all but indexed",
    "permuted",
    "resamples",
]


def truth_of(y, n_classes, weights=None):
    return Truth(np.asarray(y), np.arange(n_classes), 1 if n_classes == 2 else None, weights)


def drawn(n_classes, weighted, n=600, splits=3, permuted=False):
    """A truth, and each split's predicted values and probabilities."""
    random = np.random.default_rng(0)
    draw = partial(random.integers, 0, n_classes) if n_classes else partial(random.normal, 3, 2)
    weights = random.exponential(0.01, n) * (random.random(n) > 0.1) if weighted else None
    votes = random.integers(0, 4, (splits, n, n_classes)) + (np.arange(n_classes) == 0)  # many ties
    truth = truth_of(draw((splits, n) if permuted else n), n_classes, weights)
    return truth, draw((splits, n)), votes / votes.sum(axis=2, keepdims=True)


def laid_out(layout, truth):
    random, n = np.random.default_rng(1), truth.n_rows
    sizes = [90] if layout == "one split" else [300, 500, 400]
    subsets = [random.choice(n, size, replace="all but" not in layout) for size in sizes]
    if layout == "resamples":
        return subsets, Rows(truth, np.array([np.bincount(s, minlength=n) * 1.0 for s in subsets]))
    rows = (Rows.over_all if layout in ("over all", "all but") else Rows.of)(truth, subsets)
    if "all but" not in layout:
        return subsets, rows
    rest = [np.setdiff1d(np.arange(n), subset) for subset in subsets]
    return rest, AllBut(rows, lambda: rest)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_every_metric_equals_an_independent_one(n_classes, layout, weighted):
    truth, predicted, chances = drawn(n_classes, weighted, permuted=layout == "permuted")
    subsets, rows = laid_out(layout, truth)
    batch = slice(len(subsets))
    if layout == "resamples":  # one set of predictions for all the subsets
        predicted[:], chances[:], batch = predicted[0], chances[0], slice(1)
    sample = Sample(rows, Predictions(truth, predicted[batch], chances[batch], chances[batch]))
    y = np.broadcast_to(truth.y, predicted.shape)
    for metric in of_task(n_classes):
        expected = [
            INDEPENDENT[metric.name](y[k, s], predicted[k, s], chances[k, s], truth.row_weights[s])
            for k, s in enumerate(subsets)
        ]
        assert score([metric], sample)[:, 0] == pytest.approx(expected, 1e-11), metric.name
    for k, s in enumerate(subsets):
        dummy = (DummyClassifier if n_classes else DummyRegressor)()
        dummy.fit(s[:, None], y[k, s], truth.row_weights[s])
        if n_classes:
            assert rows.own_shares.probabilities[k, 0] == pytest.approx(dummy.class_prior_)
        else:
            assert rows.own_mean.values[k] == pytest.approx(dummy.constant_[0], 1e-12)


def of_task(n_classes):
    task = "classification" if n_classes else "regression"
    return [metric for metric in METRICS.values() if metric.task == task]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 11])
def test_a_split_scores_the_same_to_the_bit_in_any_batch(n_classes, weighted):
    random, n = np.random.default_rng(2), 3001
    truth, predicted, chances = drawn(n_classes, weighted, n, splits=9)
    tests = [random.permutation(n)[:size] for size in (1, 5, 9, 40, 300, 301, 999, 2000, 2999)]
    matrix, slopes = random.normal(size=(n, 13)), random.normal(size=(9, 13))
    metrics = [*of_task(n_classes), *supporting_metrics(of_task(n_classes)[0].task)]

    def scores(part):
        test = Rows.over_all(truth, tests[part])
        train = AllBut(test, list)
        if n_classes:
            models = Predictions(truth, predicted[part], chances[part], chances[part])
        else:
            models = LinearPredictions(truth, slopes[part], matrix, matrix.T @ matrix)
        with np.errstate(invalid="ignore"):
            baseline = train.own_shares if n_classes else train.own_mean
        samples = [Sample(rows, each) for rows in (train, test) for each in (models, baseline)]
        return np.hstack([score(metrics, sample) for sample in samples])

    together = scores(slice(None))
    for part in [slice(0, 2), slice(2, 9), *(slice(k, k + 1) for k in range(9))]:
        np.testing.assert_array_equal(scores(part), together[part])


@pytest.mark.parametrize("outlier", [None, "target", "weight"])
def test_leaving_one_out_under_weights(outlier):
    random, n = np.random.default_rng(3), 40
    matrix, weights = random.normal(size=(n, 3)), random.exponential(size=n)
    y, slopes = matrix.sum(axis=1) + random.normal(size=n), random.normal(1, 0.05, (n, 3))
    y[0] += 1e9 * (outlier == "target")
    weights[0] += 1e12 * (outlier == "weight")
    truth = truth_of(y, 0, weights)
    train = AllBut(Rows.of(truth, list(np.arange(n)[:, None])), list)
    sample = Sample(train, LinearPredictions(truth, slopes, matrix, matrix.T * weights @ matrix))
    for name in ("mse", "mae", "r2"):
        expected = [
            INDEPENDENT[name](y[rest], matrix[rest] @ slopes[k], None, weights[rest])
            for k, rest in enumerate(~np.eye(n, dtype=bool))
        ]
        assert score([METRICS[name]], sample)[:, 0] == pytest.approx(expected, 1e-8), name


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
