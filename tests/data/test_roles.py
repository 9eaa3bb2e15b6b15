"""Weights, folds, times and the test file."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit

from runner.data import from_arrays, predictions_from_arrays
from runner.errors import InputError

X, Y = np.arange(8.0).reshape(4, 2), [0.5, 1.5, 2.5, 4]
TRAIN = """zip,sold,price,kind,flat,y
01,13/01/1970,"$1,200.50",Shop,1,no
02,01/02/1970,$900,farm,1,yes
01,14/01/1970,$12,shop,1,no
10,15/01/1970,,Shop,1,yes
"""


def test_weights(load_column):
    dataset = load_column([2, 0, 1.5, 1], weight="V")
    assert (dataset.weights.tolist(), len(dataset.features)) == ([2, 0, 1.5, 1], 1)
    assert dataset.describe()["weight"] == "v"
    assert dataset.subset(np.array([2, 0])).weights.tolist() == [1.5, 2]
    gappy = from_arrays(np.r_[X, X[:1]], [np.nan, *Y], sample_weight=[np.nan, 1, 2, 3, 4])
    assert gappy.weights.tolist() == [1, 2, 3, 4]
    saved, _ = predictions_from_arrays(Y, {"m": Y}, sample_weight=[True, False, True, True])
    assert saved.weights.tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize(
    ("key", "cells", "message"),
    [
        ("weight", [1, -2, 1, 1], 'dataset.weight: Column "v", row 3: "-2" is negative'),
        ("weight", [1, "", 1, 1], 'dataset.weight: "v" has no value in row 3'),
        ("weight", [0, 0, 0, 0], "0 in every row"),
        ("weight", ["a", "b", "a", "b"], "is not a number"),
        ("fold", [1, "", 2, 2], 'dataset.fold: "v" has no value in row 3'),
        ("fold", [-1] * 4, "in every row"),
        ("fold", [0.5, 1, 2, 2], "is a fraction"),
    ],
)
def test_message(load_column, key, cells, message):
    with pytest.raises(InputError, match=message):
        load_column(cells, **{key: "v"})


def test_folds_are_those_of_predefined_split(load_column):
    given = [10, -1, 2, 10, 0, -1]
    dataset = load_column(given, fold="v", missing=["-1"])
    expected = [test.tolist() for _, test in PredefinedSplit(given).split()]
    assert [np.flatnonzero(dataset.fold == fold).tolist() for fold in range(3)] == expected
    assert dataset.subset(np.array([0, 1, 2])).fold.tolist() == [1, -1, 0]
    assert load_column(["Train", "test"] * 2, fold="v").fold.tolist() == [-1, 0] * 2


@pytest.mark.parametrize(
    "clock", ["18:30 6:00 0:00 9:15", "18.30.00 06.00.00 00.00.00 09.15.00", "18.5 6 0 9.25"]
)
def test_a_date_and_a_time_of_day_make_one_time(load, clock):
    days = ["13/03/2004", "13/03/2004", "14/03/2004", "02/03/2004"]
    rows = (
        f"{d},{t},{i * i},{i}.5\n" for i, (d, t) in enumerate(zip(days, clock.split(), strict=True))
    )
    dataset = load("Date,Time,x,y\n" + "".join(rows), time=["Date", "Time"])
    expected = ["2004-03-13T18:30", "2004-03-13T06:00", "2004-03-14T00:00", "2004-03-02T09:15"]
    np.testing.assert_array_equal(dataset.times, np.array(expected, "datetime64[us]"))
    assert (dataset.time.tolist(), len(dataset.features)) == ([2, 1, 3, 0], 1)


def test_two_time_columns_of_a_frame():
    moments = pd.Series(pd.date_range("2024-01-31 20:00:01.5", periods=4, freq="150min"))
    for clock in (moments.dt.time, moments - moments.dt.normalize()):
        frame = pd.DataFrame({"day": moments.dt.date, "at": clock, "x": Y})
        np.testing.assert_array_equal(from_arrays(frame, Y, time=["day", "at"]).times, moments)
    with pytest.raises(InputError, match="Name the date first"):
        from_arrays(frame, Y, time=["at", "day"])


def test_the_test_file_is_read_with_the_training_types(load, write):
    test = (
        "y;extra;kind;price;sold;zip\nYES;a;SHOP;1.234,5;02/03/1970;1.0\n;b;x;1;;2\nno;c;barn;;;7\n"
    )
    keys = {"columns": {"zip": "one-hot"}}
    alone, both = load(TRAIN, **keys), load(TRAIN, test_path=write(test, "test.csv"), **keys)
    pd.testing.assert_frame_equal(both.original[:4], alone.original)
    assert both.left_out == alone.left_out == {"flat": "constant"}
    tested = both.original[4:][["zip", "sold", "price", "kind"]].fillna(-1).to_numpy().tolist()
    assert tested == [["1", 60, 1234.5, "Shop"], ["7", -1, -1, "barn"]]
    assert (both.labels[4:].tolist(), both.rows[4:].tolist()) == (["yes", "no"], [0, 2])
    assert both.is_test.tolist() == [False] * 4 + [True] * 2
    assert both.fingerprint() != alone.fingerprint()


def test_test_rows_decide_nothing(load, write):
    train = "a,b,when,y\n" + "".join(f"1,{i},1970-01-0{i + 1},{'pq'[i < 2]}\n" for i in range(6))
    train = train.replace("1,5,", "1,9,")
    test = "a,b,when,y\n" + "".join(f"{i},{i},1970-03-01 0{i}:00,q\n" for i in range(9))
    alone, both = load(train), load(train, test_path=write(test, "test.csv"))
    assert (both.features, both.left_out) == (alone.features, {"a": "constant"})
    assert both.classes[both.positive] == "q"  # the rare one in training, and only there
    with pytest.raises(InputError, match=r'test_path: Column "b", row 2: "few"'):
        load(train, test_path=write("b,when,y\nfew,,p\nmany,,q\n", "test.csv"))


def test_groups_weights_and_classes_of_a_test_file(load, write):
    train = "g,w,t,x,y\nb,1,1,3,p\na,2,2,1,q\nb,3,3,4,p\nc,4,4,1,q\n"
    test = write("y,x,t,w,g\nq,5,9,5,a\nr,9,2,6,d\n", "test.csv")
    dataset = load(train, test_path=test, group="g", weight="w", time="t")
    assert dataset.groups.tolist() == [1, 0, 1, 2, 0, 3]
    assert dataset.weights.tolist() == [1, 2, 3, 4, 5, 6]
    assert dataset.time.tolist() == [0, 1, 2, 3, 4, 1]
    assert (dataset.labels.tolist(), dataset.positive) == (list("pqpqqr"), None)
    assert 'only test rows have: "r"' in dataset.notes[0]


@pytest.mark.parametrize(
    ("test", "keys", "message"),
    [
        ("sold,zip,y\n,1,no\n", {}, 'test.csv lacks the columns "price", "kind"'),
        ("zip,sold,price,kind\n1,,1,a\n", {}, 'lacks the column "y"'),
        ("zip,sold,price,kind,y\n1,,€5,a,no\n", {}, r'"€5" is not a number in \$'),
        ("zip,sold,price,kind,y\n1,soon,5,a,no\n", {}, '"soon" is not a date'),
        ("zip,sold,price,kind,y\n1,,5,a,0\n", {}, '"0" is not a class of the training rows'),
        ("zip,sold,price,kind,y\n1,,5,a,\n", {}, "no test row has a value"),
        (TRAIN, {"fold": "zip"}, "gives the test rows too"),
        ("", {}, "test.csv is empty"),
    ],
)
def test_a_bad_test_file(load, write, test, keys, message):
    with pytest.raises(InputError, match=rf"^dataset\.(test_path|fold): .*{message}"):
        load(TRAIN, test_path=write(test, "test.csv"), **keys)


def test_test_rows_from_python_take_values_for_one_part_or_both():
    test = (X[:2] + 10, [7, 8])
    dataset = from_arrays(X, Y, test=test, groups=list("abab"), sample_weight=range(1, 7))
    assert (dataset.matrix[4:].tolist(), dataset.y[4:].tolist()) == ([[10, 11], [12, 13]], [7, 8])
    assert (dataset.groups.tolist(), dataset.weights[4:].tolist()) == ([0, 1, 0, 1, 2, 3], [5, 6])
    with pytest.raises(InputError, match="the test rows have no times"):
        from_arrays(X, Y, test=test, time=range(4))
    with pytest.raises(InputError, match="its X has 1 columns, but X has 2"):
        from_arrays(X, Y, test=(X[:, :1], Y))
