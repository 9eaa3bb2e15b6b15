import shutil
import subprocess
import sys

import hydra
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
def test_launchers_give_the_same_scores_without_nesting_workers(launcher, cli, write):
    write("conf/model/logged.yaml", "_target_: tests.estimators.Logged")
    line = f"-m model=logged seed=1,2 {SMALL}"
    done = subprocess.run(
        [sys.executable, "-m", "runner", *f"{line} hydra/launcher={launcher}".split()],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert pd.read_csv("fits.log", header=None)[0].nunique() <= 2
    launched = runner.load("outputs/split_sweep/v001")
    pd.testing.assert_frame_equal(launched.summary, cli(f"{line} n_jobs=1").results.summary)


def test_no_target_is_a_feature_of_another(cli, houses, undrawn):
    line = "-m +experiment=holdout dataset=file dataset.path=houses.csv dataset.target=price,area"
    for job in cli(line).results.parts.values():
        assert job.manifest["data"]["columns"]["number"] == ["age"]


def test_many_jobs_start_at_once_and_resume_from_the_files_as_they_were(
    cli, write, undrawn, monkeypatch
):
    write("experiments/mine.yaml", "study: {kind: holdout, train_size: 0.6}")
    composed, compose = [], hydra.compose

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(hydra, "compose", lambda *a, **k: composed.append(a) or compose(*a, **k))
        patch.setattr("runner.cli.multirun.run_locked", interrupt)
        assert cli("-m +experiment=mine seed=range(200) name=many").status == 130
        assert len(composed) < 12
        assert cli("-m +experiment=mine seed=1,2").status == 130
    write("experiments/mine.yaml", "study: {kind: holdout, train_size: 0.9}")
    resumed = cli("resume=outputs/mine/v001")
    assert (resumed.status, set(resumed.results.summary["train_size"])) == (0, {0.6})


def test_models_are_ranked_whether_listed_or_swept(cli, undrawn):
    line = "-m +experiment=cross_validation dataset=iris,wine,boston"
    listed, swept = cli(f"{line} model=[linear,tree]"), cli(f"{line} model=linear,tree")
    pd.testing.assert_frame_equal(listed.results.ranking, swept.results.ranking)
    tested = listed.results.summary.query("subset == 'test' and model != 'baseline'")
    lead = tested.groupby(["dataset", "model"]).first()
    errors = lead["estimate"].where(lead["metric"] == "mse", -lead["estimate"]).unstack()
    ranking = pd.read_csv(listed.folder / "ranking.csv", index_col="model")
    assert ranking["mean_rank"].to_dict() == pytest.approx(errors.rank(axis=1).mean().to_dict())
    assert "no test can tell" in listed.out and len(listed.out.splitlines()) < 35
    assert "mean rank" in listed.results.plot("ranking").axes[0].get_xlabel()
