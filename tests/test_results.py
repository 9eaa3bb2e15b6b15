"""The Python API, stored runs, and the text that passes through them."""

import csv
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import runner
from tests.reference import linear_table, own

X, Y = linear_table()
TABLES = [
    "scores",
    "summary",
    "comparison",
    "predictions",
    "confusion",
    "classes",
    "curves",
    "tuning",
    "rows",
    "timings",
    "thresholds",
    "calibration",
]
AWKWARD = [
    "<script>",
    "$x^$",
    "[bold]",
    "=1+1",
    "'quoted",
    "NA",
    "-1",
    'a,"b"\nc',
    "\x1b[31m",
    "_é日",
]
STORED = Path(__file__).parent / "fixtures" / "format_1"


def assert_round_trip(results, folder):
    loaded = runner.load(results.save(folder))
    for name in TABLES:
        if (table := getattr(results, name)) is None:
            assert getattr(loaded, name) is None
        else:
            pd.testing.assert_frame_equal(getattr(loaded, name), table, check_exact=True)
    assert loaded.findings == results.findings
    assert list(loaded.parts) == list(results.parts)
    assert repr(loaded) == repr(results)


def test_the_api_writes_and_prints_nothing(workdir, capsys):
    results = runner.split_sweep(Ridge(), X, Y, sizes="0.5:0.95:0.05", repeats=3, seed=0, n_jobs=1)
    assert capsys.readouterr() == ("", "")
    assert not list(workdir.iterdir())
    first = ["model", "train_size", "repeat", "fold", "n_train", "n_test", "subset"]
    assert list(results.scores) == [*first, "mse", "rmse", "mae", "r2", "rae", "rse"]
    statistics = ["mean", "sd", "estimate", "ci_low", "ci_high", "n_splits", "n_undefined"]
    statistics += ["mc_error", "variance_share"]
    assert list(results.summary) == ["model", "train_size", "subset", "metric", *statistics]
    assert "data:image/png" in results._repr_html_()


@pytest.mark.parametrize(
    "make",
    [
        lambda: runner.split_sweep("linear", X, Y, sizes=[50, 100], repeats=2),
        lambda: runner.cross_validation("linear", X, Y > 0, folds=[3, "loo"]),
        lambda: runner.holdout(
            "ridge", X, np.digitize(Y, [-1, 1]) - 1, tune={"alpha": [1, 9]}, task="classification"
        ),
        lambda: runner.validation_curve(
            "tree", X, Y, param="max_features", values=[1, 0.5, "sqrt", None]
        ),
        lambda: runner.validation_curve("linear", X, Y),
        lambda: runner.score_predictions(Y, {"1": Y + X[:, 0], "007": X.sum(axis=1)}),
        lambda: runner.audit("linear", X, Y, time=np.arange(120) // 2),
    ],
)
def test_a_saved_run_loads_as_it_was(make, tmp_path):
    assert_round_trip(make(), tmp_path / "run")


def test_labels_stay_text_everywhere(tmp_path):
    y = np.array(AWKWARD)[np.arange(120) % len(AWKWARD)]
    table = pd.DataFrame(X, columns=AWKWARD[:4])
    metrics = {"=1+1": "accuracy", "$x^$": "roc_auc"}
    results = runner.holdout(
        dict.fromkeys(AWKWARD, "knn"), table, pd.Series(y, name="<b>"), metrics=metrics
    )
    assert_round_trip(results, tmp_path)
    assert set(results.predictions["actual"]) == set(AWKWARD) < set(results.scores["model"])

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<b>" not in page and html.escape("<script>") in page
    assert "\x1b" not in repr(results)
    assert all(label in repr(results) for label in AWKWARD[:4])
    for path in tmp_path.glob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    assert r"\$x^\$" in [axes.get_title() for axes in results.plot("confusion").axes]


def test_the_report_needs_no_network_and_puts_answers_first(cli):
    page = (cli("+experiment=holdout").folder / "report.html").read_text(encoding="utf-8")
    assert {source[:15] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {
        "data:image/png;"
    }
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Answers",
        "Plots",
        "Tables",
        "What was read",
        "To repeat this run",
    ]
    assert "<pre>python -m runner +experiment=holdout</pre>" in page


def test_printing_says_what_was_left_out():
    table = pd.DataFrame(X).add_prefix("x").assign(same=1)
    text = repr(runner.holdout("linear", table, np.where(np.arange(120) < 3, np.nan, Y)))
    assert re.search("^Left out +same", text, re.M) and re.search("^Left out +3 rows", text, re.M)


def test_engines_are_named_only_beside_the_fit_times(cli):
    done = cli("+experiment=holdout model=[linear,svm,tree]")
    page = (done.folder / "report.html").read_text(encoding="utf-8")
    assert "time per fit" in page
    assert not re.search("engine|declined|unchecked", done.out + page.replace(">engine</th>", ""))


def test_saving_never_overwrites(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(runner.InputError, match="never overwritten"):
        runner.holdout("linear", X, Y).save(tmp_path)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ("ridg", {}, '"ridge"'),
        (Ridge, {}, "must be an instance"),
        (Ridge(alpha=-1), {}, "'alpha' parameter"),
        ({"baseline": Ridge()}, {}, "is taken"),
        ("ridge", {"repeat": 3}, '"repeats"'),
        ("ridge", {"folds": 3}, 'no keyword "folds"'),
        ("ridge", {"tune": {"alfa": [1]}}, '"alpha"'),
        ("ridge", {"limits": {"fit": 3}}, '"fits"'),
        ("ridge", {"seed": -1}, "seed"),
    ],
)
def test_bad_arguments(model, keys, message):
    with pytest.raises(runner.InputError, match=message):
        runner.holdout(model, X, Y, **keys)


def test_a_run_of_format_1_opens_whole(tmp_path):
    results = runner.load(STORED)
    assert own(results)["mse"].item() == pytest.approx(16.50002062788149)
    assert len(results.predictions) == 2 * 392 and len(results.comparison) == 6
    assert results.findings[0]["code"] == "score" and results.config["seed"] == 42
    assert (results.save(tmp_path) / "plots" / "residuals.png").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade splitlab"),
        ({"tables": {"../x": {}}}, "outside the run"),
        ({"tables": {"gone": {}}}, "damaged"),
    ],
)
def test_folders_that_cannot_be_opened(change, message, tmp_path):
    manifest = shutil.copytree(STORED, tmp_path / "run") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    with pytest.raises(runner.InputError, match=message):
        runner.load(manifest.parent)
