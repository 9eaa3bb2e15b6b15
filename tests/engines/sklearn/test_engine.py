import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import runner
from runner.config.schema import ModelConfig
from runner.engines.sklearn import engine as generic
from tests.reference import (
    assert_same_scores,
    estimate,
    findings,
    linear_table,
    mixed_table,
    own,
    preprocessed,
    sweep_splits,
)

X, Y = linear_table()
WORDS = [
    f"{'good' if y > 0 else 'bad'} {'day' if x > 0 else 'good'}"
    for x, y in zip(X[:, 0], Y, strict=True)
]
FOLDS = sk.KFold(5, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    ("estimator", "table", "y"),
    [
        (Lasso(0.1), sparse.coo_matrix(X * (X > 0)), Y),
        (Ridge(), X.astype(np.float32), Y),
        (Ridge(), X.tolist(), Y),
        (ensemble.StackingRegressor([("lasso", Lasso(0.1))]), X, Y),
        (SVR(kernel="precomputed"), X @ X.T, Y),
        (preprocessed(Lasso(0.1)), *mixed_table()),
        (ensemble.HistGradientBoostingRegressor(max_iter=5), np.where(X > 1, np.nan, X), Y),
        (make_pipeline(CountVectorizer(), MultinomialNB()), WORDS, Y + X[:, 1] > 0),
        (LogisticRegression(class_weight={"a": 3, "b": 1}), X, np.where(Y > 0, "a", "b")),
        (
            make_pipeline(StandardScaler(), KNeighborsClassifier()),
            *load_digits(return_X_y=True, as_frame=True),
        ),
    ],
    ids=[
        "sparse",
        "float32",
        "lists",
        "stack",
        "kernel",
        "by name",
        "NaN",
        "texts",
        "labels",
        "ten classes",
    ],
)
def test_any_input_that_scikit_learn_takes(estimator, table, y):
    results = runner.split_sweep(estimator, table, y, sizes=[0.7], repeats=3)
    splits = sweep_splits(y, [70], 3, results.manifest["data"]["task"] == "classification")
    assert_same_scores(results, estimator, table, y, splits)


@pytest.mark.parametrize(("decimals", "engine"), [(9, "neighbours"), (0, "sklearn")])
@pytest.mark.parametrize("y", [Y, np.digitize(Y, [-1, 1])], ids=["numbers", "classes"])
def test_neighbours_with_and_without_ties(y, decimals, engine):
    knn, table = KNeighborsRegressor(4) if y is Y else KNeighborsClassifier(4), X.round(decimals)
    results = runner.split_sweep({"m": knn}, table, y, sizes=[0.3, 0.8], repeats=5)
    assert results.manifest["engines"]["m"]["engine"] == engine
    assert_same_scores(results, knn, table, y, sweep_splits(y, [30, 80], 5, y is not Y))


def test_a_tie_that_only_a_split_reveals_goes_to_scikit_learn():
    table = X.copy()
    table[1] = table[0] = table[2]
    knn = KNeighborsRegressor(3)
    table[3:] = np.where(
        np.linalg.norm(X[3:] - X[2], axis=1, keepdims=True) < 2.5, X[3:] + 50, X[3:]
    )
    results = runner.split_sweep({"m": knn}, table, Y, sizes=[0.1], repeats=40)
    assert_same_scores(results, knn, table, Y, sweep_splits(Y, [10], 40))


def test_a_class_missing_from_training_does_not_shift_probabilities():
    table, y = load_iris(return_X_y=True)
    order = np.concatenate([np.arange(50, 140), np.arange(10), np.arange(140, 150)])
    table, y = table[order], y[order]
    results = runner.holdout(
        LogisticRegression(), table, y, train_size=90, shuffle=False, metrics=["log_loss"]
    )
    chances = LogisticRegression().fit(table[:90], y[:90]).predict_proba(table[90:])
    expected = log_loss(y[90:], np.column_stack([np.zeros(20), chances]), labels=[0, 1, 2])
    assert own(results)["log_loss"].item() == pytest.approx(expected)


def test_selection_inside_a_pipeline_scores_at_chance_on_noise():
    random = np.random.default_rng(0)
    table, y = random.normal(size=(100, 2000)), np.arange(100) % 2
    pipeline = make_pipeline(SelectKBest(k=20), LogisticRegression())
    results = runner.cross_validation(pipeline, table, y, repeats=3)
    assert estimate(results, "accuracy")["estimate"].item() == pytest.approx(0.5, abs=0.12)
    assert estimate(results, "accuracy", subset="train")["estimate"].item() > 0.9


def test_a_model_that_overwrites_its_rows_harms_no_other():
    spy = ModelConfig("tests.estimators.Spy", scale=True)
    together = runner.cross_validation({"spy": spy, "knn": "knn"}, X, Y, folds=20, n_jobs=1)
    assert_same_scores(
        together,
        make_pipeline(StandardScaler(), KNeighborsRegressor()),
        X,
        Y,
        sk.KFold(20, shuffle=True, random_state=0),
        "knn",
    )
    assert own(together, "spy", "train")["r2"].min() > 0.5


@pytest.mark.parametrize(
    ("estimator", "param"),
    [
        (KNeighborsRegressor(), "n_neighbors"),
        (KNeighborsClassifier(), "n_neighbors"),
        (ensemble.RandomForestRegressor(), "n_estimators"),
        (ensemble.RandomForestRegressor(random_state=0), "n_estimators"),
        (ensemble.ExtraTreesClassifier(), "n_estimators"),
        (ensemble.GradientBoostingRegressor(subsample=0.7), "n_estimators"),
        (ensemble.GradientBoostingClassifier(), "n_estimators"),
        (ensemble.HistGradientBoostingRegressor(early_stopping=False), "max_iter"),
        (ensemble.HistGradientBoostingClassifier(early_stopping=False), "max_iter"),
    ],
    ids=repr,
)
def test_one_fit_for_several_values_equals_a_fit_for_each(estimator, param):
    y = Y if "Regressor" in repr(estimator) else np.digitize(Y, [-1, 1])
    curve = own(
        runner.validation_curve(estimator, X, y, param=param, values=[9, 2, 5], folds=3, repeats=1)
    )
    for value in (9, 2, 5):
        alone = own(
            runner.cross_validation(clone(estimator).set_params(**{param: value}), X, y, folds=3)
        )
        shared = curve[curve["param_value"] == value]
        np.testing.assert_array_equal(shared.iloc[:, 7:], alone.iloc[:, 7:])


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": [0.1, 10, 100]}),
        (KNeighborsRegressor(), {"n_neighbors": [2, 5, 9], "p": [1, 2]}),
    ],
)
def test_tuning_equals_a_nested_grid_search(estimator, grid):
    results = runner.cross_validation(estimator, X, Y, tune=grid)
    search = sk.GridSearchCV(estimator, grid, cv=FOLDS, scoring="neg_mean_squared_error")
    assert_same_scores(results, search, X, Y, FOLDS)
    best = [search.fit(X[train], Y[train]).best_params_ for train, _ in FOLDS.split(X)]
    assert results.tuning["value"].tolist() == [str(v) for params in best for v in params.values()]


def test_a_setting_that_cannot_be_fitted_loses():
    results = runner.holdout(KNeighborsRegressor(), X, Y, tune={"n_neighbors": [500, 5]})
    assert results.tuning["value"].tolist() == ["5"]
    assert "a setting of the grid failed" in findings(results, "fit_warning")[0]["message"]


def test_it_does_not_take_the_settings_that_share_its_fit_with_it():
    # 40 neighbours suit the table, but not the inner folds' 30 training rows.
    results = runner.holdout(KNeighborsRegressor(), X[:50], Y[:50], tune={"n_neighbors": [40, 5]})
    assert results.manifest["engines"]["KNeighborsRegressor"]["why"].endswith("on neighbours")
    assert results.tuning["value"].tolist() == ["5"]


def test_with_many_classes_each_ranking_metric_ranks_as_its_scorer_does():
    y, scoring = (
        np.digitize(Y, [-1, 1]),
        {"roc_auc": "roc_auc_ovr", "average_precision": "average_precision"},
    )
    results = runner.split_sweep(
        LogisticRegression(), X, y, sizes=[0.7], repeats=3, metrics=list(scoring)
    )
    expected = sk.cross_validate(
        LogisticRegression(), X, y, cv=sweep_splits(y, [70], 3, True), scoring=scoring
    )
    for name in scoring:
        np.testing.assert_allclose(own(results)[name], expected[f"test_{name}"], 1e-9)


def test_engine_sklearn_fits_each_value_afresh(monkeypatch):
    sizes, fit = [], ensemble.ExtraTreesRegressor.fit

    def spy(self, X, y):
        sizes.append((self.n_estimators, self.warm_start))
        return fit(self, X, y)

    monkeypatch.setattr(ensemble.ExtraTreesRegressor, "fit", spy)
    keys = {"param": "n_estimators", "values": [1, 2], "folds": 2, "repeats": 1, "n_jobs": 1}
    runner.validation_curve(ensemble.ExtraTreesRegressor(), X, Y, engine="sklearn", **keys)
    assert sorted(sizes) == [(1, False), (1, False), (2, False), (2, False)]


def test_a_curve_with_class_weights_draws_no_warning_of_warm_starts():
    forest = ensemble.ExtraTreesClassifier(class_weight="balanced")
    keys = {"param": "n_estimators", "values": [1, 2], "folds": 2, "repeats": 1}
    assert not findings(runner.validation_curve(forest, X, Y > 0, **keys), "fit_warning")


def test_a_plain_scorer_gets_the_whole_fitted_pipeline():
    def size(estimator, table, y):
        return (
            np.abs(estimator[-1].coef_).sum() + estimator.score(table, y)
            if hasattr(estimator, "steps")
            else 0
        )

    pipeline, (table, y) = preprocessed(Lasso(0.1)), mixed_table()
    expected = sk.cross_val_score(pipeline, table, y, cv=FOLDS, scoring=size)
    results = runner.cross_validation(pipeline, table, y, metrics=[size])
    np.testing.assert_allclose(own(results)["size"], expected, 1e-9)


def test_many_classes_are_predicted_in_blocks(monkeypatch):
    monkeypatch.setattr(generic, "BLOCK_CELLS", 100)
    y = np.digitize(Y, [-2, -1, 0, 1, 2])
    results = runner.holdout(LogisticRegression(), X, y)
    assert_same_scores(results, LogisticRegression(), X, y, sweep_splits(y, [75], 1, True))


def test_an_svm_is_scored_when_a_class_has_no_weight():
    classes = np.digitize(Y, np.quantile(Y, [0.3, 0.7]))
    weights = (classes != 2) * 1.0
    results = runner.cross_validation(SVC(), X, classes, sample_weight=weights, cv=FOLDS)
    expected = [
        SVC()
        .fit(X[train], classes[train], weights[train])
        .score(X[test], classes[test], weights[test])
        for train, test in FOLDS.split(X)
    ]
    np.testing.assert_allclose(own(results)["accuracy"], expected)
