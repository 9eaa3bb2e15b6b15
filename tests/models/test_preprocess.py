"""Named models against the pipelines that a user would write for them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import runner
from runner.config.models import build_model, named_model
from runner.data import DatasetConfig, from_arrays, load_dataset
from runner.engines.inputs import inputs
from runner.engines.sklearn.fitting import fit_pipeline
from runner.models import encoded_width, preprocess
from tests.models.helpers import model_and_batch
from tests.reference import (
    assert_same_scores,
    findings,
    linear_table,
    mixed_table,
    own,
    preprocessed,
    sweep_splits,
)

NAMES = ["linear", "ridge", "lasso", "knn", "tree", "random_forest", "gradient_boosting", "svm"]
SMALL = {"random_forest": {"n_estimators": 4}, "gradient_boosting": {"max_iter": 4}}
FOLDS = KFold(5, shuffle=True, random_state=0)


def seeded(name, task):
    config = replace(named_model(name), params=SMALL.get(name, {}))
    if "random_state" in build_model(name, config, task).source.get_params():
        config = replace(config, params=config.params | {"random_state": 3})
    return config


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("name", NAMES)
def test_bundled_models_score_as_their_pipelines(name, task):
    (X, y), config = mixed_table(), seeded(name, task)
    y = y if task == "regression" else np.where(y > y.median(), "yes", "no")
    fast, plain = (
        runner.split_sweep({name: config}, X, y, sizes=[0.4], repeats=2, engine=engine)
        for engine in ("auto", "sklearn")
    )
    pipeline = preprocessed(clone(build_model(name, config, task).source), config.scale)
    assert_same_scores(fast, pipeline, X, y, sweep_splits(y, [40], 2, task == "classification"))
    pd.testing.assert_frame_equal(fast.scores, plain.scores, rtol=1e-9)


@pytest.mark.parametrize("shift", [3, 1e9])
def test_test_rows_never_change_the_training_matrix(shift):
    X, y = mixed_table()
    changed = X.copy()
    changed.loc[:29, ["a", "b", "c"]] = X.loc[:29, ["a", "b", "c"]].fillna(1) * shift
    changed.loc[:29, "zone"] = "unseen"
    before, after = (
        inputs(*model_and_batch(named_model("knn"), from_arrays(X, y), range(30, 150), range(30)))
        for X in (X, changed)
    )
    np.testing.assert_array_equal(before[0], after[0])


# A table is stored by columns, though pandas 2 would share the rows of an array.
@pytest.mark.parametrize("form", [np.array, lambda X: pd.DataFrame(np.asfortranarray(X))])
def test_named_knn_breaks_ties_as_the_pipeline_does(form):
    X, y = linear_table(400, 3)
    table = form((X * 1.5).round() * 0.1)
    pipeline = make_pipeline(StandardScaler(), KNeighborsRegressor())
    assert_same_scores(runner.cross_validation("knn", table, y), pipeline, table, y, FOLDS)


def test_a_column_that_is_blank_in_a_training_set_is_dropped_and_named():
    X, y = mixed_table()
    X["a"] = np.nan
    X.loc[next(FOLDS.split(X))[1][:5], "a"] = np.arange(5) * 50.5
    results = runner.cross_validation(["knn", "ridge"], X, y)
    assert_same_scores(results, preprocessed(KNeighborsRegressor()), X, y, FOLDS, "knn")
    assert_same_scores(results, preprocessed(Ridge()), X, y, FOLDS, "ridge")
    assert "training rows: a." in findings(results, "fit_warning")[0]["message"]


def shops(n_shops=150, each=8):
    random = np.random.default_rng(0)
    shop = random.permutation(np.repeat(np.arange(n_shops), each))
    X = pd.DataFrame({"shop": [f"s{code}" for code in shop], "x": random.normal(size=len(shop))})
    return X, 5 * random.normal(size=n_shops)[shop] + X["x"] + random.normal(size=len(shop))


def test_every_level_is_kept():
    X, y = shops()
    results = runner.cross_validation("linear", X, y)
    assert_same_scores(results, preprocessed(LinearRegression(tol=1e-12)), X, y, FOLDS)
    assert own(results)["mse"].mean() < 1.4
    assert results.manifest["engines"]["linear"]["engine"] == "least_squares"


def test_levels_are_pooled_where_they_would_not_fit_and_the_run_says_so(monkeypatch):
    X, y = shops(60)
    monkeypatch.setattr(preprocess, "MOST_CELLS", len(X) * 21)
    results, pipeline = runner.cross_validation("ridge", X, y), preprocessed(Ridge())
    pipeline[0].transformers[1][1].set_params(
        max_categories=20, handle_unknown="infrequent_if_exist"
    )
    assert_same_scores(results, pipeline, X, y, FOLDS)
    assert "shop has 60 levels. In each training set the commonest 19" in str(results)


def test_levels_are_pooled_on_request():
    data = replace(from_arrays(*shops(60)), max_levels=5)
    model, batch = model_and_batch(named_model("ridge"), data, range(300), range(300, 480))
    assert inputs(model, batch)[0].shape[1] == encoded_width(data) == 6
    assert "as dataset.max_levels asks" in batch.study.data.notes[-1]


def test_the_fitted_pipeline_names_its_columns():
    data = from_arrays(*mixed_table())
    fitted = fit_pipeline(*model_and_batch(named_model("ridge"), data, range(150), []))
    names = fitted[:-1].get_feature_names_out([each.name for each in data.features])
    assert names.tolist()[:6] == ["a", "b", "c", "zone_e", "zone_n", "zone_w"]


@pytest.mark.parametrize("gaps", [False, True])
def test_sparse_rows_are_scaled_without_centring(gaps):
    X, y = linear_table()
    table = sparse.csr_array(np.where(gaps & (X > 2), np.nan, X * (X > 0)))
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(with_mean=False), Lasso())
    results = runner.holdout("lasso", table, y)
    assert_same_scores(results, pipeline, table, y, sweep_splits(y, [75], 1))


def test_a_columns_own_scaling_is_learned_from_training_rows(houses):
    columns = {"area": ["log", "min-max"], "id": "mean-normalise"}
    config = DatasetConfig(
        path="houses.csv", target="price", features=["area", "id"], columns=columns
    )
    data = load_dataset(config)
    ours = inputs(*model_and_batch(named_model("knn"), data, range(101), range(101, 240)))[1]
    logs = np.log(houses[["area"]])
    np.testing.assert_allclose(ours[:, :1], MinMaxScaler().fit(logs[:101]).transform(logs[101:]))
    np.testing.assert_allclose(ours[:, 1], (houses["id"][101:] - 51) / 100)


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
def test_the_only_number_may_be_blank_in_a_training_set(engine):
    table, y = mixed_table(60)
    table = table[["zone"]].fillna("e").assign(late=np.r_[np.full(40, np.nan), y[40:]])
    split = [(np.arange(40), np.arange(40, 60))]
    results = runner.cross_validation("svm", table, y, cv=split, engine=engine)
    without = runner.cross_validation("svm", table[["zone"]], y, cv=split)
    np.testing.assert_allclose(own(results)["mse"], own(without)["mse"])
    assert "blank in all the training rows" in findings(results, "fit_warning")[0]["message"]
