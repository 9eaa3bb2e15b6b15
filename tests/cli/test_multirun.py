import shutil
import subprocess
import sys

import pandas as pd
import pytest

import runner

SMALL = "study.repeats=2 study.sizes=[0.6,0.8] metrics=[mse]"


def test_a_multirun_has_one_folder_and_a_summary_of_all_jobs(cli):
    done = cli(f"-m +experiment=split_sweep dataset=boston,auto_mpg model=linear,ridge {SMALL}")
    assert (done.status, done.folder.as_posix()) == (0, "outputs/split_sweep/v001")
    jobs = done.results.summary.query("model != 'baseline'")[["job", "dataset", "model"]]
    assert jobs.drop_duplicates().values.tolist() == [
        [0, "boston", "linear"],
        [1, "boston", "ridge"],
        [2, "auto_mpg", "linear"],
        [3, "auto_mpg", "ridge"],
    ]
    assert len(pd.read_csv(done.folder / "summary.csv")) == len(done.results.summary)
    assert [axes.get_title() for axes in done.results.plot().axes] == ["boston", "auto_mpg"]
    alone = cli(f"dataset=auto_mpg model=ridge {SMALL}").results
    pd.testing.assert_frame_equal(runner.load(done.folder / "3").scores, alone.scores)


def test_jobs_of_different_experiments(cli):
    done = cli("-m +experiment=holdout,learning_curve,cross_validation metrics=[mae]")
    assert done.folder.parent.name == "holdout+learning_curve+cross_validation"
    assert {"train_size", "folds"} < set(done.results.summary)


def test_jobs_that_differ_in_a_parameter_are_told_apart(cli):
    results = cli(f"-m model=ridge models.ridge.params.alpha=1,1000 {SMALL}").results
    legend = [text.get_text() for text in results.plot().legends[0].get_texts()]
    assert legend[:2] == ["ridge alpha=1", "ridge alpha=1000"]


def test_a_failed_job_hides_no_other_and_can_be_resumed(cli, houses):
    done = cli(f"-m dataset=file dataset.path=late.csv,houses.csv dataset.target=price {SMALL}")
    assert done.status == 1 and "late.csv" in done.err
    assert [job["status"] for job in done.results.manifest["jobs"]] == ["failed", "complete"]
    assert "late.csv" in (done.folder / "report.html").read_text(encoding="utf-8")
    written = (done.folder / "1" / "scores.csv").stat().st_mtime_ns
    shutil.copy("houses.csv", "late.csv")
    resumed = cli(f"resume={done.folder}")
    assert (resumed.status, set(resumed.results.summary["job"])) == (0, {0, 1})
    assert (done.folder / "1" / "scores.csv").stat().st_mtime_ns == written


@pytest.mark.parametrize("launcher", ["joblib hydra.launcher.n_jobs=2", "submitit_local"])
def test_launchers_give_the_same_scores_without_nesting_workers(launcher, cli, write, monkeypatch):
    monkeypatch.setenv("FIT_LOG", "fits.log")
    write("conf/model/slow.yaml", "_target_: tests.estimators.Slow")
    line = f"-m model=slow seed=1,2 {SMALL}"
    done = subprocess.run(
        [sys.executable, "-m", "runner", *f"{line} hydra/launcher={launcher}".split()],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert pd.read_csv("fits.log", header=None)[0].nunique() <= 2
    launched = runner.load("outputs/split_sweep/v001")
    pd.testing.assert_frame_equal(launched.summary, cli(f"{line} n_jobs=1").results.summary)
