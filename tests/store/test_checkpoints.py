import json
from pathlib import Path

import pandas as pd
import pytest

from runner.store import checkpoints, log_path
from tests.estimators import fits

STUDY = "model=[logged,linear] study.repeats=6 study.sizes=[0.6,0.8] metrics=[mse] n_jobs=1"
FOLDER = Path("outputs/split_sweep/v001")


@pytest.fixture(autouse=True)
def logged_model(write):
    write("conf/model/logged.yaml", "_target_: tests.estimators.Logged")


def interrupt():
    manifest = json.loads((FOLDER / "manifest.json").read_bytes())
    del manifest["tables"]
    (FOLDER / "manifest.json").write_text(json.dumps(manifest | {"status": "interrupted"}))


@pytest.mark.parametrize("damage", ["none", "zeros", "flipped bit", "cut"])
def test_a_damaged_tail_is_fitted_again(damage, cli, monkeypatch):
    with monkeypatch.context() as patch:  # the log as it is while a run goes on
        start = checkpoints.Checkpoint.compact
        patch.setattr(
            checkpoints.Checkpoint, "compact", lambda log: log.path.exists() or start(log)
        )
        whole = cli(STUDY).results
    interrupt()
    content = bytearray(log_path(FOLDER).read_bytes())
    content[-40:] = {
        "none": content[-40:],
        "zeros": bytes(4000),
        "flipped bit": bytes([content[-40] ^ 1]) + content[-39:],
        "cut": b"",
    }[damage]
    log_path(FOLDER).write_bytes(content)
    resumed = cli(f"resume={FOLDER}").results
    assert (len(fits()) == 12) if damage == "none" else (12 < len(fits()) < 24)
    for name in ("scores", "summary", "rows"):
        pd.testing.assert_frame_equal(
            getattr(resumed, name), getattr(whole, name), check_exact=True
        )


def test_a_long_log_is_summed_as_it_grows(cli, monkeypatch):
    usual = cli(STUDY).results
    monkeypatch.setattr(checkpoints, "COMPACT_BYTES", 0)
    compacted = cli(STUDY).results
    pd.testing.assert_frame_equal(compacted.summary, usual.summary, check_exact=True)


def test_stored_scores_do_not_grow_by_each_repeats_rows(cli):
    few, many = (log_path(cli(f"study.repeats={n}").folder).stat().st_size for n in (10, 110))
    assert (many - few) / (2 * 10 * 100) < 400  # bytes a fit; its test rows' losses are 4,000


def test_resuming_after_the_users_module_changed_is_refused(cli, write):
    write("helper_of_mine.py", "LIMIT = 50\n")
    write("mine.py", "import helper_of_mine\ndef near(a, b): return (abs(a - b) < 50).mean()\n")
    assert cli("+experiment=holdout metrics=[mine.near] name=split_sweep").status == 0
    interrupt()
    write("helper_of_mine.py", "LIMIT = 5\n")
    refused = cli(f"resume={FOLDER}")
    assert refused.status == 2 and "helper_of_mine has changed" in refused.err
