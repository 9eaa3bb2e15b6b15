import numpy as np
import pandas as pd
import pytest

import runner
from tests.reference import estimate, findings, linear_table, own

DATA_WARNINGS = {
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


def patients(seed=0):
    """Ten visits each, which a forest can recognise by their features."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.arange(300) // 10)
    X = pd.DataFrame(random.normal(size=(30, 4))[who] + random.normal(0, 0.1, (300, 4))).add_prefix(
        "x"
    )
    return X, random.normal(size=30)[who] + random.normal(0, 0.3, 300), who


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
        alarms += bool(warned(results) & (DATA_WARNINGS | {"overfit", "underfit"}))
    assert alarms <= 2


def test_overfitting_and_underfitting():
    X, y = clean()
    results = runner.cross_validation(["linear", "tree"], X, y)
    assert [each["model"] for each in findings(results, "overfit")] == ["tree"]
    assert not findings(results, "underfit")
    assert warned(runner.cross_validation("linear", X, X["a"] * X["b"] + y / 50)) >= {"underfit"}


def test_a_model_that_fits_noise_is_not_told_to_be_more_flexible():
    X, _ = linear_table(40, 10)
    y = X[:, 0] + np.random.default_rng(1).normal(size=40)
    assert not any(
        findings(runner.holdout("linear", X, y, seed=seed), "underfit") for seed in range(6)
    )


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


def test_a_sweep_over_folds_says_whether_their_number_matters():
    easy = runner.cross_validation("linear", *clean(), folds=[2, 10, "loo"])
    assert findings(easy, "score")[0]["numbers"]["where"] == "folds 10"
    assert not findings(easy, "folds")[0]["numbers"]["matters"]
    starved = runner.cross_validation("linear", *linear_table(60, 26), folds=[2, 10], repeats=5)
    assert findings(starved, "folds")[0]["numbers"]["matters"]


def test_the_split_size_follows_the_rule():
    results = runner.split_sweep("linear", *linear_table(100, 20))
    curve = estimate(results, "mse").set_index("train_size")
    risk = (curve["mean"] - curve["mean"].iloc[-1]) ** 2 + curve["sd"] ** 2 / curve.index
    numbers = findings(results, "split_size")[0]["numbers"]
    assert numbers["recommended"] == risk.idxmin()
    assert numbers["noise"] == pytest.approx(curve["sd"][risk.idxmin()] / np.sqrt(risk.idxmin()))


def test_seed_luck_ranks_the_first_repeat():
    results = runner.holdout("linear", *clean(), repeats=30, metrics=["r2"])
    rank = own(results)["r2"].rank(ascending=False).iloc[0]
    assert findings(results, "seed_luck")[0]["numbers"]["rank"] == rank


def test_more_data():
    starved = findings(
        runner.learning_curve("knn", *linear_table(1500, 8, noise=0.1)), "more_data"
    )[0]
    assert starved["numbers"]["helps"] and starved["numbers"]["gain_low"] > 0
    sated = findings(runner.learning_curve("linear", *linear_table(2000, 2)), "more_data")[0]
    assert sated["message"].startswith("Cannot tell")
    assert sated["numbers"]["gain_low"] < 2 / 1600 / 2 < sated["numbers"]["gain_high"]


def test_an_audit_answers_every_question():
    results = runner.audit(["linear", "knn"], *clean())
    codes = {each["code"] for each in results.findings}
    assert codes >= {"score", "comparison", "split_size", "seed_luck", "more_data"}
    assert not codes & DATA_WARNINGS
    assert list(results.parts) == ["split_sweep", "learning_curve"]


@pytest.mark.parametrize("name", ["patient_id", "who", "ward"])
def test_an_audit_finds_undeclared_groups(name):
    X, y, who = patients()
    X[name] = who if name != "ward" else [f"ward {each}" for each in who]
    leak = findings(runner.audit("knn", X, y, repeats=1), "group_leak")[0]
    assert (leak["level"], leak["numbers"]["column"]) == ("warning", name)
    assert leak["numbers"]["other_score"] > 3 * leak["numbers"]["score"]


def test_an_audit_says_what_declared_groups_prevent():
    X, y, who = patients()
    leak = findings(runner.audit("knn", X, y, groups=who, repeats=1), "group_leak")[0]
    assert leak["level"] == "info"
    assert leak["numbers"]["score"] > 3 * leak["numbers"]["other_score"]


def test_an_audit_weighs_duplicates():
    X, y = clean(n=150)
    rows = np.random.default_rng(0).permutation(np.arange(300) % 150)
    results = runner.audit("tree", X.iloc[rows], y[rows], repeats=1)
    numbers = findings(results, "duplicates")[0]["numbers"]
    assert numbers["count"] == 150 == results.parts["deduplicated"].manifest["data"]["rows"]
    assert numbers["other_score"] > 2 * numbers["score"]
