import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import runner
from runner import InputError
from tests.reference import findings, linear_table, mixed_table, preprocessed

FOLDS = KFold(5, shuffle=True, random_state=0)


def simulated(seed, n=200):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 6)), columns=list("abcdef"))
    return X, X["a"] - X["b"] + random.normal(size=n)


def verdict(results):
    return findings(results, "columns")[0]["numbers"]


@pytest.mark.parametrize("named", [True, False])
def test_scores_equal_those_without_the_columns(named):
    X, y = mixed_table()
    sets = {"gappy": ["a", "b"], "zone": ["zone"]}
    model = "ridge" if named else preprocessed(Ridge())
    results = runner.ablation({"m": model}, X, y, columns=sets, repeats=1, n_jobs=1)
    scores, means = results.scores.query("model == 'm' and subset == 'test'"), {}
    for name, columns in ({"(nothing)": []} | sets).items():
        left = X.drop(columns=columns)
        theirs = -cross_val_score(
            preprocessed(Ridge()), left, y, cv=FOLDS, scoring="neg_mean_squared_error"
        )
        np.testing.assert_allclose(scores.query("without == @name")["mse"], theirs, 1e-9)
        means[name] = theirs.mean()
    table = results.ablation.query("metric == 'mse'")
    assert table["without"].tolist() == ["gappy", "zone"]
    np.testing.assert_allclose(table["loss"], [means[name] - means["(nothing)"] for name in sets])
    assert ((table["ci_low"] < table["loss"]) & (table["loss"] < table["ci_high"])).all()


def test_a_users_estimator_on_an_array():
    X, y = linear_table()
    scores = runner.ablation(Ridge(), X, y, columns=[3]).scores.query(
        "model == 'Ridge' and subset == 'test'"
    )
    theirs = cross_val_score(Ridge(), X[:, :3], y, cv=FOLDS)
    np.testing.assert_allclose(scores["r2"].tail(5), theirs, 1e-9)


def test_it_finds_the_columns_in_use_and_seldom_another():
    named = [
        set(verdict(runner.ablation("ridge", *simulated(seed), metrics="mse"))["needed"])
        for seed in range(40)
    ]
    assert np.mean([each >= {"a", "b"} for each in named]) >= 0.95
    assert np.mean([bool(each - {"a", "b"}) for each in named]) <= 0.05


def test_higher_is_better_and_classes():
    X, y = simulated(0, 500)
    results = runner.ablation("linear", X, y > 0, columns=["a", "c"], metrics="roc_auc", n_jobs=1)
    assert verdict(results)["needed"] == ["a"]
    assert results.ablation["loss"].iloc[0] > 0.05


def test_correlated_columns_cover_for_each_other():
    X, y = simulated(0)
    X = X.assign(a2=X["a"] + 0.05 * X["f"], c2=X["c"] + 0.05 * X["e"])
    numbers = verdict(runner.ablation("ridge", X, y))
    assert (numbers["needed"], numbers["covering"]) == (["b"], [["a", "a2"]])
    assert "a" not in numbers["negligible"]
    message = findings(runner.ablation("ridge", X, y, columns="a"), "columns")[0]["message"]
    assert "a and a2 are strongly correlated" in message


def test_a_column_that_does_harm_is_named():
    X, _ = simulated(0, 500)
    results = runner.ablation("knn", X[["a", "b", "c"]], X["a"] - X["b"], n_jobs=1)
    assert verdict(results)["harmful"] == ["c"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["aa"], 'no "aa". Did you mean "a"'),
        ({"all": list("abcdef")}, "but not all"),
        ({"none": []}, "some of the columns"),
        ([], "name columns"),
    ],
)
def test_bad_columns_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        runner.ablation("ridge", *simulated(0), columns=columns)


def test_a_category_or_a_date_goes_as_a_whole(cli, houses):
    done = cli("+experiment=ablation dataset=file dataset.path=houses.csv dataset.target=price")
    table = done.results.ablation.query("metric == 'mse'")
    assert table["without"].tolist()[:2] == ["area", "zone"]
    assert set(table["without"]) == {"area", "zone", "age", "street", "sold"}
    assert (done.folder / "plots/ablation.png").exists()
