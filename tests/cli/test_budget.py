"""The clock here is one that moves only when a model is fitted."""

import time
from datetime import timedelta

import pytest

from runner.cli import single
from runner.config.budget import budget_seconds, deadline

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.mark.parametrize(
    ("budget", "seconds"),
    [(90, 90), (0.5, 0.5), ("90s", 90), ("10m", 600), ("1.5h", 5400), (timedelta(minutes=2), 120)],
)
def test_a_budget_is_seconds_or_a_duration(budget, seconds):
    assert budget_seconds(budget) == seconds
    assert 1000 + 0.8 * seconds < deadline(budget, started=1000) < 1000 + seconds


def test_a_multirun_says_which_jobs_it_left_out_and_an_extension_runs_them(
    cli, counted, monkeypatch
):
    line = "-m +experiment=holdout model=counted seed=1,2,3,4 n_jobs=1"
    monkeypatch.setattr(time, "time", lambda: 1e9 + 40.0 * counted())
    done = cli(f"{line} budget=1m")
    statuses = [job["status"] for job in done.results.manifest["jobs"]]
    assert (done.status, statuses) == (0, ["complete"] * 2 + ["skipped"] * 2)
    assert "left no time for jobs 2 and 3" in done.out and "extend=" in done.out
    assert "budget=null" in cli(f"resume={done.folder}").out
    rest = cli(f"extend={done.folder} budget=null")
    assert counted() == 4
    assert rest.results.summary.equals(cli(line).results.summary)


def test_the_time_left_covers_the_jobs_to_come(cli, counted, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9 + 120.0 * counted())
    lines = cli("-m +experiment=holdout model=counted seed=1,2,3 n_jobs=1").out.splitlines()
    assert lines[0].endswith("about 4 minutes to go") and lines[1].endswith("2 minutes to go")


def test_each_job_gets_its_share_of_what_is_left(cli, counted, monkeypatch):
    deadlines, run = [], single.run_experiment

    def watched(*args, deadline, **keywords):
        deadlines.append(deadline - 1e9)
        return run(*args, **keywords)

    monkeypatch.setattr(single, "run_experiment", watched)
    monkeypatch.setattr(time, "time", lambda: 1e9 + 10.0 * counted())
    cli("-m +experiment=holdout model=counted seed=1,2,3 n_jobs=1 budget=100")
    assert deadlines == [90 / 3, 10 + 80 / 2, 90]
