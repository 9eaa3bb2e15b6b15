"""One table, saved in many ways, is always the same dataset."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

NAMES = ["city", "sold", "area", "rate", "y"]


def make_rows(n, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [
            ["Köln", "NA", "New York", "None"][i % 4],
            date(2024, 1, 13) + timedelta(days=i * 11),
            round(float(rng.uniform(500, 3000)), 2),
            round(float(rng.normal()), 4),
            int(rng.integers(100_000, 900_000)),
        ]
        for i in range(n)
    ]


def text(rows, names=NAMES, separator=",", **dialect):
    out = io.StringIO()
    dialect = {"lineterminator": "\n", **dialect}
    csv.writer(out, delimiter=separator, **dialect).writerows([names, *rows])
    return out.getvalue()


def respelled(rows, **spell):
    return [[spell.get(n, str)(v) for n, v in zip(NAMES, row, strict=True)] for row in rows]


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def zipped(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/table.csv", content)
        archive.writestr("__MACOSX/folder/._table.csv", "\0")
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES)


def totals(rows, label):
    return [label, "", round(sum(row[2] for row in rows), 2), "", sum(row[4] for row in rows)]


def aligned(rows):
    return "\n".join("".join(f"{cell!s:>14}" for cell in row) for row in [NAMES, *rows])


FORMS = {
    "clean": text,
    "semicolons": lambda r: text(r, separator=";"),
    "tabs": lambda r: text(r, separator="\t"),
    "bars": lambda r: text(r, separator="|"),
    "aligned": aligned,
    "single spaces": lambda r: text(r, separator=" "),
    "all quoted": lambda r: text(r, quoting=csv.QUOTE_ALL),
    "space before quotes": lambda r: text(r, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "stray spaces": lambda r: text(r).replace(",", " , "),
    "windows lines": lambda r: text(r, lineterminator="\r\n"),
    "old mac lines": lambda r: text(r, lineterminator="\r"),
    "utf-8 with mark": lambda r: text(r).encode("utf-8-sig"),
    "utf-16": lambda r: text(r, separator="\t").encode("utf-16"),
    "cp1252": lambda r: text(r).encode("cp1252"),
    "gz": lambda r: gzip.compress(text(r).encode()),
    "bz2": lambda r: bz2.compress(text(r).encode()),
    "xz": lambda r: lzma.compress(text(r).encode()),
    "zip": lambda r: zipped(text(r)),
    "parquet": lambda r: frame(r).to_parquet(),
    "excel": lambda r: workbook(data=[NAMES, *r]),
    "excel report": lambda r: workbook(
        about=[["Made by the sales team"]],
        data=[["Sales"], [], *([None, *row] for row in [NAMES, *r, [], totals(r, "Total")])],
    ),
    "decimal commas": lambda r: text(respelled(r, area=german, rate=german, y=german), NAMES, ";"),
    "thousands": lambda r: text(respelled(r, area="{:,}".format, y="{:,}".format)),
    "currency": lambda r: text(respelled(r, area="{} €".format, y="${:,}.00".format)),
    "percent": lambda r: text(respelled(r, rate=lambda v: f"{v * 100:.2f}%")),
    "true minus": lambda r: text(respelled(r, rate=lambda v: str(v).replace("-", "−"))),
    "unit": lambda r: text(respelled(r, area="{} m²".format)),
    "day first": lambda r: text(respelled(r, sold="{:%d.%m.%Y}".format)),
    "month first": lambda r: text(respelled(r, sold="{:%m/%d/%y}".format)),
    "month names": lambda r: text(respelled(r, sold="{:%B %d, %Y}".format)),
    "title": lambda r: "Sales, by city\nExported:,today\n\n" + text(r),
    "padded title": lambda r: "Sales,,,,\n,,,,\n" + text(r),
    "group names": lambda r: "where,,size,,money\n" + text(r),
    "units row": lambda r: text([["", "", "m2", "share", "EUR"], *r]),
    "sep line": lambda r: "sep=;\n" + text(r, separator=";"),
    "empty rows": lambda r: text([*r[:3], [], [""] * 5, *r[3:-1], ["  "], r[-1], [], []]),
    "empty columns": lambda r: text([["", *row, ""] for row in r], ["", *NAMES, ""]),
    "data ends in a separator": lambda r: text([[*row, ""] for row in r]),
    "header ends in a separator": lambda r: text(r, [*NAMES, ""]),
    "some rows end in a separator": lambda r: text([[*v, *[""] * (v[4] % 2)] for v in r]),
    "unnamed index": lambda r: frame(r).to_csv(),
    "index as R writes it": lambda r: frame(r).to_csv(index_label=False),
    "totals": lambda r: text([*r, totals(r, "Total")]),
    "totals with no label": lambda r: text([*r, totals(r, "")]),
    "totals with a longer label": lambda r: text([*r, totals(r, "Total of all sales")]),
    "subtotals": lambda r: text([*r[:5], totals(r[:5], "Subtotal"), *r[5:]]),
    "two files joined": lambda r: text(r[:5]) + text(r[5:]),
    "header as a comment": lambda r: "# " + text(r),
    "footnote": lambda r: text(r) + "\nSource: the land registry\n",
    "target in capitals": lambda r: text(r, [*NAMES[:4], " Y "]),
}


# The longer table is past the first rows, which are read apart from the rest.
@pytest.mark.parametrize("n_rows", [12, 320])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(load, form, n_rows):
    rows = make_rows(n_rows)
    dataset = load(FORMS[form](rows), "my (données), 1.dat")
    expected = [
        [i % 4, (d - date(1970, 1, 1)).days, d.month, d.weekday(), area, rate]
        for i, (_, d, area, rate, _) in enumerate(rows)
    ]
    names = ["city", "sold", "sold (month)", "sold (weekday)", "area", "rate"]
    assert [feature.name for feature in dataset.features] == names
    assert dataset.features[0].levels == ("Köln", "NA", "New York", "None")
    assert dataset.matrix.tolist() == expected
    assert dataset.y.tolist() == [row[4] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_what_is_written_is_read_back(load, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([8, 40, 350]))
    separator, mark = [(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", ".")][seed % 5]
    numbers = rng.normal(size=(n, 3)) * 10.0 ** rng.integers(-9, 9, size=3)
    numbers[2:, :2][rng.random((n - 2, 2)) < 0.15] = np.nan
    pool = ["a, b", 'say "hi"', "x;y", "é|ü", "two\nlines", "NA", "None", "5 star"]
    labels = np.resize(rng.choice(pool, 3, replace=False), n)
    gap = rng.choice(["", "?", "NA"])
    rows = [
        [label, *(gap if np.isnan(v) else repr(v).replace(".", mark) for v in values)]
        for label, values in zip(labels, numbers.tolist(), strict=True)
    ]
    content = rng.choice(["", "A title\n\n"]) + text(
        rows,
        ["kind", "a (m)", "b, c", "y"],
        separator,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    dataset = load(content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert dataset.original["kind"].tolist() == labels.tolist()
    np.testing.assert_array_equal(dataset.matrix[:, 1:], numbers[:, :2])
    np.testing.assert_array_equal(dataset.y, numbers[:, 2])


def test_a_large_file_is_read_exactly(load):
    values = np.random.default_rng(0).normal(size=(120_000, 2))
    dataset = load("x,y\n" + "".join(f"{x!r},{y!r}\n" for x, y in values.tolist()))
    np.testing.assert_array_equal(np.c_[dataset.matrix, dataset.y], values)


def test_short_rows_are_filled_and_noted(load):
    dataset = load("y,x,kind\n1.5,3,a\n2.5,1\n0.5,4,a\n7,2,a\n")
    assert dataset.original["kind"].tolist() == ["a", "(blank)", "a", "a"]
    assert "from row 3" in dataset.notes[0]


def test_a_report_above_aligned_data(load):
    rows = "".join(f"    {i * i + 60}   {i % 3}.5   {1947 + i}\n" for i in range(12))
    dataset = load(f"Study, of 1967\n\nModel:  y = B0 + B1*x1 + B2*x2\n\nData: y  x1  x2\n{rows}")
    assert dataset.matrix[1].tolist() == [1.5, 1948]
    assert dataset.y[:3].tolist() == [60, 61, 64]


@pytest.mark.parametrize(("sheet", "n_rows"), [("2", 7), ("SECOND", 7), ("1", 5), ("3", 6)])
def test_a_sheet_goes_by_name_then_position(load, sheet, n_rows):
    sizes = {"first": 5, "second": 7, "last": 9, "3": 6}
    content = workbook(**{title: [NAMES, *make_rows(n)] for title, n in sizes.items()})
    assert load(content, sheet=sheet).n_rows == n_rows
