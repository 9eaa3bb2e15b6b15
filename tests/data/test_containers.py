"""What a Python caller passes reaches their estimator as it is."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVR

import runner
from runner.data import from_arrays, take_rows
from runner.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 2))
Y = X @ [1, 2] + RNG.normal(size=40)
COLUMNS = {
    "big": [2**60 + 7 * i * i for i in range(6)],
    "x": [0.5, 1, 4, 2, 8, 3],
    "k": list("abAbab"),
}


def fold_scores(model, X, y, metric, label="own"):
    results = runner.cross_validation(
        model, X, y, folds=4, shuffle=False, metrics=[metric], n_jobs=1
    )
    rows = results.scores.query("model == @label and subset == 'test'")
    return rows["value" if "value" in rows else metric].to_numpy()


def frame_of(library):
    if library == "polars":
        return pytest.importorskip("polars").DataFrame
    return {"pandas": pd.DataFrame, "arrow": pa.table}[library]


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_a_frame_keeps_its_library_and_its_values(library):
    make = frame_of(library)
    given = make(COLUMNS | {"y": [1.5, None, 2.5, 0.5, 4, 7]})
    test = make({"y": [3.0], "k": ["new"], "x": [9.0], "big": [2**60 + 1]})
    dataset = from_arrays(given, "y", test=(test, "y"), keep_raw=True)
    rows = take_rows(dataset.raw, np.array([5, 1]))
    assert type(rows) is type(given)
    expected = {"big": [2**60 + 1, 2**60 + 28], "x": [9, 4], "k": ["new", "A"]}
    assert pa.table(rows).select(list(COLUMNS)).to_pydict() == expected
    assert dataset.features[2].levels == ("a", "b", "new")  # for the named models
    np.testing.assert_array_equal(dataset.reader().transform(test), dataset.matrix[5:])


def test_test_rows_keep_a_categorical_dtype():
    given = pd.DataFrame({"k": pd.Categorical(list("baba"), ["b", "a"])})
    test = pd.DataFrame({"k": pd.Categorical(["c"])})
    raw = from_arrays(given, Y[:4], test=(test, [1]), prepare=False).raw
    assert (list(raw["k"].cat.categories), raw["k"].cat.codes.tolist()) == (
        list("bac"),
        [0, 1, 0, 1, 2],
    )


def test_a_named_model_does_not_change_the_labels():
    y = np.where(X[:, 0] > 0, np.where(X[:, 1] > 0, "a", "A"), "b")
    found = fold_scores({"own": LogisticRegression(), "named": "linear"}, X, y, "accuracy")
    np.testing.assert_allclose(found, cross_val_score(LogisticRegression(), X, y, cv=4))


def test_large_integers_are_different_classes():
    y = np.array([2**60, 2**60 + 1] * 3)
    assert from_arrays(X[:6], y, prepare=False).labels.tolist() == y.tolist()


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame])
def test_a_kernel_loses_its_columns_with_its_rows(convert):
    kernel, y = X @ X.T, np.r_[Y[:3], np.nan, Y[4:]]
    dataset = from_arrays(convert(kernel), y, prepare=False, pairwise=True)
    known = np.delete(X, 3, axis=0)
    for each, rows in ((dataset, known), (dataset.subset(np.array([5, 2])), known[[5, 2]])):
        np.testing.assert_allclose(sparse.csr_array(each.raw).toarray(), rows @ rows.T)
    new = dataset.reader("original").transform(convert(kernel[:2]))
    np.testing.assert_allclose(sparse.csr_array(new).toarray(), X[:2] @ known.T)


def test_a_kernel_is_scored_as_scikit_learn_scores_it():
    model, known = SVR(kernel="precomputed"), X[1:]
    found = fold_scores({"own": model}, X @ X.T, np.r_[np.nan, Y[1:]], "r2")
    np.testing.assert_allclose(found, cross_val_score(model, known @ known.T, Y[1:], cv=KFold(4)))
    with pytest.raises(InputError, match="must be square"):
        fold_scores({"own": model}, X, Y, "r2")


def test_a_kernel_with_test_rows():
    model, kernel, test = SVR(kernel="precomputed"), X[:30] @ X[:30].T, (X[30:] @ X[:30].T, Y[30:])
    results = runner.holdout(model, kernel, Y[:30], test=test, n_jobs=1)
    expected = model.fit(kernel, Y[:30]).predict(test[0])
    found = results.predictions.query("model == 'SVR' and subset == 'test'").sort_values("row")
    np.testing.assert_allclose(found["predicted"], expected)
    with pytest.raises(InputError, match="no columns for the test rows"):
        results.refit()


def test_features_and_drop_reach_the_callers_estimator():
    frame = pd.DataFrame({"id": range(40), "a": X[:, 0], "b": X[:, 1]})
    assert list(from_arrays(frame, Y, drop="id", prepare=False).raw) == ["a", "b"]
    kept = from_arrays(frame, Y, features=["b", "id"])
    np.testing.assert_array_equal(kept.matrix, frame[["b", "id"]])
    with pytest.raises(InputError, match="your own estimator gets X as it is"):
        runner.holdout(Ridge(), frame, Y, missing=[0])


def test_a_column_of_time_steps_is_a_feature():
    assert from_arrays(pd.DataFrame({"t": range(40), "x": X[:, 0]}), Y).left_out == {}


def test_whatever_can_change_a_score_changes_the_fingerprint():
    y, words = Y[:6], list("abcdef")
    own = [
        pd.Series(words),
        pd.Series(words[::-1]),
        words,
        [{"a": word} for word in words],
        np.zeros((6, 2, 2)),
        np.ones((6, 2, 2)),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).assign(big=lambda frame: frame["big"] + 1),
        X[:6].astype(np.float32),
        X[:6].astype(np.float32).astype(float),
    ]
    keys = [{}, {"max_levels": 5}, {"columns": {0: "min-max"}}, {"fold": [0, 1] * 3}]
    keys += [{"sample_weight": range(6)}, {"time": range(6)}, {"time": range(0, 12, 2)}]
    datasets = [from_arrays(each, y, prepare=False) for each in own]
    datasets += [from_arrays(X[:6], y, **each) for each in keys]
    assert len({dataset.fingerprint() for dataset in datasets}) == len(datasets)
    again = from_arrays(pd.DataFrame(COLUMNS).copy(), y, prepare=False)
    assert again.fingerprint() == datasets[6].fingerprint()
