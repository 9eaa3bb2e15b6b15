import os
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor

import runner
from runner.cli import main

ROOT = Path(__file__).parents[1]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def folder(self):
        return Path(self.out.rpartition("Saved to ")[2].partition(";")[0])

    @property
    def results(self):
        assert "Saved to" in self.out, self.err
        return runner.load(self.folder)


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(tmp_path)]))
    return tmp_path


@pytest.fixture
def cli(workdir, capsys, monkeypatch):
    """Runs a command line in this process, in an empty directory."""
    monkeypatch.syspath_prepend(workdir)

    def run(line):
        status = main(shlex.split(line))
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(workdir):
    def write_file(name, text):
        if name.endswith(".py"):  # workers that earlier tests left could not import it
            get_reusable_executor().shutdown()
        (workdir / name).parent.mkdir(parents=True, exist_ok=True)
        (workdir / name).write_text(text, encoding="utf-8")

    return write_file


@pytest.fixture
def houses(workdir):
    """houses.csv: numbers with gaps, a category, a group, a date and two targets."""
    random, n = np.random.default_rng(0), 240
    area, zone = random.lognormal(4.5, 0.3, n).round(1), random.choice(["east", "north", "west"], n)
    price = 2 * area + 30 * (zone == "west") + random.normal(0, 20, n)
    table = pd.DataFrame(
        {
            "id": np.arange(1, n + 1),
            "area": area,
            "age": np.where(random.random(n) < 0.05, np.nan, random.integers(0, 80, n)),
            "zone": zone,
            "street": [f"street {code}" for code in random.integers(0, 30, n)],
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 90, n), "D"),
            "price": price.round(2),
        }
    )
    table.to_csv("houses.csv", index=False)
    return table
