"""Where splitlab does part of an estimator's work itself, the scores stay scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import runner
from runner.engines.sklearn.svm import outputs
from tests.reference import assert_same_scores, boston, findings, linear_table, own, sweep_splits

X, Y = linear_table(150)
COARSE = X[:, :3].round()  # with many equal rows


def target(estimator, y=Y, n_classes=3):
    cuts = np.quantile(y, np.arange(1, n_classes) / n_classes)
    return np.array(list("zyxw"))[np.digitize(y, cuts)] if is_classifier(estimator) else y


def check(estimator, table, y, engine=None, only=None):
    results = runner.split_sweep({"m": estimator}, table, y, sizes=[0.4, 0.8], repeats=4)
    assert engine in (None, results.manifest["engines"]["m"]["engine"])
    splits = sweep_splits(y, [40, 80], 4, is_classifier(estimator))
    assert_same_scores(results, estimator, table, y, splits, only=only)


@pytest.mark.parametrize(
    "table", [X, pd.DataFrame(X), COARSE.astype(int), np.asfortranarray(COARSE)]
)
@pytest.mark.parametrize(
    "steps",
    [
        (StandardScaler(), Lasso(0.05)),
        (StandardScaler(), KNeighborsRegressor()),
        (MinMaxScaler(), KNeighborsRegressor()),
        (MinMaxScaler(), DecisionTreeRegressor(random_state=0)),
        (StandardScaler(), PCA(2, copy=False), LogisticRegression()),
        (StandardScaler(), MinMaxScaler(copy=False), LogisticRegression()),
        (StandardScaler(with_mean=False), Lasso(0.05, fit_intercept=False)),
    ],
    ids=repr,
)
def test_a_pipeline_that_starts_with_a_scaler(steps, table):
    before = np.array(table)
    check(make_pipeline(*steps), table, target(steps[-1]))
    np.testing.assert_array_equal(table, before)


def test_the_estimator_behind_a_scaler_gets_its_own_engine_and_can_be_tuned():
    models = {
        "lasso": make_pipeline(StandardScaler(), Lasso()),
        "knn": make_pipeline(MinMaxScaler(), KNeighborsRegressor()),
    }
    grids = {"lasso": {"alpha": [0.01, 1], "with_std": [True, False]}}
    fast, plain = (
        runner.cross_validation(models, X * [1, 9, 1, 1], Y, tune=grids, engine=engine)
        for engine in ("auto", "sklearn")
    )
    assert fast.manifest["engines"]["knn"]["engine"] == "neighbours"
    assert "unchecked" in fast.manifest["engines"]["lasso"]["why"]
    pd.testing.assert_frame_equal(fast.scores, plain.scores, rtol=1e-9)
    pd.testing.assert_frame_equal(fast.tuning, plain.tuning)


@pytest.mark.parametrize(
    ("estimator", "engine"),
    [
        (DecisionTreeRegressor(random_state=1), "unchecked"),
        (DecisionTreeRegressor(splitter="random", max_features=3, random_state=1), "unchecked"),
        (DecisionTreeRegressor(max_leaf_nodes=20, ccp_alpha=0.1, random_state=1), "unchecked"),
        (DecisionTreeClassifier(class_weight="balanced", max_depth=3, random_state=1), "unchecked"),
        (DecisionTreeRegressor(criterion="poisson", random_state=1), "sklearn"),
        (DecisionTreeRegressor(random_state=np.random.RandomState(1)), "sklearn"),
        (Lasso(0.1), "unchecked"),
        (Lasso(0.1, fit_intercept=False, positive=True, precompute=True), "unchecked"),
        (ElasticNet(0.1, selection="random", random_state=1), "unchecked"),
        (Lasso(0.1, warm_start=True), "sklearn"),
    ],
)
def test_trees_and_lassos_without_their_checks(estimator, engine):
    table, y = boston()
    check(estimator, table, target(estimator, y.to_numpy()), engine)


def test_an_unseeded_tree_gets_the_same_seed_on_either_engine():
    fast, plain = (
        runner.split_sweep("tree", *boston(), repeats=2, seed=5, engine=engine).scores
        for engine in ("auto", "sklearn")
    )
    pd.testing.assert_frame_equal(fast, plain, check_exact=True)


def test_rows_that_need_a_check_get_it():
    check(DecisionTreeRegressor(random_state=0), np.where(X > 1, np.nan, X), Y, "sklearn")
    check(Lasso(0.1), X.astype(np.float32), Y, "sklearn")


def test_a_lasso_that_does_not_converge_still_says_so():
    results = runner.split_sweep(Lasso(1e-6, max_iter=2), *boston(), repeats=3)
    (warned,) = findings(results, "fit_warning")
    assert warned["numbers"]["count"] == len(own(results)) == 30


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RidgeClassifier(), svm.SVC()], ids=repr
)
def test_classes_of_equal_rows_stay_tied(estimator, n_classes):
    ranks = n_classes == 2 or hasattr(estimator, "predict_proba")
    check(estimator, COARSE, target(estimator, Y, n_classes), only=["mcc", *["roc_auc"] * ranks])


@pytest.mark.parametrize("table", [X, COARSE, X + 1e4], ids=["plain", "coarse", "offset"])
@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (svm.SVR(), 0),
        (svm.NuSVR(gamma="auto"), 0),
        (svm.SVC(gamma=0.7, class_weight="balanced"), 2),
        (svm.SVC(gamma=50), 4),
        (svm.NuSVC(), 3),
    ],
    ids=repr,
)
def test_an_svm_answers_as_libsvm_does(estimator, n_classes, table):
    fitted = clone(estimator).fit(table[:100], target(estimator, Y, n_classes or 2)[:100])
    found = outputs(fitted, table, 100)
    method = "decision_function" if n_classes else "predict"
    ours, theirs = found[method], getattr(fitted, method)(table)
    if n_classes:
        np.testing.assert_array_equal(found["predict"], fitted.predict(table))
    np.testing.assert_allclose(ours, theirs, atol=1e-11)
    np.testing.assert_array_equal(np.sign(ours - ours[:, None]), np.sign(theirs - theirs[:, None]))


@pytest.mark.parametrize(
    "estimator",
    [svm.SVR(), svm.SVR(epsilon=99), svm.SVR(gamma=1e9), svm.SVR(kernel="poly")],
    ids=repr,
)
def test_svm_scores(estimator):
    check(estimator, X, Y)
