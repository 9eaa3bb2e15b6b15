import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import runner
from runner.config.schema import ModelConfig
from tests.estimators import Spy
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


def test_a_named_model_takes_sparse_rows():
    table = sparse.csr_array(X * (X > 0))
    pipeline = make_pipeline(StandardScaler(with_mean=False), Lasso())
    assert_same_scores(
        runner.holdout("lasso", table, Y), pipeline, table, Y, sweep_splits(Y, [75], 1)
    )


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


SPY_OF_COPIES = make_pipeline(StandardScaler(with_mean=False, with_std=False), Spy())
SEARCH = sk.GridSearchCV(Spy(), {"alpha": [1, 2]}, cv=3)


def test_inner_splits_that_cannot_follow_the_groups_draw_a_warning():
    bagged = ensemble.BaggingRegressor(RidgeCV(), 2)
    results = runner.holdout(bagged, X, Y, groups=np.arange(120) // 4)
    assert "RidgeCV makes inner splits" in findings(results, "fit_warning")[0]["message"]


def test_a_shuffled_inner_splitter_is_seeded():
    search = sk.GridSearchCV(Ridge(), {"alpha": np.arange(1, 20)}, cv=sk.KFold(2, shuffle=True))
    first, again = (runner.cross_validation(search, X, Y, folds=3).scores for _ in range(2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (Spy(), {"tune": {"alpha": [1, 2]}}),
        (SEARCH, {}),
        (TransformedTargetRegressor(make_pipeline(SEARCH)), {}),
        (ensemble.VotingRegressor([("search", SEARCH)]), {}),
        (ensemble.StackingRegressor([("spy", SPY_OF_COPIES)], Ridge()), {}),
    ],
    ids=["tune", "search", "wrapped", "voting", "stacking"],
)
def test_inner_splits_take_whole_groups(model, keys):
    groups = np.random.default_rng(0).permutation(np.arange(120) // 6)
    Spy.seen.clear()
    runner.cross_validation(model, np.column_stack([groups, X]), Y, groups=groups, n_jobs=1, **keys)
    assert len(Spy.seen) >= 30
    assert all((pd.Series(seen).value_counts() == 6).all() for seen in Spy.seen)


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
