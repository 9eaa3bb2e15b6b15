import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import runner
from tests.conftest import ROOT
from tests.reference import own

pytestmark = pytest.mark.usefixtures("undrawn")
CV = "+experiment=cross_validation dataset=boston metrics=[mse]"


def test_runs_are_paired_on_the_same_splits_even_with_other_columns(cli):
    a, b = cli(CV), cli(f"{CV} dataset.drop=[LSTAT]")
    out = cli(f"compare=[{a.folder},{b.folder}]").out
    assert "dataset.drop" in out and "data.hash" in out and "seed" not in out
    differences = own(b.results)["mse"].to_numpy() - own(a.results)["mse"].to_numpy()
    t = differences.mean() / np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    *_, difference, _, _, _, p_value, shared = out.splitlines()[-1].split()
    assert float(difference) == pytest.approx(differences.mean(), rel=1e-3)
    assert (float(p_value), shared) == (pytest.approx(2 * stats.t.sf(abs(t), 4), rel=0.05), "5")


def test_runs_with_other_splits_are_not_paired(cli):
    out = cli(f"compare=[{cli(CV).folder},{cli(f'{CV} seed=1 model=ridge').folder}]").out
    assert "not paired" in out and "linear → ridge" in out and "seed" in out


def test_a_run_of_format_1_is_compared_with_its_extension(cli):
    old = shutil.copytree(ROOT / "tests/fixtures/release/sweep", Path("old/v001"))
    done = cli(f"compare=[{old},{cli(f'extend={old} study.repeats=8').folder}]")
    assert done.status == 0 and "study.repeats" in done.out and "study.unit" not in done.out


def test_the_runs_under_a_folder(cli, write):
    first = cli(f"{CV} model=[linear,tree]")
    cli("-m +experiment=holdout seed=1,2")
    shutil.copytree(ROOT / "tests/fixtures/release/audit", "outputs/old/v001")
    write("outputs/bad/v001/manifest.json", "{")
    write("outputs/bad/v001/config.yaml", "")
    runs = runner.runs("outputs").set_index("folder")
    assert sorted(runs["status"]) == ["complete"] * 3 + ["unreadable"]
    tested = first.results.summary.query("subset == 'test'").set_index("model")["estimate"]
    row = runs.loc[str(first.folder)]
    assert (row["best"], row["estimate"]) == (tested.idxmin(), tested.min())
    out = cli("runs=outputs").out
    assert all(folder in out for folder in runs.index) and "2 jobs" in out
