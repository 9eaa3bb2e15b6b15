import errno
import shutil
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

import runner
from runner.config.files import BUNDLED
from tests.conftest import ROOT
from tests.reference import estimate, own

SHIPPED = sorted(path.stem for path in (BUNDLED / "experiments").glob("*.yaml"))
GENERAL = [
    "split_sweep",
    "holdout",
    "cross_validation",
    "compare_models",
    "learning_curve",
    "validation_curve",
    "audit",
]
HOUSES = "dataset=file dataset.path=houses.csv dataset.target=price"


def assert_sound(done):
    assert done.status == 0
    assert all(line.endswith(" to go.") for line in done.err.splitlines())
    results = done.results
    tested = results.summary.query("subset == 'test' and model != 'baseline'")
    assert tested["estimate"].notna().all()
    assert (
        not (tested["ci_low"] > tested["estimate"]).any()
        and not (tested["ci_high"] < tested["estimate"]).any()
    )
    assert results.findings and list((done.folder / "plots").glob("*.png"))
    return results


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_experiment(name, cli):
    assert assert_sound(cli(f"+experiment={name}")).manifest["experiment"] == name


@pytest.mark.parametrize(
    "dataset", ["dataset=wine", f"{HOUSES} dataset.group=street", f"{HOUSES} dataset.time=sold"]
)
@pytest.mark.parametrize("name", GENERAL)
def test_every_general_experiment_on_other_tables(name, dataset, cli, houses):
    repeats = "study.repeats=2" * ("time" not in dataset)
    assert_sound(cli(f"+experiment={name} {dataset} model=ridge {repeats}"))


def test_a_key_that_this_table_leaves_no_use_for_is_refused(cli, houses):
    done = cli(f"+experiment=cross_validation {HOUSES} dataset.time=sold study.repeats=2")
    assert done.status == 2 and "study.repeats" in done.err
    with pytest.raises(runner.InputError, match=r"^repeats: "):
        runner.cross_validation("linear", houses, "price", time="sold", repeats=2)


def test_saved_predictions_of_numbers(cli, houses):
    houses.assign(guess=2 * houses["area"])[["guess", "price"]].to_csv("houses.csv", index=False)
    results = assert_sound(cli(f"+experiment=score_predictions {HOUSES}"))
    assert own(results)["mae"].item() == pytest.approx(
        abs(houses["price"] - 2 * houses["area"]).mean()
    )


@pytest.mark.parametrize(
    ("override", "models"),
    [
        ("model=random_forest", ["random_forest"]),
        ("model=[linear,ridge,knn]", ["linear", "ridge", "knn"]),
        *(
            (f"dataset={name}", ["linear"])
            for name in ("breast_cancer", "iris", "digits", "auto_mpg")
        ),
    ],
)
def test_one_override_is_enough(override, models, cli):
    results = assert_sound(cli(f"+experiment=split_sweep {override} study.repeats=2"))
    assert results.scores["model"].unique().tolist() == [*models, "baseline"]


def test_what_was_understood_is_printed_first_and_stored(cli, houses):
    done = cli(f"+experiment=holdout {HOUSES}")
    before = done.out.partition("\n\n")[0]
    assert "240 rows" in before and "regression" in before and "Left out    id" in before
    assert done.results.manifest["data"]["columns"]["category"] == ["zone", "street"]


def test_awkward_paths_and_names_need_only_shell_quoting(cli, houses, workdir, monkeypatch):
    monkeypatch.setenv("HOME", str(workdir))
    names = {"price": "Price (€, net) ", "area": "m², ${built}", "age": "2020", "zone": "no"}
    houses.rename(columns=names).to_csv("my café, v2 (a=b).csv", index=False)
    done = cli(
        "+experiment=holdout dataset=file 'dataset.path=~/my café, v2 (a=b).csv' "
        "'dataset.target=price (€, net)' \"dataset.features=['m², ${built}',2020,no]\" "
        "'dataset.columns.m², ${built}=log' 'output_dir=out put (1)'"
    )
    clean = cli(
        f"+experiment=holdout {HOUSES} dataset.features=[area,age,zone] "
        "dataset.columns={area:log}"
    )
    pd.testing.assert_frame_equal(done.results.scores, clean.results.scores)
    again = cli(f"--config-path '{done.folder}'")
    assert again.folder.as_posix() == "out put (1)/holdout/v002"
    pd.testing.assert_frame_equal(again.results.scores, clean.results.scores)


def test_users_files_add_to_the_bundled_ones_and_win(cli, write, houses):
    write(
        "conf/model/huber.yaml",
        "_target_: sklearn.linear_model.HuberRegressor\nepsilon: 2\nscale: yes",
    )
    write("conf/model/ridge.yaml", "_target_: sklearn.linear_model.Ridge\nparams: {alpha: 1e12}")
    write("conf/dataset/mine.yaml", "path: houses.csv\ntarget: price\ndrop: [street]")
    write("conf/config.yaml", "seed: 5")
    write("experiments/broken.yaml", "study: [")
    write(
        "my_metrics.py", "def worst(actual, predicted):\n    return abs(actual - predicted).max()"
    )
    write(
        "experiments/mine.yaml",
        "# @package _global_\n# My own study.\ndefaults:\n  - override /dataset: mine\n"
        "  - override /model: [huber, ridge]\nstudy: {sizes: 20:50:30, repeats: 2}\n"
        "metrics: [r2, my_metrics.worst]",
    )
    results = assert_sound(cli("+experiment=mine"))
    assert own(results)["n_train"].tolist() == [20, 20, 50, 50]
    assert (
        estimate(results, "r2", "huber")["estimate"].min()
        > 0.5
        > estimate(results, "r2", "ridge")["estimate"].max()
    )
    assert (results.config["seed"], list(results.scores)[-1]) == (5, "worst")
    assert "My own study." in cli("--help").out
    assert "broken.yaml cannot be read" in cli("+experiment=broken").err


def test_a_model_file_can_extend_another_and_interpolate(cli, write):
    write("conf/model/stump.yaml", "defaults: [tree, _self_]\nmax_depth: 1\nrandom_state: ${seed}")
    results = cli(
        "+experiment=holdout model=[tree,stump] models.tree.params.max_depth=None"
    ).results
    assert results.config["models"]["stump"]["params"] == {"max_depth": 1, "random_state": 0}
    assert (
        own(results, "tree", "train")["mse"].item()
        == 0
        < own(results, "stump", "train")["mse"].item()
    )


def test_a_pipeline_in_yaml_can_do_its_own_preprocessing(cli, write, houses):
    write(
        "conf/model/own.yaml",
        """
_target_: sklearn.pipeline.Pipeline
preprocess: false
params:
  steps:
    - - pick
      - {_target_: sklearn.compose.ColumnTransformer, transformers: [[a, passthrough, [area]]]}
    - [scale, {_target_: sklearn.preprocessing.MinMaxScaler, feature_range: [0, 2]}]
    - [fit, {_target_: sklearn.linear_model.Ridge}]
""",
    )
    piped = cli(f"+experiment=holdout {HOUSES} model=own models.own.params.fit__alpha=0").results
    plain = cli(f"+experiment=holdout {HOUSES} dataset.features=area").results
    np.testing.assert_allclose(own(piped)["mse"], own(plain)["mse"])


@pytest.mark.parametrize("tune", ["tune={alpha:[1,10000]}", "tune.alpha=[1,10000]"])
def test_tuned_parameters_are_stored(tune, cli):
    results = cli(f"+experiment=cross_validation model=ridge models.ridge.{tune}").results
    assert results.tuning[["fold", "param", "value"]].values.tolist() == [
        [k, "alpha", "1"] for k in range(5)
    ]


def test_the_report_is_rebuilt_without_fitting(cli, monkeypatch):
    folder = cli("+experiment=holdout dataset=iris").folder
    before = (folder / "report.html").read_bytes()
    (folder / "report.html").unlink()
    monkeypatch.setattr("runner.experiment.evaluate", None)
    assert cli(f"report={folder} plot_formats=[svg,pdf]").status == 0
    assert (folder / "report.html").read_bytes() == before
    assert {path.suffix for path in folder.glob("plots/roc.*")} == {".png", ".svg", ".pdf"}


def test_a_report_on_a_full_disk(cli, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("runner.store.runs.write_file", no_space)
    done = cli(f"report={shutil.copytree(ROOT / 'tests/fixtures/release/sweep', 'run')}")
    assert done.status == 1 and "No space left" in done.err


def test_a_splitter_is_made_from_its_target_and_stored_as_text(cli, undrawn):
    cv = "{_target_:sklearn.model_selection.KFold,n_splits:3}"
    results = cli(f"+experiment=cross_validation study.cv={cv} metrics=[r2]").results
    assert results.config["study"]["cv"]["n_splits"] == 3
    expected = cross_val_score(LinearRegression(), *load_diabetes(return_X_y=True), cv=KFold(3))
    np.testing.assert_allclose(own(results)["r2"], expected)


def test_the_final_model_of_a_stored_run(cli, houses, undrawn):
    old = cli(f"+experiment=holdout {HOUSES} model=[linear,tree]")
    with pytest.raises(runner.InputError, match="refit=true"):
        old.results.refit()
    new = houses.drop(columns="price").head(7)
    new.to_csv("new, rows.csv", index=False)
    done = cli(f"extend={old.folder} refit=linear 'predict=new, rows.csv'")
    expected = joblib.load(done.folder / "model.joblib").predict(pd.read_csv("new, rows.csv"))
    (done.folder / "model.joblib").write_bytes(b"opening the run must not read this")
    np.testing.assert_allclose(done.results.new_predictions["predicted"], expected)
    assert cli(f"extend={old.folder} predict=nowhere.csv").status == 2


def test_help_lists_the_experiments_and_loads_no_heavy_library(workdir):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "runner", "--help"],
        capture_output=True,
        text=True,
    )
    assert all(
        any(
            line.split()[:1] == [name] and line.endswith((".", "?"))
            for line in done.stdout.splitlines()
        )
        for name in SHIPPED
    )
    assert not {"numpy", "hydra"} & set(done.stderr.split())
    assert not list(workdir.iterdir())


def test_printing_the_config_makes_no_folder(cli, workdir):
    assert "repeats: 7" in cli("+experiment=split_sweep study.repeats=7 --cfg job").out
    assert not list(workdir.iterdir())


def test_six_runs_at_once_get_six_folders(workdir):
    command = [sys.executable, "-m", "runner", "study.repeats=2", "metrics=[mse]"]
    racers = [
        subprocess.Popen([*command, f"seed={seed}"], stdout=subprocess.DEVNULL) for seed in range(6)
    ]
    assert [racer.wait() for racer in racers] == [0] * 6
    seeds = [
        runner.load(f"outputs/split_sweep/v00{version}").config["seed"] for version in range(1, 7)
    ]
    assert sorted(seeds) == list(range(6))


def test_failed_fits_set_the_exit_status_and_keep_the_rest(cli):
    done = cli(
        "model=[linear,knn] models.knn.params.n_neighbors=300 study.repeats=2 study.sizes=[0.5,0.8]"
    )
    assert done.status == 1 and "resume=" in done.err
    assert estimate(done.results, "mse", "knn")["train_size"].tolist() == [0.8]
