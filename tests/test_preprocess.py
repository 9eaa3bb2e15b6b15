import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from runner.data import DatasetConfig, from_arrays, load_dataset
from runner.models import MAX_LEVELS, prepare
from tests.reference import mixed_table, preprocessed


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_it_equals_a_column_transformer(seed, scale):
    X, y = mixed_table(seed=seed)
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [40])
    theirs = preprocessed("passthrough", scale).fit(X.iloc[train])
    for ours, rows in zip(
        prepare(from_arrays(X, y), train, test, scale), (train, test), strict=True
    ):
        np.testing.assert_allclose(ours, theirs.transform(X.iloc[rows]), 1e-12, 1e-12)


@pytest.mark.parametrize("levels", [300, 1500])
def test_very_many_levels_are_pooled_as_one_hot_encoder_pools_them(levels):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"town": [f"t{code:04}" for code in (levels * random.random(6000) ** 2).astype(int)]}
    )
    train, test = np.arange(4000), np.arange(4000, 6000)
    encoder = OneHotEncoder(
        min_frequency=0.001, max_categories=MAX_LEVELS, handle_unknown="infrequent_if_exist"
    )
    expected = encoder.fit(X.iloc[train]).transform(X.iloc[test]).toarray()
    ours = prepare(from_arrays(X, random.normal(size=6000)), train, test, True)[1]
    np.testing.assert_array_equal(ours, expected)


def test_a_columns_own_transform_is_learned_from_training_rows(houses):
    columns = {"area": ["log", "min-max"], "id": "mean-normalise"}
    config = DatasetConfig(
        path="houses.csv", target="price", features=["area", "id"], columns=columns
    )
    ours = prepare(load_dataset(config), np.arange(101), np.arange(101, 240), scale=True)[1]
    logs = np.log(houses[["area"]])
    np.testing.assert_allclose(ours[:, :1], MinMaxScaler().fit(logs[:101]).transform(logs[101:]))
    np.testing.assert_allclose(ours[:, 1], (houses["id"][101:] - 51) / 100)
