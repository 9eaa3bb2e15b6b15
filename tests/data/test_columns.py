"""How columns are typed, chosen and left out."""

import numpy as np
import pandas as pd
import pytest

from runner.data import from_arrays
from runner.errors import InputError

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "?", "NA", "", "#DIV/0!", "2"], [1, NAN, NAN, NAN, NAN, 2]),
        (["(1,200.50)", "-$3", "$-4", "5-"], [-1200.5, -3, -4, -5]),
        (["1 234,5", "1\xa0000", "0,25", "1.000.000"], [1234.5, 1000, 0.25, 1e6]),
        (["1'234.5", "12,34,567", "1e3", "+.5"], [1234.5, 1234567, 1000, 0.5]),
        (["1.1%", "7 %", "-0.7%", "100%"], [0.011, 0.07, -0.007, 1]),
        (["36 months", "60 months"] * 2, [36, 60] * 2),
        (["2.5kg", "3kg"] * 2, [2.5, 3] * 2),
        (["0", "120 hp", "hp", "0", "0", "69 hp"], [0, 120, NAN, 0, 0, 69]),
        (["8GB", "16GB", "256GB", "8GB"], [8, 16, 256, 8]),
        (["06:30", "6:00 PM", "12:15 am", "23:00:00"], [6.5, 18, 0.25, 23]),
    ],
)
def test_numbers(load_column, cells, values):
    np.testing.assert_array_equal(load_column(cells).matrix[:, 1], values)


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["3G", "4G", "5G"],
        ["0", "1st", "2nd"],
        ["256GB", "512GB", "1TB"],
        ["1Story", "2Story", "1.5Fin"],
        ["1 year", "2 years", "10+ years"],
        ["18-25", "26-35", "65+"],
        ["1.2.10", "1.3.11", "2.0.12"],
        ["NA", "None", "EU"],
        ["May", "June", "July"],
    ],
)
def test_categories(load_column, cells):
    assert load_column(cells * 3).features[1].levels == tuple(sorted(cells))


def test_spellings_of_a_level_merge_and_blank_is_a_level(load_column):
    dataset = load_column(["yes.", "Yes", " YES", "Yes", "", "no", "-200"], missing=["-200"])
    assert dataset.original["v"].tolist() == ["Yes"] * 4 + ["(blank)", "no", "(blank)"]
    assert "count as one" in dataset.notes[0]


def test_missing_markers_match_by_value(load_column):
    matrix = load_column(["-200.0", "3.5", "-200", "1", "inf"], missing=["-200", "inf"]).matrix
    np.testing.assert_array_equal(matrix[:, 1], [NAN, 3.5, NAN, 1, NAN])


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        ("1970-02-14", 44),
        ("1970/2/14 06:00", 44.25),
        ("1970-02-14T07:00:00+01:00", 44.25),
        ("2/14/1970 6:00:00 PM", 44.75),
        ("14-Feb-70", 44),
        ("Saturday, February 14th, 1970", 44),
        ("14FEB1970", 44),
        ("Feb 1970", 31),
        ("1970-02", 31),
        ("1970 Q2", 90),
    ],
)
def test_dates(load_column, cell, days):
    dataset = load_column([cell, "", cell, "1980-01-01"])
    assert dataset.features[1].kind == "date"
    np.testing.assert_array_equal(dataset.matrix[:, 1], [days, NAN, days, 3652])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("instant", range(1, 41), "a row counter"),
        ("Unnamed: 0", range(90, 50, -1), "a row counter"),
        ("PassengerId", range(892, 932), "an identifier"),
        ("customer_id", [*range(39), "A7"], "an identifier"),
        ("owner", [f"person {i}" for i in range(40)], "an identifier"),
        ("story", [f"it was day {i} of the trip" for i in range(40)], "free text"),
        ("Comments", ["Nest was never seen.", "", "", ""] * 10, "free text"),
        ("site", ["a", "A "] * 20, "constant"),
        ("depth", [""] * 40, "empty"),
        ("x6", range(1947, 1987), None),
        ("age", range(1, 41), None),
        ("cost", [i * i + 1000 for i in range(40)], None),
        ("glycemic index", range(90, 50, -1), None),
        ("acid", range(90, 50, -1), None),
        ("atomic number", range(90, 50, -1), None),
        ("store_id", [1, 2, 3, 4] * 10, None),
    ],
)
def test_what_is_left_out(load_column, name, cells, reason):
    assert load_column(cells, name).left_out.get(name) == reason


def test_named_features_are_kept_in_their_order(load_column):
    dataset = load_column(range(1, 9), "Id", features=["id", "other"])
    assert [feature.name for feature in dataset.features] == ["Id", "other"]


def test_identifiers_that_repeat_are_kept_as_codes(load_column):
    codes = load_column([*range(100, 120)] * 2 + ["", ""], "patient id").identifiers
    assert codes["patient id"].tolist() == [*range(20), *range(20), 20, 21]


def test_groups_and_times(load_column):
    long_ids = [2**60 + 1, 2**60, 2**60 + 1, 2**60 + 2]
    assert load_column(long_ids, group="V").groups.tolist() == [1, 0, 1, 2]
    assert load_column([10, 9, 10, 100], group="v").groups.tolist() == [1, 0, 1, 2]
    dates = ["13/01/2024", "02/02/2023", "13/01/2024", "01/02/2024"]
    dataset = load_column(dates, time="v")
    assert (dataset.time.tolist(), len(dataset.features)) == ([1, 0, 1, 2], 1)
    assert load_column(dates, time="v", features=["v"]).features[0].kind == "date"


def test_transforms(load_column):
    columns = {"V": ["log", "standardize"], "other": "onehot", "y": "log"}
    dataset = load_column([1, 10, 100, 1000], columns=columns)
    assert dataset.features[0].levels == ("0", "1", "2", "4")
    assert dataset.features[1].scaling == "standardise"
    np.testing.assert_allclose(dataset.matrix[:, 1], np.log(10) * np.arange(4))
    np.testing.assert_allclose(np.exp(dataset.y), [100, 103, 106, 109])


def test_a_last_row_that_only_resembles_totals_is_kept(load):
    assert load("brand,y\nTotal,1.5\nShell,2\nShell,4\nTotal,3\n").n_rows == 4
    assert load("y,x\na,1\nb,5\na,3\nb,2\nb,\n").n_rows == 5


@pytest.mark.parametrize(
    ("cells", "keys", "classes", "positive"),
    [
        (["Yes", "yes", " YES", "Yes", "no"], {}, ["Yes", "no"], 0),
        (["Sick", "healthy"] * 2, {}, ["Sick", "healthy"], 0),
        (["Sick", "healthy"] * 2, {"positive": "HEALTHY"}, ["Sick", "healthy"], 1),
        (["TRUE", "false"] * 2, {}, [False, True], 1),
        (["TRUE", "false"] * 2, {"positive": "0"}, [False, True], 0),
        (["1.0", "2", "1", "2"], {"positive": "1"}, [1, 2], 0),
        (["0.5", "1.5"] * 2, {}, ["0.5", "1.5"], 1),
        (["NA", "EU", "None", "?", "EU"], {}, ["EU", "NA", "None"], None),
        ([10, 9, 2] * 3, {"task_hint": "classification"}, [2, 9, 10], None),
        ([10, 9, 2] * 3, {"task": "regression", "task_hint": "classification"}, [], None),
        ([0, 1] * 3, {"task_hint": "regression"}, [0, 1], 1),
        ([0.5, 1, 2] * 3, {"task_hint": "classification"}, [], None),
        ([*range(30)] * 3, {}, [], None),
    ],
)
def test_task_and_classes(load_column, cells, keys, classes, positive):
    dataset = load_column(cells, target="v", **keys)
    assert repr(dataset.classes.tolist()) == repr(classes)
    assert dataset.task == ("classification" if classes else "regression")
    assert dataset.positive == positive


def test_a_few_whole_numbers_need_the_task(load_column):
    with pytest.raises(InputError, match=r"3 different whole numbers.*dataset.task=regression"):
        load_column([5, 6, 7] * 3, target="v")


def test_rows_with_no_target_are_left_out(load):
    dataset = load("id,x,y\n1,3,1.5\n2,junk,\n3,4,NA\n4,1,2.5\n5,5,0.5\n6,9,7\n")
    assert (dataset.rows.tolist(), dataset.dropped_rows) == ([0, 3, 4, 5], {"no target": 2})
    assert dataset.matrix.tolist() == [[3], [1], [5], [9]]


def test_text_scattered_over_thousands_of_values_is_an_identifier():
    rows = np.arange(15_000)
    table = pd.DataFrame({"x": np.sin(rows), "who": [f"w{row % 5000}" for row in rows]})
    data = from_arrays(table, np.cos(rows))
    assert data.left_out == {"who": "an identifier"}
    assert list(data.identifiers) == ["who"]


@pytest.mark.parametrize(
    ("labels", "counts", "positive"),
    [
        ([1, 2], [8, 2], 1),
        ([-1, 1], [2, 8], 1),
        (["fraud", "not fraud"], [8, 2], "fraud"),
        (["Churn", "No_Churn"], [5, 5], "Churn"),
        (["paid", "unpaid"], [5, 5], "paid"),
        (["did not survive", "alive"], [5, 5], "alive"),
        (["bad", "good"], [3, 7], "bad"),
        (["bad", "good"], [4, 6], "good"),
        (["F", "M"], [3, 7], "F"),
        ([2, 4], [3, 7], 2),
        ([2, 10], [5, 5], 10),
    ],
)
def test_the_positive_class(load_column, labels, counts, positive):
    dataset = load_column(np.repeat(labels, counts), target="v")
    assert dataset.classes[dataset.positive] == positive


def test_markers_by_column_are_counted(load):
    content = "a,b,k,y\n" + "0,0,x,1.5\n0.0,2,z,0\n3,0,none,2.5\n4,5,x,3.5\n" * 100
    dataset = load(content, missing={"A": [0], "k": "NONE"})
    assert np.isnan(dataset.matrix).sum(axis=0).tolist() == [200, 0, 0]
    assert dataset.describe()["notes"] == [
        'Cells that dataset.missing blanked: 200 in "a", 100 in "k".'
    ]
    assert load(content, missing=["0"]).blanked == {"y": 100, "a": 100, "b": 200, "k": 0}


def test_other_targets_are_no_features(load):
    content = "x,z,y\n3,1,1.5\n1,5,2.5\n4,2,0.5\n1,7,3.5\n"
    assert load(content, other_targets=["y", "Z", "absent"]).left_out == {"z": "another target"}
    assert len(load(content, other_targets=["z"], features=["x", "z"]).features) == 2


def test_names_tell_rows_apart_and_counters_do_not(load_column):
    names = [f"guest {i}" for i in [*range(29), 0]]
    for keys in ({}, {"drop": ["name"]}):
        assert load_column(names, "name", **keys).row_names.tolist() == [*range(29), 0]
    assert load_column(range(30), "n").row_names is None
    assert load_column(range(892, 922), "PassengerId").row_names is None
