"""A model without some columns equals the same model, written for a table that lacks them."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import runner
from runner import InputError
from runner.config.models import named_model
from runner.data import from_arrays
from runner.engines import choose_engine, unwrapped
from runner.engines.matrices import linear_columns
from runner.engines.sklearn.fitting import fit_pipeline
from tests.models.helpers import model_and_batch
from tests.reference import linear_table, mixed_table, preprocessed

X, Y = mixed_table()
TRAIN, TEST = np.arange(100), np.arange(100, 150)


def check(source, expected, table, narrow, dropped, engine):
    data = from_arrays(table, Y, prepare=not hasattr(source, "fit"))
    model, batch = model_and_batch(source, data, TRAIN, TEST, dropped)
    chosen = choose_engine(model, batch.study)[0]
    assert chosen.name == engine
    wanted = expected.fit(narrow[:100], Y[:100]).predict(narrow)
    np.testing.assert_allclose(next(chosen.fit([model], batch)).values[0], wanted, 1e-9, 1e-12)
    whole = data.matrix if model.preprocess else table
    np.testing.assert_allclose(fit_pipeline(model, batch).predict(whole), wanted, 1e-9, 1e-12)


def picking(numbers, levels, estimator=None):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), levels),
        remainder="passthrough",
    )
    return make_pipeline(columns, estimator or Ridge())


@pytest.mark.parametrize("dropped", [["a"], ["zone", "b"], ["zone", "kind"]])
def test_a_named_model(dropped):
    narrow = X.drop(columns=dropped)
    check(named_model("ridge"), preprocessed(Ridge()), X, narrow, dropped, "least_squares")


@pytest.mark.parametrize(
    "keys",
    [
        (["a", "b"], ["zone", "kind"]),
        ([0, 1], [3, -1]),
        (slice("a", "b"), X.columns.isin(["zone", "kind"])),
    ],
    ids=["names", "positions", "slice and mask"],
)
def test_a_column_transformer_that_lists_the_column(keys):
    narrow, expected = X.drop(columns=["a", "zone"]), picking(["b"], ["kind"])
    check(picking(*keys), expected, X, narrow, ["a", "zone"], "least_squares")
    check(TransformedTargetRegressor(picking(*keys)), expected, X, narrow, ["a", "zone"], "sklearn")


def test_a_column_of_text_that_is_named_alone():
    table = X[["c"]].assign(text="the " + X["zone"] * 2)
    words = make_column_transformer((CountVectorizer(), "text"), remainder="passthrough")
    check(make_pipeline(words, Ridge()), Ridge(), table, table[["c"]], ["text"], "least_squares")


def test_a_plain_estimator_on_an_array():
    table = linear_table(150)[0]
    check(Ridge(), Ridge(), table, table[:, [0, 2, 3]], ["x1"], "least_squares")
    check(Lasso(0.1), Lasso(0.1), table, table[:, [0, 2, 3]], ["x1"], "unchecked")


def test_parameters_that_go_by_column():
    def boosting(**keys):
        return HistGradientBoostingRegressor(max_iter=3, **keys)

    source = boosting(categorical_features=[3, 4], monotonic_cst=[1, -1, 0, 0, 0])
    expected = boosting(categorical_features=[2, 3], monotonic_cst=[-1, 0, 0, 0])
    check(source, expected, X, X.drop(columns="a"), ["a"], "sklearn")


@pytest.mark.parametrize("source", [named_model("ridge"), picking(["a", "b"], ["zone", "kind"])])
def test_ablated_models_share_one_table_for_least_squares(source):
    model, batch = model_and_batch(source, from_arrays(X, Y), TRAIN, TEST)
    whole = linear_columns(model, batch.study)
    part = linear_columns(unwrapped(model.without(["zone"]), batch.study), batch.study)
    assert part.table is whole.table
    assert part.used.tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (FrozenEstimator(Ridge().fit(X[["c"]], Y)), "fitted anew"),
        (make_pipeline(SimpleImputer(), picking([0], [])), "by name"),
    ],
)
def test_what_cannot_do_without_a_column_is_refused(source, words):
    with pytest.raises(InputError, match=words):
        model_and_batch(source, from_arrays(X[["a", "c"]], Y), TRAIN, TEST, ["a"])


def test_an_arrays_columns_keep_their_names_when_one_is_dropped():
    table = np.random.default_rng(0).normal(size=(60, 4))
    y = table[:, 1] + table[:, 3]
    ours = runner.ablation(Ridge(), table, y, drop=[0], columns=[1], repeats=1).scores
    named = runner.ablation(Ridge(), table[:, 1:], y, columns=[0], repeats=1).scores
    np.testing.assert_allclose(ours["mse"], named["mse"])
