"""Real runs, really killed."""

import gzip
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import runner
from runner.store import log_path
from tests.estimators import fits

STUDY = "model=[slow,linear] study.repeats=30 study.sizes=[0.6,0.8] metrics=[mse]"
FOLDER = Path("outputs/split_sweep/v001")


@pytest.fixture(autouse=True)
def logged_model(write):
    write("conf/model/slow.yaml", "_target_: tests.estimators.Logged")


@pytest.fixture
def start():
    started = []

    def start_run(line, limit=None):
        def set_up():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if limit:
                resource.setrlimit(limit[0], (limit[1], limit[1]))

        command = [sys.executable, "-m", "runner", *line.split()]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(psutil.Popen(command, start_new_session=True, preexec_fn=set_up, **pipes))
        return started[-1]

    yield start_run
    for process in started:
        if process.poll() is None:
            process.kill()


def hold(fit):
    """Runs that start now wait within this fit, until `release`."""
    Path("hold").write_text(str(fit))


def release():
    Path("hold").unlink()


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def saved_fits():
    return len(runner.load(FOLDER).scores.query("model == 'slow' and subset == 'test'"))


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_as_if_undisturbed(cli, line=STUDY, table="scores.csv"):
    undisturbed = cli(f"{line} n_jobs=1").folder
    assert (FOLDER / table).read_bytes() == (undisturbed / table).read_bytes()


@pytest.mark.parametrize(
    ("after", "n_jobs"), [(1, 1), (25, 2), (60, 1)], ids=["start", "middle", "end"]
)
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_killed_run_resumes_to_the_same_scores(sent, after, n_jobs, start, cli):
    hold(after)
    run = start(f"{STUDY} n_jobs={n_jobs}")
    wait_until(lambda: len(fits()) >= after and (after == 1 or saved_fits()))
    workers = run.children(recursive=True)
    (os.killpg if sent == signal.SIGINT else os.kill)(
        run.pid, sent
    )  # Ctrl-C reaches the workers too
    said = run.communicate()[1]
    wait_until(lambda: all(map(gone, workers)))
    release()
    if sent != signal.SIGKILL:
        assert run.returncode == 130
        assert said.endswith(f"python -m runner resume={FOLDER}\n") and "Traceback" not in said

    so_far = runner.load(FOLDER)
    assert so_far.manifest["status"] == ("running" if sent == signal.SIGKILL else "interrupted")
    saved, before = saved_fits(), len(fits())
    assert cli(f"resume={FOLDER} n_jobs=1").status == 0
    assert len(fits()) - before == 60 - saved
    assert_as_if_undisturbed(cli)


def test_a_killed_multirun_resumes(start, cli):
    line = f"-m {STUDY} study.repeats=10 seed=1,2,3"
    hold(30)
    run = start(f"{line} n_jobs=1")
    wait_until(lambda: len(fits()) >= 30)
    run.kill()
    run.wait()
    release()
    assert [job["status"] for job in runner.load(FOLDER).manifest["jobs"]] == [
        "complete",
        "running",
        "pending",
    ]
    assert cli(f"resume={FOLDER}").status == 0
    assert len(fits()) < 75
    assert_as_if_undisturbed(cli, line, "summary.csv")


def test_a_full_disk(start, cli):
    run = start(f"{STUDY} n_jobs=1", limit=(resource.RLIMIT_FSIZE, 12_000))
    said = run.communicate()[1]
    assert run.returncode == 1 and f"resume={FOLDER}" in said and "Traceback" not in said
    assert log_path(FOLDER).stat().st_size == 12_000
    assert cli(f"resume={FOLDER}").status == 0
    assert_as_if_undisturbed(cli)


@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_losing_a_worker_changes_no_result(backend, start, cli):
    hold(15)
    run = start(f"{STUDY} n_jobs=2 backend={backend}")
    wait_until(lambda: len(fits()) >= 15)
    family = [run, *run.children(recursive=True)]
    listening = {
        c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"
    }
    assert listening == ({"127.0.0.1"} if backend == "dask" else set())
    assert fits()[-1] != run.pid
    os.kill(fits()[-1], signal.SIGKILL)
    release()
    assert "Traceback" not in run.communicate()[1] and run.returncode == 0
    wait_until(lambda: all(map(gone, family)))
    assert_as_if_undisturbed(cli)


@pytest.mark.parametrize(
    ("how", "send", "sent"),
    [
        ("backend=dask n_jobs=2", os.killpg, signal.SIGINT),
        ("-m seed=1,2 hydra/launcher=submitit_local", os.kill, signal.SIGTERM),
    ],
)
def test_other_kinds_of_worker_end_with_the_run(how, send, sent, start):
    hold(1)
    run = start(f"{STUDY} {how}")
    wait_until(fits)
    workers = run.children(recursive=True)
    send(run.pid, sent)
    assert "Traceback" not in run.communicate()[1] and run.returncode == 130
    wait_until(lambda: all(map(gone, workers)))


def test_a_dask_cluster_at_an_address_gets_the_data_once(cli):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        line = "dataset=digits model=tree study.repeats=12 study.sizes=[0.1,0.2] metrics=[accuracy]"
        assert cli(f"{line} backend=dask scheduler={cluster.scheduler_address}").status == 0
        scattered = [
            event
            for _, event in cluster.scheduler.get_events("all")
            if event["action"] == "scatter"
        ]
    assert [event["count"] for event in scattered] == [1]
    assert_as_if_undisturbed(cli, line)


def test_a_run_that_is_held_is_not_resumed(start, cli):
    hold(1)
    start(f"{STUDY} n_jobs=1")
    wait_until(fits)
    done = cli(f"resume={FOLDER}")
    assert done.status == 2 and "another process" in done.err


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("houses.csv", "east", "west", "the data has changed"),
        (FOLDER / "config.yaml", "seed: 0", "seed: 1", "config.yaml has changed"),
        (
            FOLDER / "manifest.json",
            '"scikit-learn": "',
            '"scikit-learn": "0.',
            "scikit-learn has changed",
        ),
    ],
)
def test_resuming_after_a_change_is_refused(file, old, new, words, cli, houses):
    line = "dataset=file dataset.path=houses.csv dataset.target=price model=knn study.repeats=1"
    assert cli(f"{line} models.knn.params.n_neighbors=150 metrics=[mse]").status == 1
    assert "seed=1 would change" in cli(f"resume={FOLDER} seed=1").err
    Path(file).write_text(Path(file).read_text().replace(old, new, 1))
    done = cli(f"resume={FOLDER}")
    assert done.status == 2 and words in done.err
    assert json.loads((FOLDER / "manifest.json").read_bytes())["status"] == "partial"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("study.repeats=1000000000", 2),
        ("dataset=file dataset.path=bomb.csv.gz dataset.target=y", 2),
        (
            "+experiment=holdout dataset=file dataset.path=levels.csv dataset.target=y "
            "dataset.features=[x,kind]",
            0,
        ),
    ],
)
def test_outsized_input_under_a_memory_cap(line, status, start):
    if "bomb" in line:
        Path("bomb.csv.gz").write_bytes(
            gzip.compress(b"x,y\n") + gzip.compress(b"1,2\n" * 2**23) * 600
        )
    if "levels" in line:
        x, y = np.random.default_rng(0).normal(size=(2, 400_000)).round(3)
        kinds = [f"k{row % 200_000}" for row in range(400_000)]
        pd.DataFrame({"x": x, "kind": kinds, "y": y}).to_csv("levels.csv", index=False)
    run = start(f"{line} n_jobs=1", limit=(resource.RLIMIT_AS, 2 * 2**30))
    said = run.communicate()[1]
    assert run.returncode == status, said
    assert ("limits." in said) == bool(status)
