"""Encodings, merged cells, and the formats that libraries read."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from runner.data import DatasetConfig, load_dataset
from runner.errors import InputError

FRAME = pd.DataFrame(
    {
        "x": [0.1, np.nan, 1 / 3, 7.0, 2.5, -1.0],
        "kind": ["a b", "é", "é", "a b", "c", "c"],
        "y": [1.5, 2.5, 0.5, 3.5, 4.5, 9.0],
    }
)
ARFF = """% A comment
@RELATION sales
@attribute x numeric
@attribute kind {'a b',é,c}
@attribute y REAL
@data
""" + "".join(f"{x!r},'{kind}',{y}\n".replace("nan", "?") for x, kind, y in FRAME.to_numpy())


def stata(version):
    out = io.BytesIO()
    FRAME.astype({"kind": "category"}).to_stata(out, write_index=False, version=version)
    return out.getvalue()


def assert_is_frame(dataset, n_copies=1):
    expected = pd.concat([FRAME] * n_copies, ignore_index=True)
    np.testing.assert_allclose(dataset.original["x"], expected["x"], rtol=1e-14)
    assert dataset.original["kind"].tolist() == expected["kind"].tolist()
    assert dataset.y.tolist() == expected["y"].tolist()


@pytest.mark.parametrize(
    "content",
    [
        ARFF,
        FRAME.to_json(orient="records", lines=True, double_precision=15),
        FRAME.to_json(orient="records", indent=2, double_precision=15),
        FRAME.to_json(orient="records", lines=True, double_precision=15).replace("\n", "\r"),
        stata(114),
        stata(118),
        FRAME.to_csv(index=False).encode("utf-16-le"),
    ],
    ids=["arff", "json lines", "json", "mac lines", "old stata", "stata", "utf-16 without a mark"],
)
def test_formats(load, content):
    assert_is_frame(load(content))


def test_arff_with_strings_dates_and_sparse_rows(load):
    head = "@relation r\n@attribute 'sold on' date yyyy-MM-dd\n@attribute s string\n"
    head += "@attribute n numeric\n@attribute y {0,1,2}\n@data\n"
    rows = "{0 1970-01-02, 1 a, 3 1}\n{0 1970-01-09, 1 b, 2 5}\n{0 1970-01-16, 1 b, 3 2}\n"
    dataset = load(head + rows * 2)
    assert dataset.matrix[:3].tolist() == [[1, 0, 0], [8, 1, 5], [15, 1, 0]]
    assert (dataset.task, dataset.labels[:3].tolist()) == ("classification", [1, 0, 2])


@pytest.mark.parametrize("target", [None, "y"])
def test_libsvm(load, write, target):
    X, y = np.random.default_rng(0).integers(3, size=(12, 4)) / 2, np.arange(12) % 2 * 2 - 1
    X[0], X[8:, 3] = 0, 0

    def dumped(rows):
        dump_svmlight_file(X[rows], y[rows], out := io.BytesIO(), zero_based=False, comment="hi")
        return out.getvalue()

    dataset = load(dumped(slice(8)), target=target, test_path=write(dumped(slice(8, 12)), "test"))
    assert (dataset.matrix.tolist(), dataset.labels.tolist()) == (X.tolist(), y.tolist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,d,2\n", "cannot be read as ARFF"),
        ('{"x": 1, "y": 2}\n{"x": 1,\n', "line 2, is not JSON"),
        ('// exported\n{"x": 1, "y": 2}\n', "line 1, is not JSON"),
        ("1 1:2 3:4\n0 2:x\n", "cannot be read as libsvm"),
        (stata(118)[:200], "cannot be read as Stata"),
    ],
    ids=["arff", "json", "json with a comment", "libsvm", "stata"],
)
def test_a_damaged_file_names_its_format(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "цена"), ("gbk", "价格")])
def test_other_encodings_need_the_key(load, encoding, name):
    content = FRAME[["x", "y"]].set_axis(["x", name], axis=1).to_csv().encode(encoding)
    with pytest.raises(InputError, match=r"dataset\.encoding"):
        load(content, target=name)
    assert load(content, target=name, encoding=encoding).y.tolist() == FRAME["y"].tolist()
    with pytest.raises(InputError, match=r"dataset\.encoding.*not utf-8"):
        load(content, target=name, encoding="utf-8")
    with pytest.raises(InputError, match='"klingon" is not an encoding'):
        load(content, target=name, encoding="klingon")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(load, encoding):
    content = "kind,y\n" + "plain words,1.5\nother words,2.5\n" * 10_000 + "Köln,3\n"
    assert "Köln" in load(content.encode(encoding)).features[0].levels


def test_list_columns_are_left_out(load):
    content = FRAME.assign(
        tags=[[1, 2], [], None, [3], [3], [4]], place=[{"a": 1}] * 6
    ).to_parquet()
    assert load(content).left_out == dict.fromkeys(["tags", "place"], "lists or records")
    assert_is_frame(load(content, drop=["tags"]))
    with pytest.raises(InputError, match='"tags" holds lists'):
        load(content, features=["tags"])


def test_a_folder_of_parquet_parts(tmp_path):
    for part in (10, 2):
        (folder := tmp_path / f"year={part}").mkdir()
        FRAME.to_parquet(folder / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    dataset = load_dataset(DatasetConfig(path=str(tmp_path), target="y"))
    assert_is_frame(dataset, n_copies=2)
    assert dataset.original["year"].tolist() == [2] * 6 + [10] * 6


MERGED = [[1, 1, 1], [1, 2, 2], [1, 4, 7], [6, 6, 3], [8, 5, 5]]


def test_merged_cells_of_a_workbook(load):
    sheet = (book := openpyxl.Workbook()).active
    rows = [["Sales"], ["a", "size", None], [None, "b", "y"], *MERGED, ["Source: a survey"]]
    for row in rows:
        sheet.append(row)
    for area in ("A1:C1", "A2:A3", "B2:C2", "A4:A6", "A7:B7", "A9:C9"):
        sheet.merge_cells(area)
    book.save(out := io.BytesIO())
    dataset = load(out.getvalue())
    assert [feature.name for feature in dataset.features] == ["a", "b"]
    assert np.c_[dataset.matrix, dataset.y].tolist() == MERGED
    assert dataset.dropped_rows == {}


def test_merged_cells_of_an_opendocument_sheet(load):
    def cell(value, span=""):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        body = f"<text:p>{value}</text:p></table:table-cell>"
        return f'<table:table-cell {span} office:value-type="{kind}">{body}'

    grid = [[cell(value) for value in row] for row in [["a", "b", "y"], *MERGED]]
    grid[1][0] = cell(1, 'table:number-rows-spanned="3"')
    grid[2][0] = grid[3][0] = cell(None)
    rows = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in grid)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="s">{rows}</table:table>'
            "</office:document-content>",
        )
    dataset = load(out.getvalue())
    assert np.c_[dataset.matrix, dataset.y].tolist() == MERGED
