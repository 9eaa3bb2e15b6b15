"""Hydra's features work, or are refused with what to use."""

from pathlib import Path

import pytest
import yaml

from tests.cli.test_refusals import assert_refused

pytestmark = pytest.mark.usefixtures("undrawn")


def printed(cli, line):
    done = cli(f"{line} --cfg job")
    assert done.status == 0, done.err
    return yaml.safe_load(done.out)


def test_an_experiment_file_can_be_a_multirun(cli, write):
    write(
        "experiments/grid.yaml",
        "study: {kind: holdout}\nname: grid\nhydra:\n  mode: MULTIRUN\n  sweeper:\n"
        "    params: {model: 'linear,knn', seed: '1,2'}",
    )
    labels = [job["label"] for job in cli("+experiment=grid").results.manifest["jobs"]]
    assert labels == [
        f"model={model} seed={seed}" for model in ("linear", "knn") for seed in (1, 2)
    ]
    assert len(cli("+experiment=grid model=ridge seed=3,4").results.parts) == 2


def test_interpolations_resolve_in_files_and_on_the_command_line(cli, write, workdir):
    write("conf/dataset/mine.yaml", "path: ${hydra:runtime.cwd}/t.csv\ntarget: y")
    write("other/config.yaml", "name: s${seed}\ndataset: {source: iris}")
    config = printed(cli, "dataset=mine seed=3 output_dir=out/${seed} name=${dataset.target}")
    assert (config["dataset"]["path"], config["name"]) == (f"{workdir}/t.csv", "y")
    assert config["output_dir"] == "out/3"
    assert printed(cli, "dataset.path=${hydra:runtime.cwd}/a")["dataset"]["path"] == f"{workdir}/a"
    assert printed(cli, "--config-path other model=knn")["name"] == "s0"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hydra.run.dir=here", "output_dir"),
        ("-m seed=1,2 hydra.sweep.dir=here", "output_dir"),
        ("hydra.job.chdir=true", "hydra.job.chdir"),
        ("+hydra.callbacks.mine._target_=x.Y", "runner.load"),
        ("output_dir=${sed}", "output_dir"),
    ],
)
def test_what_would_be_ignored_is_refused(line, words, cli, workdir):
    assert_refused(cli(line), words, workdir)


@pytest.mark.parametrize(
    "text",
    [
        "db: {host: x}",
        "defaults:\n  - db: mysql",
        "model: {layers: 3}",
        "dataset: mnist",
        "seed: [",
    ],
)
def test_another_projects_config_is_named(text, cli, write, workdir):
    write("conf/config.yaml", text)
    assert_refused(cli("+experiment=holdout"), str(Path("conf/config.yaml")), workdir)


def test_a_sound_config_is_not_blamed_for_a_typo(cli, write):
    write("conf/config.yaml", "seed: 2")
    assert "config.yaml" not in cli("sed=3").err


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("dataset.missing=[0,x]", ["0", "x"]),
        ("dataset.missing.hp=[0]", {"hp": ["0"]}),
        (
            "dataset.missing={hp:[0],Mass (g, dry):[-1,x],2020:n/a}",
            {"hp": ["0"], "Mass (g, dry)": ["-1", "x"], "2020": "n/a"},
        ),
        ("dataset.time=[Date,Time of day]", ["Date", "Time of day"]),
        ("dataset.time=Date, local", "Date, local"),
        ("dataset.test_path=new, (1).csv", "new, (1).csv"),
        ("study.columns=[m² (a),2020]", ["m² (a)", "2020"]),
        ("study.columns={size:[area [m2],rooms]}", {"size": ["area [m2]", "rooms"]}),
    ],
)
def test_names_are_taken_as_typed(word, value, cli):
    group, key, *_ = word.partition("=")[0].split(".")
    experiment = "+experiment=ablation" * (group == "study")
    assert printed(cli, f"{experiment} '{word}'")[group][key] == value


def test_a_module_that_exits_when_imported(cli, write, workdir):
    write("script.py", "import sys\nsys.exit(0)")
    write("conf/model/mine.yaml", "_target_: script.Model")
    for line in ("model=mine", "metrics=[script.worst]"):
        assert_refused(cli(line), "script.py, line 2, calls sys.exit", workdir)
