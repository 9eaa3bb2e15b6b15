"""Run folders of format 1, as the release wrote them, less their plots and report."""

import json
import shutil

import pandas as pd
import pytest

import runner
from tests.conftest import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "release"


def assert_whole(results, folder):
    assert results.manifest["format"] == 1
    for path in folder.glob("*.csv"):
        stored, loaded = pd.read_csv(path), getattr(results, path.stem)
        numbers = stored.select_dtypes("float")
        assert [name for name in loaded if name in stored] == list(stored)
        pd.testing.assert_frame_equal(loaded[list(numbers)], numbers, check_dtype=False)
    stored = json.loads((folder / "findings.json").read_bytes())
    assert [each for each in stored if each not in results.findings] == []
    assert set(results.parts) == {path.parent.name for path in folder.glob("*/manifest.json")}
    for name, part in results.parts.items():
        assert_whole(part, folder / name)


@pytest.mark.parametrize("name", ["sweep", "audit", "multirun"])
def test_a_finished_run_opens_whole_and_is_redrawn(name, cli, workdir):
    folder = shutil.copytree(FIXTURES / name, workdir / name)
    assert_whole(runner.load(folder), folder)
    assert cli(f"report={name}").status == 0
    for manifest in folder.rglob("manifest.json"):
        assert list(manifest.parent.glob("plots/*.png")), manifest
    assert (folder / "report.html").read_text("utf-8").count("<img") >= 2
    assert_whole(runner.load(folder), folder)


def test_an_interrupted_run_opens_with_its_scores(cli, workdir):
    folder = shutil.copytree(FIXTURES / "interrupted", workdir / "run")
    fresh = cli(
        "+experiment=cross_validation study.folds=3 metrics=[mse] dataset=auto_mpg_selected"
    )
    pd.testing.assert_frame_equal(runner.load(folder).scores, fresh.results.scores, rtol=1e-9)
    refused = cli("resume=run")
    assert refused.status == 2 and "extend=run" in refused.err
