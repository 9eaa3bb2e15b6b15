"""The audit's further studies, and what it concludes from them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import runner
from runner.data import from_arrays
from runner.findings.audit import expected_follow_ups
from runner.study import StudyConfig
from tests.findings.test_findings import DATA_WARNINGS, clean
from tests.reference import estimate, findings, linear_table


def patients(seed=0):
    """Ten visits each, which a forest can recognise by their features."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.arange(300) // 10)
    X = pd.DataFrame(random.normal(size=(30, 4))[who] + random.normal(0, 0.1, (300, 4))).add_prefix(
        "x"
    )
    return X, random.normal(size=30)[who] + random.normal(0, 0.3, 300), who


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


def test_a_proven_leak_leads_with_the_honest_score_and_governs_the_other_answers():
    X, y, who = patients()
    results = runner.audit(["knn", "ridge"], X.assign(patient_id=who), y, repeats=1)
    grouped = runner.cross_validation(["knn", "ridge"], X, y, groups=who)
    first, best = results.findings[0], findings(grouped, "score")[0]
    assert first["code"] == "group_leak" and first["message"].startswith("The honest score")
    assert first["numbers"]["honest_score"] == pytest.approx(best["numbers"]["estimate"])
    assert first["numbers"]["baseline"] == pytest.approx(best["numbers"]["baseline"])
    assert findings(results, "score")[0]["model"] == best["model"] == "ridge"
    assert estimate(results, "mse", "knn")["estimate"].item() < best["numbers"]["estimate"] / 3
    for name in ("split_sweep", "learning_curve"):
        assert results.parts[name].manifest["data"]["group"] == "patient_id"
    assert "flattered by a leak" in repr(results) and "Honest scores" in repr(results)
    page = results._repr_html_()
    assert page.index("Cross-validation grouped by patient_id") < page.index(
        "Flattered by the leak"
    )


def test_duplicates_that_cost_nothing_become_a_note():
    X, y = clean(n=600)
    rows = np.random.default_rng(0).permutation(np.arange(620) % 600)
    results = runner.audit("linear", X.iloc[rows], y[rows], repeats=1)
    assert findings(results, "duplicates")[0]["level"] == "info"
    assert results.findings[0]["code"] == "score"


def test_an_audit_of_a_large_table_makes_fewer_fits():
    def full_size_fits(n_rows):
        data = from_arrays(*linear_table(n_rows, 1))
        sweep, curve = expected_follow_ups(("sizes",), data, StudyConfig(sizes=[0.5, 0.7, 0.9]))
        return sum(each.repeats * sum(each.sizes) for each in (sweep, curve))

    assert full_size_fits(100_000) < 20 < 60 < full_size_fits(500)


def test_leaks_add_up_to_one_honest_score():
    X, y = clean(n=150)
    rows = np.random.default_rng(0).permutation(np.arange(300) % 150)
    results = runner.audit("tree", X.assign(paid=3 * y).iloc[rows], y[rows], repeats=1)
    assert [each["code"] for each in results.findings[:3]] == ["target_leak", "duplicates", "score"]
    assert sum("honest score" in each["message"] for each in results.findings) == 1
    honest = results.parts["deduplicated"]
    assert honest.manifest["data"]["columns"] == {"number": list("abcd")}
    score = estimate(honest, "mse", "tree")["estimate"].item()
    assert results.findings[0]["numbers"]["honest_score"] == score > 1


def test_a_useful_category_is_no_proven_leak():
    (X, y), random = clean(), np.random.default_rng(0)
    shop = random.permutation(np.arange(300) % 30)
    X["shop"] = [f"shop {each}" for each in shop]
    results = runner.audit("linear", X, y + 3 * random.normal(size=30)[shop], repeats=1)
    assert not findings(results, "group_leak")[0]["numbers"]["proven"]
    assert results.parts["split_sweep"].manifest["data"]["group"] is None


def test_an_audit_of_a_panel_weighs_time_and_groups():
    (X, y), time, firm = clean(), np.arange(300) // 6, np.arange(300) % 6
    results = runner.audit("tree", X, y + time / 2, time=time, groups=firm, gap=2)
    assert not findings(results, "skipped")
    assert {"ungrouped", "shuffled"} < set(results.parts)
    assert findings(results, "drift") and not findings(results, "overfit")


def test_an_audit_keeps_to_given_splits():
    X, y = clean()
    results = runner.audit("linear", X, y + np.linspace(0, 3, 300), cv=KFold(3))
    assert list(results.parts) == ["learning_curve"]
    assert findings(results, "skipped")[0]["numbers"] == {"study": "split_sweep"}
    assert not findings(results, "row_order")


def test_a_leaky_column_of_an_array_is_measured_for_named_models_alone():
    X, y = linear_table()
    leaky = np.column_stack([X, 3 * y])
    first = runner.audit("linear", leaky, y, repeats=1).findings[0]
    score = findings(runner.cross_validation("linear", X, y), "score")[0]["numbers"]["estimate"]
    assert first["numbers"]["honest_score"] == pytest.approx(score)
    own = runner.cross_validation(LinearRegression(), leaky, y, measure_leaks=True)
    assert findings(own, "skipped")[0]["numbers"]["study"] == "without_leak"
