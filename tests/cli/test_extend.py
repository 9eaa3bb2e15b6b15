import json
import shutil
from pathlib import Path

import pytest

import runner
from runner.evaluate import ScoreTable
from tests.conftest import ROOT

pytestmark = pytest.mark.usefixtures("undrawn")
SWEEP = "+experiment=split_sweep n_jobs=1"
HOUSES = "dataset=file dataset.path=houses.csv dataset.target=price"


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def scores(folder):
    return (folder / "scores.csv").read_bytes()


@pytest.mark.parametrize(
    ("start", "change", "old_fits", "all_fits"),
    [
        ("model=counted study.repeats=3 study.sizes=[0.6]", "model=[linear,counted,knn]", 3, 3),
        ("model=[linear,knn,counted] study.repeats=3 study.sizes=[0.6]", "study.repeats=7", 3, 7),
        (
            "model=[linear,knn,counted] study.repeats=3 study.sizes=[0.6,0.8]",
            "study.sizes=[0.5,0.6,0.7,0.8]",
            6,
            12,
        ),
    ],
    ids=["models", "repeats", "sizes"],
)
def test_an_extension_equals_a_fresh_run_and_repeats_no_fit(
    start, change, old_fits, all_fits, cli, counted
):
    old = cli(f"{SWEEP} {start}").folder
    (old / ".lock").unlink(missing_ok=True)
    before = files(old)
    assert counted() == old_fits
    extended = cli(f"extend={old} {change}")
    assert (extended.status, extended.folder) == (0, old.with_name("v002"))
    assert counted() == all_fits
    reused = len(runner.load(old).scores.query("subset == 'test'"))
    assert f"Reused {reused} fits" in extended.out
    assert files(old) == before
    assert scores(extended.folder) == scores(cli(f"{SWEEP} {start} {change}").folder)


def test_models_keep_their_stored_settings_and_a_plus_adds_one(cli):
    old = cli("+experiment=holdout model=ridge models.ridge.params.alpha=50").folder
    models = cli(f"extend={old} +model=tree").results.config["models"]
    assert (list(models), models["ridge"]["params"]) == (["ridge", "tree"], {"alpha": 50})
    chosen = cli(f"extend={old} model=tree")
    assert list(chosen.results.config["models"]) == ["tree"] and "Leaving out ridge" in chosen.out


@pytest.mark.parametrize("sweep", ["", "-m seed=1,2"])
def test_changed_data_is_refused(sweep, cli, houses):
    old = cli(f"+experiment=holdout {HOUSES} {sweep}").folder
    houses.assign(price=houses["price"] + 1).to_csv("houses.csv", index=False)
    done = cli(f"extend={old} study.repeats=2")
    assert done.status == 2 and "the data has changed" in done.err
    assert list(old.parent.iterdir()) == [old]


def test_a_changed_module_stops_resuming_and_has_an_extension_fit_again(cli, counted):
    old = cli(f"{SWEEP} model=counted study.repeats=2 study.sizes=[0.6]").folder
    manifest = json.loads((old / "manifest.json").read_bytes())
    (old / "manifest.json").write_text(json.dumps(manifest | {"status": "interrupted"}))
    with Path("counting.py").open("a") as module:
        module.write("# changed\n")
    assert "your module counting has changed" in cli(f"resume={old}").err
    done = cli(f"extend={old} study.repeats=3")
    assert "Fitted again from the start, since your module counting has changed" in done.out
    assert counted() == 2 + 3


def test_an_interrupted_extension_resumes_without_refitting(cli, counted, monkeypatch):
    old = cli("+experiment=audit model=counted n_jobs=1 study.repeats=1").folder
    fits = counted()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ScoreTable, "add", interrupt)
        assert cli(f"extend={old} table_formats=[md]").status == 130
    resumed = cli(f"resume={old.with_name('v002')}")
    assert (resumed.status, counted()) == (0, fits) and resumed.results.parts


def test_a_multirun_gains_data_sets_models_and_repeats(cli, counted):
    line = f"-m {SWEEP} study.sizes=[0.6]"
    old = cli(f"{line} dataset=boston,diabetes model=counted,linear study.repeats=2").folder
    before = files(old)
    extended = cli(f"extend={old} +dataset=auto_mpg model=[counted,knn] study.repeats=3")
    assert counted() == 3 * 3 and files(old) == before
    fresh = cli(f"{line} dataset=boston,diabetes,auto_mpg model=counted,knn study.repeats=3")
    assert extended.results.manifest["jobs"] == fresh.results.manifest["jobs"]
    for job in map(str, range(6)):
        assert scores(extended.folder / job) == scores(fresh.folder / job)


@pytest.mark.parametrize("name", ["sweep", "audit", "multirun", "interrupted"])
def test_a_run_of_format_1_is_fitted_again(name, cli):
    old = shutil.copytree(ROOT / "tests/fixtures/release" / name, Path("old/v001"))
    before = files(old)
    done = cli(f"extend={old} +model=ridge")
    assert (done.status, done.folder) == (0, Path("old/v002")), done.err
    assert "Fitted again from the start" in done.out and files(old) == before
    assert "ridge" in set(done.results.summary["model"])
