"""Users' functions and scikit-learn's scorers, against scikit-learn on the same fitted model."""

import warnings
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import runner
from tests.reference import findings, linear_table, own

X, SIGNAL = linear_table(90, 3)
WEIGHTS = np.random.default_rng(1).exponential(size=90)
RARE = SIGNAL > 1
TARGETS = {
    "numbers": np.exp(SIGNAL / 8) + 1,
    "two classes": RARE * 1,
    "three classes": np.digitize(SIGNAL, [-1, 1]),
}
FOLDS = RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0)
FOR_NUMBERS = ("error", "deviance", "variance", "r2")
OUR_NAMES = {
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "neg_mean_absolute_percentage_error": "mape",
    "matthews_corrcoef": "mcc",
    "neg_brier_score": "brier",
}


def ours(metric, y, model=None, **options):
    model = model or LogisticRegression()
    results = runner.cross_validation(model, X, y, folds=3, metrics={"m": metric}, **options)
    return own(results)["m"].to_numpy()


def theirs(scorer, y, model=None, labels=None):
    splits = list(FOLDS.split(X, y if labels is None else labels))
    return cross_val_score(model or LogisticRegression(), X, y, scoring=scorer, cv=splits)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_every_scorer_name_gives_scikit_learns_value(target, weighted):
    y, model = TARGETS[target], Ridge() if target == "numbers" else LogisticRegression()
    results = runner.cross_validation(model, X, y, folds=2)
    tested = results.predictions.query("model != 'baseline' and fold == 0")["row"].to_numpy()
    train = np.setdiff1d(np.arange(len(y)), tested)
    weights = {"sample_weight": WEIGHTS[tested]} if weighted else {}
    model.fit(X[train], y[train], sample_weight=WEIGHTS[train] if weighted else None)
    expected = {}
    for name in sk.get_scorer_names():
        if any(word in name for word in FOR_NUMBERS) == (target == "numbers"):
            with warnings.catch_warnings(action="ignore"), suppress(ValueError, TypeError):
                expected[name] = sk.get_scorer(name)(model, X[tested], y[tested], **weights)
    assert len(expected) >= 11
    options = {"sample_weight": WEIGHTS} if weighted else {}
    scores = own(runner.cross_validation(model, X, y, folds=2, metrics=list(expected), **options))
    for name, value in expected.items():
        column = OUR_NAMES.get(name, name.removeprefix("neg_"))
        sign = -1 if name.startswith("neg_") else 1
        assert scores[column].iloc[0] == pytest.approx(sign * value, 1e-9), name


def auc(y_true, y_score):
    return sk.roc_auc_score(y_true, y_score)


def brier(y_true, y_prob):
    return np.mean((y_true - y_prob) ** 2)


def brier_by_label(y_true, y_proba):
    return np.mean((np.isin(y_true, ["yes", "fraud"]) - y_proba) ** 2)


def recall_of(y_true, y_pred, pos_label=None):
    return np.mean(y_pred[y_true == pos_label] == pos_label)


def scorer_of(function, method="predict", **keywords):
    return sk.make_scorer(function, response_method=method, **keywords)


# A metric, and the scorer that gives its value on a target of 0 and 1.
FUNCTIONS = {
    "f1": (sk.f1_score, "f1"),
    "f2": (partial(sk.fbeta_score, beta=2), scorer_of(sk.fbeta_score, beta=2)),
    "wrapped": (lambda a, p: sk.precision_score(a, p), "precision"),
    "ones": (lambda a, p: np.mean(p[a == 1] == 1) if 1 in a else 0, "recall"),
    "pos_label": (recall_of, "recall"),
    "scorer": (scorer_of(sk.recall_score), "recall"),
    "partial_auc": (
        partial(sk.roc_auc_score, max_fpr=0.5),
        scorer_of(sk.roc_auc_score, "decision_function", max_fpr=0.5),
    ),
    "d2": (sk.d2_brier_score, "d2_brier_score"),
    "hinge": (sk.hinge_loss, scorer_of(sk.hinge_loss, "decision_function")),
    "auc": (auc, "roc_auc"),
    "brier": (brier, scorer_of(brier, "predict_proba")),
    "by_label": (brier_by_label, scorer_of(brier, "predict_proba")),
}


@pytest.mark.parametrize("labels", [("no", "yes"), ("not fraud", "fraud"), (2, 1)])
def test_functions_get_what_they_need_for_the_positive_class(labels):
    y = np.array(labels)[RARE * 1]
    metrics = {name: pair[0] for name, pair in FUNCTIONS.items()}
    if labels[1] == 1:
        del metrics["by_label"]
    results = runner.cross_validation(
        LogisticRegression(tol=1e-10), X, y, folds=3, metrics=metrics, positive=labels[1]
    )
    for name in metrics:
        expected = theirs(FUNCTIONS[name][1], RARE * 1, LogisticRegression(tol=1e-10), y)
        assert own(results)[name].to_numpy() == pytest.approx(expected, 1e-6), name
    lower = {
        each["name"]
        for each in results.manifest["study"]["metrics"]
        if not each["higher_is_better"]
    }
    assert lower == {"hinge", "brier", "by_label"} & set(metrics)


def test_a_function_that_names_a_class_keeps_it():
    y = np.where(RARE, "yes", "no")
    expected = theirs(scorer_of(sk.recall_score, pos_label="no"), y)
    assert ours(partial(sk.recall_score, pos_label="no"), y) == pytest.approx(expected)
    assert ours(lambda a, p: np.mean(p[a == "no"] == "no"), y) == pytest.approx(expected)
    scorer = scorer_of(sk.average_precision_score, "decision_function", pos_label="no")
    function = partial(sk.average_precision_score, pos_label="no")
    assert ours(function, y) == pytest.approx(theirs(scorer, y))


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB(), LinearSVC()], ids=repr)
@pytest.mark.parametrize("order", [1, -1])
def test_a_scorer_takes_the_first_method_that_the_model_has(model, order):
    methods = ("predict_proba", "decision_function")[::order]
    scorer = scorer_of(lambda a, given: np.mean(given * a), methods)
    assert ours(scorer, RARE * 1, model) == pytest.approx(theirs(scorer, RARE * 1, model))


def test_probabilities_do_not_stand_in_for_decisions():
    assert np.isnan(ours(sk.hinge_loss, RARE * 1, GaussianNB())).all()


def test_a_scorers_warning_becomes_a_finding():
    model, y = LogisticRegression(C=1e-6), RARE * 1
    results = runner.cross_validation(model, X, y, folds=3, metrics=["precision_macro"])
    with pytest.warns(UserWarning, match="ill-defined"):
        expected = theirs("precision_macro", y, model)
    assert own(results)["precision_macro"].to_numpy() == pytest.approx(expected)
    (warned,) = (f for f in findings(results, "fit_warning") if "precision_macro" in f["message"])
    assert "ill-defined" in warned["message"]
    assert warned["numbers"]["count"] == 3


def confidence(estimator, table, y):
    return estimator.predict_proba(table).max(axis=1).mean() + table[y == "yes", 0].mean()


def test_a_plain_scorer_gets_the_fitted_estimator_and_its_rows():
    y = np.where(RARE, "yes", "no")
    assert ours(confidence, y) == pytest.approx(theirs(confidence, y))
    assert ours(sk.check_scoring(LogisticRegression()), y) == pytest.approx(theirs("accuracy", y))


@pytest.mark.parametrize("metric", ["neg_max_error", sk.max_error, lambda estimator, X, y: 0.0])
def test_a_metric_that_cannot_be_weighted_is_refused(metric):
    with pytest.raises(runner.InputError, match="takes no sample_weight"):
        runner.holdout(Ridge(), X, SIGNAL, metrics=[metric], sample_weight=WEIGHTS)
