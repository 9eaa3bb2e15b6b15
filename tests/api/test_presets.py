import hydra
import pandas as pd
import pytest
from hydra.core.config_store import ConfigStore
from sklearn.datasets import load_diabetes

import runner
from runner.config.files import BUNDLED

SHIPPED = sorted(path.stem for path in (BUNDLED / "experiments").glob("*.yaml"))
# Smaller on both sides, where the preset's own size would only take longer.
QUICKER = {"compare_models": {"repeats": 1}, "audit": {"repeats": 1}}


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr("runner.store.runs.write_pages", lambda *_: None)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_preset_scores_the_same_from_python(name, cli):
    keys = QUICKER.get(name, {})
    words = " ".join(f"study.{key}={value}" for key, value in keys.items())
    stored = cli(f"+experiment={name} {words} n_jobs=1").results.scores
    direct = runner.run(name, n_jobs=1, **keys).scores
    pd.testing.assert_frame_equal(direct, stored, check_exact=True)


def test_a_preset_with_defaults_seed_and_metrics(cli, write):
    write(
        "experiments/mine.yaml",
        "defaults: [boston_holdout, _self_]\ndataset: diabetes\nmodel: ridge\nseed: 7\n"
        "metrics: [mae]\nstudy: {repeats: 3}",
    )
    stored = cli("+experiment=mine").results.scores
    assert (set(stored["train_size"]), list(stored)[-1], len(stored)) == ({0.7}, "mae", 12)
    X, y = load_diabetes(return_X_y=True)
    for results in runner.run("mine"), runner.run("mine", "ridge", X, y):
        pd.testing.assert_frame_equal(results.scores, stored)
    write("experiments/mine.yaml", "defaults: [holdout, _self_]\nseed: 8")
    assert runner.run("mine", "ridge", X, y).manifest["seed"] == 8


def test_a_presets_columns_apply_to_the_callers_table(cli, write, houses):
    write(
        "experiments/mine.yaml",
        "defaults: [{override /dataset: file}]\nstudy: {kind: cross_validation}\n"
        "dataset: {path: houses.csv, target: price, group: street, drop: [sold],\n"
        "  columns: {area: log}}",
    )
    direct = runner.run("mine", None, pd.read_csv("houses.csv"), "price")
    pd.testing.assert_frame_equal(direct.scores, cli("+experiment=mine").results.scores)
    with pytest.raises(runner.InputError, match='groups: X has no column "street"'):
        runner.run("mine", "ridge", houses[["area"]], houses["price"])


def test_a_named_model_may_interpolate_the_seed(write):
    write("conf/model/seeded.yaml", "defaults: [tree]\nmax_features: 2\nrandom_state: ${seed}")
    X, y = load_diabetes(return_X_y=True)
    assert runner.holdout("seeded", X, y, seed=5).refit()[-1].random_state == 5


def test_the_callers_own_hydra_is_left_as_it_was(write):
    write("experiments/mine.yaml", "study: {kind: holdout}")
    ConfigStore.instance().store("theirs", {"size": 3}, group="model")
    with hydra.initialize(version_base="1.3", config_path=None):
        runner.run("mine")
        assert hydra.compose(overrides=["+model=theirs"]).model.size == 3
