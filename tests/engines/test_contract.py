"""What every engine owes. A new one needs only an entry in EXAMPLES."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as splitters
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.metrics import accuracy_score, mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import runner
from runner.engines import ENGINES
from runner.evaluate import dispatch, schedule
from tests.reference import assert_same_scores, boston, linear_table, mixed_table, own, sweep_splits

N = 90
ROWS, GROUPS = np.arange(N), np.arange(N) % 4
# For each engine, an estimator that it takes.
EXAMPLES = {
    "constant": DummyRegressor(),
    "least_squares": make_pipeline(StandardScaler(), Ridge(5)),
    "dual": Ridge(5),
    "forest": RandomForestClassifier(6, random_state=1),
    "boosting": HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=4),
    "neighbours": KNeighborsRegressor(),
    "unchecked": DecisionTreeRegressor(max_depth=4, random_state=1),
    "sklearn": BayesianRidge(),
    "tuning": splitters.GridSearchCV(
        Ridge(),
        {"alpha": [0.1, 30]},
        scoring="neg_mean_squared_error",
        cv=splitters.KFold(5, shuffle=True, random_state=0),
    ),
}
BAGS = np.random.default_rng(0).integers(N, size=(3, N))
SPLITS = {
    "repeated rows": [(bag, np.setdiff1d(ROWS, bag)) for bag in BAGS],
    "rows on both sides": [(ROWS[:70], np.tile(ROWS[50:], 2))],
    "rows on neither side": splitters.ShuffleSplit(3, train_size=40, test_size=20, random_state=0),
    "predefined": splitters.PredefinedSplit(GROUPS - 1),
    "pairs of groups": splitters.LeavePGroupsOut(2),
    "time": splitters.TimeSeriesSplit(3, gap=4, max_train_size=35, test_size=12),
}


@pytest.fixture(params=sorted(ENGINES.keys() - {"saved"}))
def engine(request):
    return request.param


def table(engine):
    X, y = linear_table(N, 100 if engine == "dual" else 4)
    return X, (y > 0) * 1 if engine == "forest" else y


def run(engine, study, X, y, **keys):
    """The results, and the label of the model that ran on this engine."""
    model, label = EXAMPLES[engine], "baseline" if engine == "constant" else "m"
    if engine == "tuning":
        model, keys["tune"] = model.estimator, model.param_grid
    results = study({"m": model}, X, y, **{"n_jobs": 1} | keys)
    if "sample_weight" not in keys:
        assert results.manifest["engines"][label]["engine"] == engine
    return results, label


@pytest.mark.parametrize("kind", SPLITS)
def test_scores_are_those_of_cross_validate_on_any_splits(engine, kind):
    if engine == "tuning" and kind in ("repeated rows", "pairs of groups"):
        pytest.skip("our inner folds keep copies and groups together, and GridSearchCV's do not")
    (X, y), cv = table(engine), SPLITS[kind]
    groups = GROUPS if kind == "pairs of groups" else None
    results, label = run(engine, runner.cross_validation, X, y, cv=cv, groups=groups)
    splits = cv if isinstance(cv, list) else list(cv.split(X, y, groups))
    assert_same_scores(results, EXAMPLES[engine], X, y, splits, label)


def test_weights_reach_the_fit_and_the_metric(engine):
    (X, y), weights = table(engine), np.random.default_rng(1).choice([0, 0.5, 1, 4], N)
    keys = {"cv": splitters.KFold(3), "sample_weight": weights}
    if engine == "neighbours":
        with pytest.raises(runner.InputError, match="weights"):
            run(engine, runner.cross_validation, X, y, **keys)
        return
    results, label = run(engine, runner.cross_validation, X, y, **keys)
    name, metric = (
        ("accuracy", accuracy_score) if engine == "forest" else ("mse", mean_squared_error)
    )
    for fold, (train, test) in enumerate(keys["cv"].split(X)):
        key = "ridge__sample_weight" if engine == "least_squares" else "sample_weight"
        fitted = clone(EXAMPLES[engine]).fit(X[train], y[train], **{key: weights[train]})
        for subset, rows in (("train", train), ("test", test)):
            expected = metric(y[rows], fitted.predict(X[rows]), sample_weight=weights[rows])
            assert own(results, label, subset)[name].iloc[fold] == pytest.approx(expected, rel=1e-9)


def test_test_rows_never_change_what_was_fitted(engine):
    (X, y), cv = table(engine), [(ROWS[20:], ROWS[:20])]
    changed_X, changed_y = X.copy(), y.copy()
    changed_X[:20], changed_y[:20] = 3 * X[:20] + 1, 1 - y[:20]
    scores = [
        own(*run(engine, runner.cross_validation, *data, cv=cv), "train")
        for data in ((X, y), (changed_X, changed_y))
    ]
    pd.testing.assert_frame_equal(*scores, rtol=1e-9)


def test_a_splits_scores_do_not_depend_on_the_other_splits(engine, monkeypatch):
    more, _ = run(engine, runner.split_sweep, *table(engine), sizes=[0.5, 0.6, 0.8], repeats=5)
    monkeypatch.setattr(schedule, "GROWTH", 1)
    fewer, _ = run(engine, runner.split_sweep, *table(engine), sizes=[0.6], repeats=3)
    shared = more.scores.query("train_size == 0.6 and repeat < 3").reset_index(drop=True)
    pd.testing.assert_frame_equal(fewer.scores, shared, check_exact=True)


def test_workers_change_no_bit(engine, monkeypatch):
    monkeypatch.setattr(dispatch.Dispatcher, "_needs_workers", lambda self: self.pool.workers > 1)
    one, two = (
        run(engine, runner.split_sweep, *table(engine), sizes=[0.5, 0.8], repeats=8, n_jobs=n)[0]
        for n in (1, 2)
    )
    for name in ("scores", "summary", "comparison", "rows"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(two, name), check_exact=True)
    assert one.findings == two.findings


@pytest.mark.parametrize("choice", ["auto", "sklearn"])
@pytest.mark.parametrize(
    ("estimator", "fast"),
    [
        (LinearRegression(), True),
        (Ridge(10), True),
        (make_pipeline(StandardScaler(), Ridge(30)), True),
        (make_pipeline(MinMaxScaler(), Ridge()), True),
        (make_pipeline(Ridge()), True),
        (make_pipeline(PolynomialFeatures(1), Ridge()), False),
        (LinearRegression(fit_intercept=False), False),
        (LinearRegression(positive=True), False),
    ],
    ids=repr,
)
def test_own_estimators_score_as_in_cross_validate(estimator, fast, choice):
    X, y = boston()
    results = runner.split_sweep(
        {"m": estimator}, X, y, sizes=[0.1, 0.5, 0.95], repeats=6, engine=choice
    )
    used = results.manifest["engines"]["m"]["engine"]
    assert used == ("least_squares" if fast and choice == "auto" else "sklearn")
    splits = sweep_splits(y, [10, 50, 95], 6)
    assert_same_scores(results, estimator, X, y, splits)
    assert_same_scores(results, DummyRegressor(), X, y, splits, "baseline")


def test_the_baseline_for_classes_is_the_commonest_class():
    X, y = mixed_table()
    y = np.digitize(y, [-1, 2])
    results = runner.split_sweep("knn", X, y, sizes=[0.7], repeats=4, task="classification")
    splits, names = sweep_splits(y, [70], 4, True), ["accuracy", "precision", "f1", "roc_auc"]
    assert_same_scores(results, DummyClassifier(), X, y, splits, "baseline", only=names)
