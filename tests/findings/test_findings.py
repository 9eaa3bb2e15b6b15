import numpy as np
import pandas as pd
import pytest

import runner
from tests.reference import estimate, findings, linear_table, own

DATA_WARNINGS = {
    "missing_marker",
    "rare_class",
    "row_order",
    "duplicates",
    "target_leak",
    "group_leak",
    "heavy_tails",
}


def clean(seed=0, n=300):
    X, y = linear_table(n, 4, seed)
    return pd.DataFrame(X, columns=list("abcd")), y


def warned(results):
    return {each["code"] for each in results.findings if each["level"] == "warning"}


def planted(problem):
    (X, y), random = clean(), np.random.default_rng(1)
    return {
        "drift": (X, y + np.linspace(0, 3, 300)),
        "neighbours": (X, y + 2 * random.normal(size=60).repeat(5)),
        "copies": (X.iloc[(rows := random.permutation(np.arange(300) % 270))], y[rows]),
        "alone": (X.assign(leak=np.exp(y) + random.normal(0, 1e-4, 300)), y),
        "sum": (X.assign(part=y - X["a"]), y),
        "class": (X.assign(leak=np.where(y > 0, "paid", "open")), y > 0),
        "tails": (X, y + 3 * random.standard_t(2.5, 300)),
        "rare": (X, np.where(np.arange(300) % 100 == 7, "odd", np.where(y > 0, "up", "down"))),
    }[problem]


@pytest.mark.parametrize(
    ("problem", "code", "words"),
    [
        ("drift", "row_order", "Row order carries signal"),
        ("neighbours", "row_order", "Row order carries signal"),
        ("copies", "duplicates", "30 of 300 rows"),
        ("alone", "target_leak", "leak gives"),
        ("sum", "target_leak", "a and part give"),
        ("class", "target_leak", "leak gives"),
        ("tails", "heavy_tails", "kurtosis"),
        ("rare", "rare_class", "odd (3 rows)"),
    ],
)
def test_each_check_fires_on_its_problem(problem, code, words):
    results = runner.cross_validation("linear", *planted(problem))
    assert code in warned(results)
    assert words in findings(results, code)[0]["message"]


@pytest.mark.parametrize("kind", ["numbers", "classes", "coarse"])
def test_clean_tables_rarely_draw_a_warning(kind):
    alarms = 0
    for seed in range(40):
        X, y = clean(seed, 150)
        table = (X > 0) * 1.0 if kind == "coarse" else X
        results = runner.cross_validation("ridge", table, y if kind == "numbers" else y > 0)
        alarms += bool(warned(results) & (DATA_WARNINGS | {"overfit", "underfit", "imbalance"}))
    assert alarms <= 2


@pytest.mark.parametrize(("column", "marker"), [("a", -999), ("a", 9999), ("b", 0), ("y", -999)])
def test_a_marker_of_missing_values_comes_first(column, marker):
    X, y = clean()
    table = X.assign(y=y, b=X["b"] + 50)
    table.loc[np.random.default_rng(0).choice(300, 15, replace=False), column] = marker
    results = runner.cross_validation("linear", table.drop(columns="y"), table["y"])
    first = results.findings[0]
    assert (first["code"], first["level"]) == ("missing_marker", "warning")
    assert first["numbers"] == {"value": marker, "columns": [column], "counts": [15]}
    assert not findings(results, "underfit")


def test_flags_counts_and_areas_that_are_often_zero_hold_no_marker():
    (X, y), random = clean(), np.random.default_rng(0)
    X = X.assign(
        flag=random.integers(0, 2, 300) * 100,
        count=random.poisson(1, 300),
        area=np.where(X["a"] > -1, random.uniform(200, 900, 300), 0),
        percent=np.minimum(random.integers(0, 130, 300), 99),
    )
    assert not findings(runner.cross_validation("linear", X, y), "missing_marker")


@pytest.mark.parametrize("task", ["numbers", "classes"])
@pytest.mark.parametrize(("error_left", "noted"), [(0.06, True), (0.2, False)])
def test_one_very_strong_column_gets_a_question(task, error_left, noted):
    (X, y), random = clean(n=1000), np.random.default_rng(1)
    if task == "numbers":
        X["late"] = y + random.normal(0, y.std() * np.sqrt(error_left / (1 - error_left)), 1000)
    else:
        y = y > np.median(y)
        X["late"] = np.where(y ^ (random.random(1000) < error_left / 2), "paid", "open")
    found = findings(runner.holdout("linear", X, y), "target_leak")
    assert [(each["level"], each["numbers"]["columns"]) for each in found] == [
        ("info", ["late"])
    ] * noted


def test_rows_with_different_names_are_not_duplicates(cli, workdir):
    X, y = clean(n=150)
    table = pd.concat([X.assign(y=y)] * 2).sample(frac=1, random_state=0)
    for name, values, copies in (
        ("name", [f"Person {n}, Mr. {n * 7}" for n in range(300)], False),
        ("index", range(300), True),
    ):
        table.assign(**{name: values}).to_csv(workdir / "t.csv", index=False)
        done = cli("+experiment=holdout dataset=file dataset.path=t.csv dataset.target=y")
        assert bool(findings(done.results, "duplicates")) == copies


def test_only_copies_across_a_fixed_test_set_count():
    X, y = clean()
    twice = np.arange(240) % 200
    within = runner.holdout("linear", X.iloc[twice], y[twice], test=(X[200:], y[200:]))
    assert not findings(within, "duplicates")
    across = runner.holdout("linear", X[:230], y[:230], test=(X[200:], y[200:]))
    assert findings(across, "duplicates")[0]["numbers"]["count"] == 30


def test_noise_does_not_beat_the_baseline_under_leave_one_out():
    results = runner.cross_validation("knn", linear_table(60)[0], np.arange(60) % 2, folds="loo")
    assert not findings(results, "comparison")[0]["numbers"]["decided"]
    for metric in ("accuracy", "roc_auc"):
        assert estimate(results, metric, "baseline")["estimate"].item() == 0.5


def test_r2_on_later_rows_is_judged_by_their_own_spread():
    time = np.arange(300)
    y = time / 10 + np.random.default_rng(0).normal(size=300)
    results = runner.cross_validation("knn", time[:, None], y, time=time)
    folds = own(results)["r2"]
    assert folds.min() < estimate(results, "r2")["estimate"].item() < folds.max() < 0
    assert estimate(results, "r2", "baseline", "train")["estimate"].item() == pytest.approx(0)
