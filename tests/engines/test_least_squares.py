import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import runner
from runner.engines.sklearn import engine as generic
from tests.reference import (
    assert_same_scores,
    linear_table,
    mixed_table,
    own,
    preprocessed,
    sweep_splits,
)

# Longley (1967), a public-domain table from NIST's Statistical Reference Datasets: y, then x1-x6.
LONGLEY = np.array(
    [
        [60323, 83.0, 234289, 2356, 1590, 107608, 1947],
        [61122, 88.5, 259426, 2325, 1456, 108632, 1948],
        [60171, 88.2, 258054, 3682, 1616, 109773, 1949],
        [61187, 89.5, 284599, 3351, 1650, 110929, 1950],
        [63221, 96.2, 328975, 2099, 3099, 112075, 1951],
        [63639, 98.1, 346999, 1932, 3594, 113270, 1952],
        [64989, 99.0, 365385, 1870, 3547, 115094, 1953],
        [63761, 100.0, 363112, 3578, 3350, 116219, 1954],
        [66019, 101.2, 397469, 2904, 3048, 117388, 1955],
        [67857, 104.6, 419180, 2822, 2857, 118734, 1956],
        [68169, 108.4, 442769, 2936, 2798, 120445, 1957],
        [66513, 110.8, 444546, 4681, 2637, 121950, 1958],
        [68655, 112.6, 482704, 3813, 2552, 123366, 1959],
        [69564, 114.2, 502601, 3931, 2514, 125368, 1960],
        [69331, 115.7, 518173, 4806, 2572, 127852, 1961],
        [70551, 116.9, 554894, 4007, 2827, 130081, 1962],
    ]
)
EXACT = LinearRegression(tol=1e-12)


@pytest.fixture
def no_fallback(monkeypatch):
    monkeypatch.setattr(generic, "fit", None)


def test_longley_gives_the_certified_fit():
    every = np.arange(16)
    results = runner.cross_validation("linear", LONGLEY[:, 1:], LONGLEY[:, 0], cv=[(every, every)])
    assert own(results)["r2"].item() == pytest.approx(0.995479004577296, abs=1e-12)


@pytest.mark.parametrize("estimator", [LinearRegression(), make_pipeline(StandardScaler(), EXACT)])
def test_longley_splits(estimator):
    X, y = LONGLEY[:, 1:], LONGLEY[:, 0]
    results = runner.split_sweep(estimator, X, y, sizes=[0.75], repeats=20)
    assert_same_scores(results, estimator, X, y, sweep_splits(y, [75], 20))


@pytest.mark.parametrize("estimator", [LinearRegression(), make_pipeline(StandardScaler(), EXACT)])
def test_exact_collinearity_stays_on_the_fast_path(estimator, no_fallback):
    X, y = linear_table()
    X = np.column_stack([X, X[:, 0], X[:, 1] - 2 * X[:, 2], np.full(len(y), 0.1)])
    results = runner.split_sweep(estimator, X, y, sizes=[0.3, 0.8], repeats=5)
    assert_same_scores(results, estimator, X, y, sweep_splits(y, [30, 80], 5))


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-10])
def test_near_collinearity_is_not_taken_for_exact(gap):
    X, _ = linear_table()
    y = X[:, 1] + X[:, 3] / 10
    X = np.column_stack([X[:, 0], X[:, 0] + gap * X[:, 1], X[:, 2]])
    results = runner.split_sweep("linear", X, y, sizes=[0.8], repeats=5)
    assert own(results)["r2"].min() > 0.95


def test_columns_far_apart_in_scale():
    X, y = linear_table(noise=0.05)
    X *= [1e8, 1, 1, 1e-3]
    assert own(runner.holdout("linear", X, y))["r2"].item() > 0.99
    # Used as it is, LinearRegression drops the small columns, and so must the engine.
    results = runner.holdout(LinearRegression(), X, y)
    assert_same_scores(results, LinearRegression(), X, y, sweep_splits(y, [75], 1))


def test_fewer_rows_than_columns():
    X, y = linear_table(80, 20)
    results = runner.split_sweep(LinearRegression(), X, y, sizes=[0.15], repeats=4)
    assert_same_scores(results, LinearRegression(), X, y, sweep_splits(y, [15], 4))


@pytest.mark.parametrize(("name", "estimator"), [("linear", EXACT), ("ridge", Ridge())])
@pytest.mark.parametrize(
    ("keys", "splitter"),
    [
        ({"folds": 4, "repeats": 2}, sk.RepeatedKFold(n_splits=4, n_repeats=2, random_state=0)),
        ({"folds": "loo"}, sk.LeaveOneOut()),
        ({"groups": np.arange(60) % 12}, sk.GroupKFold(shuffle=True, random_state=0)),
        ({"time": np.arange(60), "folds": 2}, sk.TimeSeriesSplit(2)),
    ],
)
def test_gaps_and_unseen_levels_stay_on_the_fast_path(name, estimator, keys, splitter, no_fallback):
    X, y = mixed_table(60)
    results = runner.cross_validation(name, X, y, **keys)
    splits = list(splitter.split(X, y, keys.get("groups")))
    assert_same_scores(results, preprocessed(estimator), X, y, splits, only=["mse", "mae"])


@pytest.mark.parametrize("outlier", [0, 30, 1e9])
def test_leave_one_out_train_scores_survive_an_outlier(outlier):
    X, y = linear_table(150)
    y[7] += outlier
    results = runner.cross_validation(Ridge(), X, y, folds="loo")
    for label, estimator in (("Ridge", Ridge()), ("baseline", DummyRegressor())):
        assert_same_scores(results, estimator, X, y, sk.LeaveOneOut(), label, only=["mse", "mae"])


def test_a_list_of_alphas(no_fallback):
    X, y = mixed_table()
    results = runner.validation_curve("ridge", X, y, param="alpha", values=[0.1, 50], repeats=1)
    folds = sk.KFold(5, shuffle=True, random_state=0)
    _, expected = sk.validation_curve(
        preprocessed(Ridge()), X, y, param_name="ridge__alpha", param_range=[0.1, 50], cv=folds
    )
    np.testing.assert_allclose(own(results)["r2"], expected.ravel(), 1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_the_two_engines_agree_on_awkward_tables(seed):
    random = np.random.default_rng(seed)
    n, p = int(random.integers(40, 200)), int(random.integers(1, 7))
    X, y = linear_table(n, p, seed)
    table = pd.DataFrame((X + random.normal(0, 50, p)) * 10 ** random.uniform(-4, 4, p)).add_prefix(
        "x"
    )
    table = table.mask(random.random(table.shape) < random.choice([0, 0.2]))
    table["rare"] = np.where(np.arange(n) < 2, random.normal(size=n), random.choice([0, np.nan]))
    table["kind"] = random.choice(list("abcdef"), n, p=[0.5, 0.3, 0.1, 0.05, 0.03, 0.02])
    study = [runner.split_sweep, runner.learning_curve][seed % 2]
    fast, plain = (
        study(["linear", "ridge"], table, y + 1e4, sizes=[0.4, 0.6, 0.9], repeats=4, engine=engine)
        for engine in ("auto", "sklearn")
    )
    assert fast.manifest["engines"]["linear"]["engine"] == "least_squares"
    pd.testing.assert_frame_equal(fast.scores, plain.scores, rtol=1e-8, atol=1e-9)


def table_of_levels(levels, numbers):
    random = np.random.default_rng(levels)
    X, y = mixed_table(1500)
    codes = (levels * random.random(1500) ** 2).astype(int)
    X = X.assign(town=[f"t{code:03}" for code in codes])
    return X if numbers else X[["town"]], y + random.normal(size=levels)[codes]


@pytest.mark.parametrize(("name", "estimator"), [("linear", EXACT), ("ridge", Ridge())])
@pytest.mark.parametrize("numbers", [True, False])
@pytest.mark.parametrize("levels", [99, 400])
def test_many_levels_stay_on_the_fast_path(name, estimator, levels, numbers, no_fallback):
    X, y = table_of_levels(levels, numbers)
    results = runner.split_sweep(name, X, y, sizes=[0.1, 0.8], repeats=2)
    splits = sweep_splits(y, [10, 80], 2)
    assert_same_scores(results, preprocessed(estimator), X, y, splits, only=["mse"])


def test_leave_one_out_on_sparse_levels(no_fallback):
    X, y = (part[:140] for part in table_of_levels(90, numbers=False))
    results = runner.cross_validation("ridge", X, y, folds="loo")
    assert_same_scores(results, preprocessed(Ridge()), X, y, sk.LeaveOneOut(), only=["mae"])


WIDE = [
    Ridge(),
    LinearRegression(),
    make_pipeline(StandardScaler(), Ridge(30)),
    make_pipeline(MinMaxScaler(), EXACT),
]


@pytest.mark.parametrize("estimator", WIDE, ids=repr)
def test_more_columns_than_rows_stay_on_a_fast_path(estimator, no_fallback):
    X, y = linear_table(40, 90)
    results = runner.split_sweep({"m": estimator}, X + 100, y, sizes=[0.3, 0.8], repeats=4)
    assert results.manifest["engines"]["m"]["engine"] == "dual"
    # Without a penalty the training error is rounding alone, which only its square makes small.
    splits = sweep_splits(y, [30, 80], 4)
    assert_same_scores(results, estimator, X + 100, y, splits, only=["mse", "r2"])


@pytest.mark.parametrize("estimator", WIDE, ids=repr)
@pytest.mark.parametrize("fault", ["equal rows", "outlier", "low rank", "large column"])
def test_awkward_wide_tables(estimator, fault):
    X, y = linear_table(40, 90)
    if fault == "equal rows":
        X[1:9] = X[0]
    elif fault == "outlier":
        X[3] *= 1e5
    elif fault == "low rank":
        X = X[:, :5] @ X[:5]
    else:
        X[:, 0] *= 1e7
    fast, plain = (
        runner.split_sweep(estimator, X, y, sizes=[0.5], repeats=6, engine=engine).scores
        for engine in ("auto", "sklearn")
    )
    pd.testing.assert_frame_equal(fast, plain, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("estimator", [Ridge(), LinearRegression()], ids=repr)
@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()], ids=repr)
def test_a_column_that_is_constant_but_for_rounding_is_not_scaled_up(scaler, estimator):
    X, y = linear_table()
    total = (np.abs(X) / np.abs(X).sum(axis=1, keepdims=True)).sum(axis=1)
    assert 0 < np.ptp(total) < 1e-15
    X, pipeline = np.column_stack([X, total]), make_pipeline(scaler, estimator)
    results = runner.split_sweep(pipeline, X, y, sizes=[0.7], repeats=4)
    assert_same_scores(results, pipeline, X, y, sweep_splits(y, [70], 4))


@pytest.mark.parametrize(
    ("estimator", "columns", "unit"),
    [(Ridge(), 46, 1), (Ridge(solver="svd"), 6, 1e9), (LinearRegression(tol=1e-14), 6, 1e5)],
    ids=["wide ridge", "ridge by SVD", "least squares"],
)
def test_a_column_of_epoch_times_is_as_bad_as_in_scikit_learn(estimator, columns, unit):
    X, y = linear_table(60, columns)
    X[:, 0] = unit * np.random.default_rng(1).uniform(1.5e9, 1.7e9, 60)
    results = runner.split_sweep(estimator, X, y, sizes=[0.75], repeats=5)
    assert_same_scores(results, estimator, X, y, sweep_splits(y, [75], 5))


@pytest.mark.parametrize(("name", "estimator"), [("linear", EXACT), ("ridge", Ridge(20))])
@pytest.mark.parametrize("folds", [3, "loo"])
def test_weights_stay_on_the_fast_path(name, estimator, folds, no_fallback):
    X, y = mixed_table(50)
    weights = np.random.default_rng(0).uniform(0.1, 9, 50)
    tune = {"alpha": [20]} if name == "ridge" else None
    results = runner.cross_validation(
        name, X, y, folds=folds, shuffle=False, sample_weight=weights, tune=tune
    )
    for fold, split in enumerate(sk.KFold(50 if folds == "loo" else folds).split(X)):
        model, train = preprocessed(estimator), split[0]
        model.fit(
            X.iloc[train], y[train], **{f"{model.steps[-1][0]}__sample_weight": weights[train]}
        )
        for subset, rows in zip(("train", "test"), split, strict=True):
            errors = model.predict(X.iloc[rows]) - y[rows]
            expected = np.average(errors**2, weights=weights[rows])
            assert own(results, subset=subset)["mse"].iloc[fold] == pytest.approx(
                expected, rel=1e-8
            )


@pytest.mark.parametrize("weighted", [False, True])
def test_permuted_targets_stay_on_the_fast_path(weighted, monkeypatch):
    X, y = mixed_table(80)
    keys = {"permutations": 5, "sample_weight": np.arange(1, 81) if weighted else None}
    plain = runner.permutation_test(["linear", "ridge"], X, y, engine="sklearn", **keys)
    monkeypatch.setattr(generic, "fit", None)
    fast = runner.permutation_test(["linear", "ridge"], X, y, **keys)
    pd.testing.assert_frame_equal(fast.scores, plain.scores, rtol=1e-8)
