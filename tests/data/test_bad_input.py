"""Ambiguous and bad files get a message that names the place and the way out."""

import bz2
import gzip
import lzma
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from runner.data import DatasetConfig, load_dataset
from runner.errors import InputError
from runner.io import compression
from tests.io.test_forms import NAMES, make_rows, workbook, zipped

GOOD = "x,y\n3,1.5\n1,2.5\n4,0.5\n1,3.5\n5,4.5\n"
HEADLESS = GOOD.removeprefix("x,y\n")
TWO_SHEETS = workbook(old=[NAMES, *make_rows(5)], new=[NAMES, *make_rows(5)])

CASES = {
    "empty": ("", {}, "table.csv is empty"),
    "blank": ("\n \n", {}, "table.csv is empty"),
    "binary": (bytes(range(256)) * 4, {}, "is a binary file"),
    "cut archive": (gzip.compress(GOOD.encode())[:-12], {}, "cannot read"),
    "cut workbook": (TWO_SHEETS[:500], {}, "cannot read"),
    "cut parquet": (pd.DataFrame({"y": [1]}).to_parquet()[:-9], {}, "not a Parquet file"),
    "missing file": (GOOD, {"path": "nowhere/x.csv"}, "there is no file nowhere/x.csv"),
    "folder": (GOOD, {"path": "."}, "is a folder"),
    "no path": (GOOD, {"path": None}, "dataset.path: name the table"),
    "no target": (GOOD, {"target": None}, "dataset.target: name the column.*x, y"),
    "misspelt target": (GOOD.replace("y", "price"), {"target": "prize"}, 'Did you mean "price"'),
    "header only": ("x,y\n", {}, "too few rows"),
    "two rows": ("x,y\n1,2.5\n3,4.5\n", {}, "too few rows: 2"),
    "one class": ("x,y\n1,a\n5,A\n3,a\n2,a\n", {}, "only one class"),
    "infinite feature": (GOOD + "-inf,1\n", {}, 'Column "x", row 7: "-inf" is infinite'),
    "infinite target": (GOOD + "1,Infinity\n", {}, 'Column "y", row 7.*infinite'),
    "repeated name": ("x,x,y\n" + HEADLESS.replace(",", ",2,"), {}, '"x" is repeated'),
    "no header": (HEADLESS, {}, "no header, as row 1.*dataset.header=none"),
    "word": ("Title\n\n" + GOOD + "\nten,1\n", {}, '"x", row 10: "ten".*dataset.missing'),
    "late word": (GOOD + HEADLESS * 80 + "ten,1\n", {}, '"x", row 407: "ten"'),
    "word in target": (GOOD + "1,high\n", {}, '"y", row 7: "high"'),
    "word in a sheet": (
        workbook(a=[[], ["x", "y"], [3, 1.5], [1, 2.5], ["ten", 1], [4, 0.5], [9, 0.1]]),
        {},
        '"x", row 5: "ten"',
    ),
    "long row": (GOOD + "1,2,3\n", {}, "row 7: 3 cells where the table has 2"),
    "late long row": (GOOD + HEADLESS * 80 + "\n1,2,3\n", {}, "row 408: 3 cells"),
    "open quote": (GOOD + '"1,2\n' + HEADLESS, {}, "row 7.*quotes"),
    "open quote in the last cell": ('y,x\n1.5,a\n2.5,b\n3,a\n4,b\n5,"a\n6,b\n7,a\n', {}, "quotes"),
    "two sheets": (TWO_SHEETS, {}, "dataset.sheet.*old, new"),
    "unknown sheet": (TWO_SHEETS, {"sheet": "news"}, 'Did you mean "new"'),
    "unknown drop": (GOOD, {"drop": ["z"]}, 'dataset.drop: table.csv has no column "z"'),
    "no features": (GOOD, {"drop": ["x"]}, "no feature columns"),
    "target as feature": (GOOD, {"features": ["y"]}, "is the target"),
    "unknown task": (GOOD, {"task": "regresion"}, 'dataset.task.*Did you mean "regression"'),
    "unknown transform": (GOOD, {"columns": {"x": "sqrt"}}, 'dataset.columns.x: "sqrt"'),
    "two scalings": (GOOD, {"columns": {"x": ["minmax", "standardize"]}}, "do not combine"),
    "log of zero": (GOOD + "0,1\n", {"columns": {"x": "log"}}, 'row 7: "0" has no logarithm'),
    "no group": (GOOD + ",1\n", {"group": "x"}, 'dataset.group: "x" has no value in row 7'),
    "no time": (GOOD + "NA,1\n", {"time": "x"}, 'dataset.time: "x" has no value in row 7'),
    "text as time": ("x,y\na,1\nb,2\nc,1\nd,2\n", {"time": "x"}, "no order in time"),
    "text for regression": ("x,y\n1,a\n5,b\n3,a\n2,b\n", {"task": "regression"}, "not a number"),
}


@pytest.mark.parametrize("case", CASES)
def test_message(load, case):
    content, keys, message = CASES[case]
    with pytest.raises(InputError, match=message):
        load(content, **keys)


@pytest.mark.parametrize(
    ("cells", "message", "keys", "first"),
    [
        (["1,234", "2,500", "900", "7,100"], "dataset.decimal=point", {"decimal": "point"}, 1234),
        (["1,234", "2,500", "900", "7,100"], 'row 2: "1,234"', {"decimal": "comma"}, 1.234),
        (["01/02/1970", "03/04/1970"] * 2, "dataset.date_order=day", {"date_order": "day"}, 31),
        (["01/02/1970", "03/04/1970"] * 2, '"v", row 2', {"date_order": "month"}, 1),
        (["70-01-03", "13-01-14", "bad", "14-01-15"], '"bad"', {"missing": ["bad"]}, 2),
        (["4", "2", "n.d.", "7", "1"], 'row 4: "n.d."', {"missing": ["N.D."]}, 4),
        (["2", "4", "5more", "4"], "one-hot", {"columns": {"v": "one_hot"}}, 0),
    ],
)
def test_the_setting_resolves_the_ambiguity(load_column, cells, message, keys, first):
    with pytest.raises(InputError, match=message):
        load_column(cells)
    assert load_column(cells, **keys).matrix[0, 1] == first
    assert load_column(cells, drop=["v"]).matrix.shape[1] == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2,25", "3.5", "4.5"],
        ["$5", "€6", "$7", "$9"],
        ["5%", "0.06", "7%", "8%"],
        ["5 kg", "600 g", "7 kg", "8 kg"],
        ["13/01/2024", "01/14/2024", "15/01/2024", "16/01/2024"],
        ["2024-01-01", "2024-02-30", "2024-03-01", "2024-04-01"],
    ],
)
def test_mixed_spellings_are_refused(load_column, cells):
    with pytest.raises(InputError, match=f'"v", row 3: "{cells[1]}"'):
        load_column(cells)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_points_may_mark_thousands(load, separator):
    content = "x;y\n1.234;5\n900;7\n2.500;5\n12;7\n".replace(";", separator)
    with pytest.raises(InputError, match=r'row 2: "1\.234".*dataset.decimal'):
        load(content)
    assert load(content, decimal=",").matrix[0, 0] == 1234


def test_header_and_separator_settings(load):
    assert load(HEADLESS, header="none", target="column2").y[0] == 1.5
    assert load("7,2020\n" + HEADLESS, target="2020").n_rows == 5
    assert load("9,2\n" + HEADLESS, header="1", target="2").n_rows == 5
    assert load(GOOD.replace(",", ":"), separator=":").matrix[0, 0] == 3


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
def test_the_limit_covers_what_a_file_unpacks_to(write, pack):
    content = (GOOD + HEADLESS * 1000).encode()
    config = DatasetConfig(path=write(pack(content)), target="y")
    with pytest.raises(InputError, match=r"limits\.file_bytes"):
        load_dataset(config, max_bytes=len(content) - 1)
    assert load_dataset(config, max_bytes=len(content) + 1).n_rows == 5005


def test_a_huge_archive_is_measured_without_being_held(write, monkeypatch):
    monkeypatch.setattr(compression, "KEPT_BYTES", 1 << 10)
    config = DatasetConfig(path=write(gzip.compress(bytes(1 << 20)) * 40), target="y")
    tracemalloc.start()
    with pytest.raises(InputError, match=r"limits\.file_bytes"):
        load_dataset(config, max_bytes=1 << 25)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 22
    config.path = write(gzip.compress((GOOD + HEADLESS * 1000).encode()))
    assert load_dataset(config).n_rows == 5005


def test_the_limit_covers_parquet_and_far_cells(write):
    repeated = pd.DataFrame({"x": "long " * 400, "y": np.zeros(5000)}).to_parquet()
    for content in (repeated, workbook(a=[["x", "y"], *[[]] * 500, {"ZZ": 1}])):
        assert len(content) < 100_000
        with pytest.raises(InputError, match=r"limits\.file_bytes"):
            load_dataset(DatasetConfig(path=write(content), target="y"), max_bytes=1_000_000)
