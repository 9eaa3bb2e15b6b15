import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from runner.data import from_arrays
from runner.errors import InputError

X = np.c_[np.arange(8.0), np.ones(8), np.arange(8.0) ** 2]
Y = np.linspace(0, 1, 8)


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, sparse.coo_array])
def test_arrays_keep_every_column(convert):
    dataset = from_arrays(convert(X), np.r_[np.nan, Y[1:]][:, None])
    np.testing.assert_array_equal(sparse.csr_array(dataset.matrix).toarray(), X[1:])
    assert np.shape(dataset.raw) == (7, 3)
    assert isinstance(dataset.raw, list) == (convert is np.ndarray.tolist)
    assert sparse.issparse(dataset.matrix) == (convert is sparse.coo_array)


@pytest.mark.parametrize("prepare", [True, False])
def test_floats_are_not_copied(prepare):
    values = np.random.default_rng(0).normal(size=(8, 3))
    for given in (values, pd.DataFrame(values, copy=False)):
        assert np.shares_memory(from_arrays(given, Y, prepare=prepare).matrix, values)


@pytest.mark.parametrize("convert", [list, np.array, pd.Categorical, pd.Series])
@pytest.mark.parametrize("groups", [[10, 2, 1, 2] * 2, ["10", "2", "b", "B"] * 2])
def test_groups_are_numbered_as_scikit_learn_numbers_them(groups, convert):
    expected = np.unique(groups, return_inverse=True)[1]
    np.testing.assert_array_equal(from_arrays(X, Y, groups=convert(groups)).groups, expected)


def test_a_frame_is_typed_like_a_file():
    frame = pd.DataFrame(
        {
            "id": range(8),
            "zone": pd.Categorical([10, 2, 10, None] * 2),
            "new": [True, False] * 4,
            "rooms": pd.array([1, None, 3, 4] * 2, dtype="Int64"),
            "built": pd.to_datetime(["1970-01-02", "1970-01-09"] * 4, utc=True),
            "street": ["a", None] * 4,
            "shop": list("ppqqrrss"),
            "price": Y,
        }
    ).set_axis(list("hgfedcba"))
    before = frame.copy()
    dataset = from_arrays(frame, "price", groups="shop", time=pd.Series(range(8, 0, -1)))
    np.testing.assert_array_equal(dataset.matrix[:2], [[1, 1, 1, 1, 1], [2, 0, np.nan, 8, 0]])
    kinds = [feature.kind for feature in dataset.features]
    assert kinds == ["category", "category", "number", "date", "category"]
    assert dataset.left_out == {"id": "a row counter"}
    assert (dataset.groups[2], dataset.time[0]) == (1, 7)
    assert list(dataset.raw) == list(frame)[:6]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("given", "n_columns"),
    [
        (["some text"] * 8, 0),
        ([{"a": 1}] * 8, 0),
        ([[1] * i for i in range(8)], 0),
        (np.zeros((8, 2, 2)), 0),
        (pd.Series(["some text"] * 8), 0),
        (pd.DataFrame({"id": range(8), "x": [1, "ten"] * 4, "z": np.inf, "w": [[1]] * 8}), 4),
    ],
)
def test_nothing_is_judged_for_the_callers_estimators(given, n_columns):
    labels = ["Yes", "yes", "1", "?"] * 2
    dataset = from_arrays(given, labels, prepare=False)
    assert dataset.labels.tolist() == labels
    assert (dataset.matrix.shape, len(dataset.raw)) == ((8, n_columns), 8)


@pytest.mark.parametrize("prepare", [True, False])
@pytest.mark.parametrize(
    ("y", "hint", "task"),
    [
        ([0, 1] * 4, "regression", "regression"),
        ([True, False] * 4, "regression", "regression"),
        ([True, False] * 4, None, "classification"),
        (list(range(8)), "classification", "classification"),
        (pd.Categorical([1, 2, 3, 1] * 2), None, "classification"),
        (list("abab") * 2, "regression", "classification"),
        (Y.tolist(), "classification", "regression"),
    ],
)
def test_a_hint_settles_the_task_where_y_allows(y, hint, task, prepare):
    dataset = from_arrays(X, y, task_hint=hint, prepare=prepare)
    assert (dataset.task, dataset.labels.tolist()) == (task, list(y))


@pytest.mark.parametrize(
    ("given", "y", "keys", "message"),
    [
        (X, Y[:5], {}, "y: it has 5 values, but X has 8"),
        (X, Y, {"groups": [1, 2]}, "groups: it has 2 values"),
        (X, X, {}, r"y: its shape is \(8, 3\)"),
        (X, "price", {}, "only if X is a DataFrame"),
        (pd.DataFrame({"price": Y}), "prize", {}, 'Did you mean "price"'),
        (np.where(X == 4, np.inf, X), Y, {}, "column . is infinite"),
        (np.zeros((8, 2, 2)), Y, {}, "rows by columns"),
        (X, [1, 2, 3, 1] * 2, {}, "Set dataset.task=classification"),
        (X, [0, 1] * 4, {"positive": 2}, 'positive: there is no class "2"'),
    ],
)
def test_message(given, y, keys, message):
    with pytest.raises(InputError, match=message):
        from_arrays(given, y, **keys)
