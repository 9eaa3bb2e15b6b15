"""New rows come out as the same rows did in training."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from runner.data import from_arrays, read_new_rows
from runner.errors import InputError

TABLE = """id;sold;area;rate;pool;code;zip;at;new;y
1;13.01.2024;1.200,5 m²;12%;NA;01;10;06:30;TRUE;1,5
2;02.03.2024;900 m²;7,5%;Good;A7;20;18:00;FALSE;2,5
3;01.02.2024;1.100 m²;1%;NA;02;-9;;TRUE;0,5
4;;0;;poor;01;10;09:15;FALSE;3,5
5;05.06.2024;750 m²;3%;good;02;20;23:00;TRUE;7,5
"""
KEYS = {"columns": {"zip": "one-hot", "code": "one-hot", "rate": "log"}, "missing": {"zip": [-9]}}


@pytest.fixture
def dataset(load):
    return load(TABLE, **KEYS)


def as_pandas_reads(rows):
    header, *lines = TABLE.splitlines()
    return pd.read_csv(io.StringIO("\n".join([header, *(lines[row] for row in rows)])), sep=";")


# Alone, a row hides the order of its date and its decimal mark, and pandas types it differently.
@pytest.mark.parametrize("rows", [[0], [1], [2], [3], [4, 2, 0], range(5)])
def test_a_frame_as_pandas_reads_it(dataset, rows):
    frame = as_pandas_reads(rows).iloc[:, ::-1].assign(extra=1)
    reader = pickle.loads(pickle.dumps(clone(dataset.reader())))
    np.testing.assert_array_equal(reader.transform(frame), dataset.matrix[list(rows)])
    expected = dataset.original.iloc[list(rows)].reset_index(drop=True)
    pd.testing.assert_frame_equal(dataset.reader("original").transform(frame), expected)
    assert list(reader.get_feature_names_out()) == list(expected)


def test_an_array_goes_by_position(dataset):
    frame = as_pandas_reads(range(5))
    for columns in (frame, frame.drop(columns="y"), frame.drop(columns=["id", "y"])):
        np.testing.assert_array_equal(
            dataset.reader().transform(columns.to_numpy()), dataset.matrix
        )
    with pytest.raises(InputError, match="training table had 9 columns"):
        dataset.reader().transform(np.zeros((2, 3)))


def test_unseen_levels_and_lacking_columns(dataset):
    frame = as_pandas_reads([0, 1]).assign(pool=["Superb", " GOOD"])
    assert dataset.reader("original").transform(frame)["pool"].tolist() == ["Superb", "Good"]
    position = list(dataset.original).index("pool")
    assert dataset.reader().transform(frame)[:, position].tolist() == [-1, 0]
    with pytest.raises(InputError, match='lacks the column "area"'):
        dataset.reader().transform(frame.drop(columns="area"))
    with pytest.raises(InputError, match='"5 ft" is not a number in m2'):
        dataset.reader().transform(frame.assign(area="5 ft"))


@pytest.mark.parametrize("with_target", [True, False])
def test_a_file_of_new_rows(dataset, write, with_target):
    frame = pd.read_csv(io.StringIO(TABLE), sep=";", dtype=str, keep_default_na=False)
    frame = frame.iloc[[2, 1], ::-1].assign(id=["007", "008"])
    path = write((frame if with_target else frame.drop(columns="y")).to_csv(index=False), "new.csv")
    new = read_new_rows(dataset, path)
    np.testing.assert_array_equal(dataset.reader().transform(new.table), dataset.matrix[[2, 1]])
    assert new.identifiers.to_dict("list") == {"id": ["007", "008"]}
    with pytest.raises(InputError, match=r'^predict: new\.csv lacks the column "at"'):
        read_new_rows(dataset, write(frame.drop(columns="at").to_csv(), "new.csv"))


def test_new_rows_without_a_header_or_a_target(load, write):
    dataset = load("1.5,3,7\n2.5,1,8\n0.5,4,6\n3.5,1,2\n", header="none", target="column1")
    new = read_new_rows(dataset, write("5,9\n2,6\n", "new.csv"))
    assert dataset.reader().transform(new.table).tolist() == [[5, 9], [2, 6]]


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("output", ["matrix", "original"])
def test_a_pipeline_takes_all_of_the_columns(convert, output):
    values = np.random.default_rng(0).normal(size=(9, 3))
    X, y = convert(values), values @ [1, 2, 3]
    assert from_arrays(X, y).reader("original") is None
    pipeline = make_pipeline(from_arrays(X, y, features=[2, 0]).reader(output), Ridge(tol=1e-12))
    expected = Ridge().fit(values[:, [2, 0]], y)
    np.testing.assert_allclose(pipeline.fit(X, y)[-1].coef_, expected.coef_)
