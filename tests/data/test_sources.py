from unittest.mock import Mock
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.utils import Bunch

from runner.data import DatasetConfig, load_dataset
from runner.errors import InputError


@pytest.mark.parametrize("source", ["diabetes", "breast_cancer", "iris", "wine", "digits"])
def test_scikit_learn_tables_are_unchanged(source):
    X, y = getattr(datasets, f"load_{source}")(return_X_y=True)
    dataset = load_dataset(DatasetConfig(source=source), task_hint="classification")
    np.testing.assert_array_equal(dataset.matrix, X)
    np.testing.assert_array_equal(dataset.labels, y, strict=True)


def test_bundled_files():
    boston = load_dataset(DatasetConfig(source="boston"))
    assert (boston.matrix.shape, boston.matrix[0, 0], boston.y[0]) == ((506, 13), 0.00632, 24)
    assert load_dataset(DatasetConfig(source="auto_mpg", drop=["name"])).matrix.shape == (392, 7)


def test_a_path_may_start_at_home(write, tmp_path, monkeypatch):
    write("x,y\n3,1.5\n1,2.5\n4,0.5\n1,3.5\n")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert load_dataset(DatasetConfig(path="~/table.csv", target="y")).n_rows == 4


@pytest.mark.parametrize(("name", "asked"), [("31", {"data_id": 31}), ("loans", {"name": "loans"})])
def test_openml(monkeypatch, name, asked):
    frame = pd.DataFrame({"x": [3, 1, 4, 1, 5, 9], "class": pd.Categorical(list("123123"))})
    fetch = Mock(return_value=Bunch(frame=frame, target_names=["class"]))
    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    dataset = load_dataset(DatasetConfig(source="openml", name=name))
    fetch.assert_called_once_with(**asked, as_frame=True)
    assert (dataset.task, dataset.labels.tolist()) == ("classification", [1, 2, 3, 1, 2, 3])


def test_openml_out_of_reach(monkeypatch):
    monkeypatch.setattr(datasets, "fetch_openml", Mock(side_effect=URLError("no route")))
    with pytest.raises(InputError, match='cannot fetch "loans"'):
        load_dataset(DatasetConfig(source="openml", name="loans"))


def test_openml_with_several_targets(monkeypatch):
    frame = pd.DataFrame({"x": [3, 1, 4, 1], "a": [0.5, 1, 2, 4], "b": [1.5, 3, 5, 9]})
    found = Bunch(frame=frame, target_names=["a", "b"])
    monkeypatch.setattr(datasets, "fetch_openml", Mock(return_value=found))
    dataset = load_dataset(DatasetConfig(source="openml", name="pair", target="b"))
    assert dataset.left_out == {"a": "another target"}
    with pytest.raises(InputError, match="Choose from a, b"):
        load_dataset(DatasetConfig(source="openml", name="pair"))
