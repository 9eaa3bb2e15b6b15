from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, permutation_test_score

import runner
from runner import InputError
from runner.data import from_arrays
from runner.studies import STUDIES, StudyConfig
from tests.reference import findings, linear_table

X, Y = linear_table(60, noise=8)
GROUPS = np.arange(60) // 3


def plan(y, groups=None, seed=0, **keys):
    data = from_arrays(np.random.default_rng(0).normal(size=(len(y), 1)), y, groups=groups)
    options = replace(StudyConfig("permutation_test", permutations=19, folds=3), **keys)
    return STUDIES["permutation_test"](data, (), options, seed).plan, data.y


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
def test_a_regression_equals_permutation_test_score(engine):
    results = runner.permutation_test(
        Ridge(), X, Y, permutations=20, folds=3, metrics="r2", engine=engine, n_jobs=1
    )
    cv = KFold(3, shuffle=True, random_state=0)
    score, null, p_value = permutation_test_score(Ridge(), X, Y, cv=cv, n_permutations=20)
    np.testing.assert_allclose(results.permutations["r2"], null, 1e-9)
    numbers = findings(results, "permutation")[0]["numbers"]
    assert (numbers["score"], numbers["p_value"]) == pytest.approx((score, p_value))


@pytest.mark.parametrize("repeats", [1, 2])
def test_permuted_classes_are_fitted_and_scored_on_stratified_folds(repeats):
    y, keys = Y > 3, {"permutations": 2, "repeats": repeats}
    results = runner.permutation_test(LogisticRegression(), X, y, folds=3, n_jobs=1, **keys)
    accuracies = []
    for split in (split for split in plan(y, **keys)[0] if split.target is not None):
        assert split.target[split.test].sum() == pytest.approx(y.sum() / 3, abs=0.99)
        model = LogisticRegression().fit(X[split.train], split.target[split.train])
        accuracies.append(model.score(X[split.test], split.target[split.test]))
    null = np.reshape(accuracies, (2, -1)).mean(axis=1)
    np.testing.assert_allclose(results.permutations["accuracy"], null)


@pytest.mark.parametrize("y", [Y, Y > 0])
def test_permutations_share_their_arrays(y):
    permuted = [split for split in plan(y)[0] if split.target is not None]
    assert len({(id(split.train_rows), id(split.test)) for split in permuted}) == 3
    assert len({id(split.target) for split in permuted}) == 19


def test_groups_of_one_label_swap_it_whole():
    groups = np.repeat(np.arange(12), np.arange(1, 13))
    for split in list(plan(groups + 0.5, groups)[0])[3:]:
        assert len(set(zip(groups, split.target, strict=True))) == len(set(split.target)) == 12


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("groups", ["none", "one label", "mixed", "mixed and uneven"])
def test_p_values_are_uniform_on_noise(groups, classes):
    """Groups show in both the column and the target, which have nothing else in common."""
    random, p_values = np.random.default_rng(0), []
    for seed in range(100):
        sizes = random.integers(2, 9, 18) if groups in ("one label", "mixed and uneven") else 4
        codes = np.arange(48) if groups == "none" else np.repeat(np.arange(18), sizes)
        x, y = random.normal(size=(2, codes.max() + 1))[:, codes]
        x, y = x + 0.3 * random.normal(size=len(x)), y + ("mixed" in groups) * random.random(len(y))
        y = y > 0.25 + 0.5 * ("mixed" in groups) if classes else y
        splits, y = plan(y, None if groups == "none" else codes, seed)
        errors = np.zeros(20)
        for split in splits:
            target, train = y if split.target is None else split.target, split.train
            centred = x - x[train].mean()
            slope = centred[train] @ target[train] / (centred[train] @ centred[train])
            residuals = (target - target[train].mean() - slope * centred)[split.test]
            errors[split.point * (1 + split.repeat)] += np.mean(residuals**2)
        p_values.append(np.mean(errors <= errors[0]))
    assert stats.kstest(np.array(p_values) - random.random(100) / 20, "uniform").pvalue > 0.01


def test_a_link_between_groups_is_found():
    random = np.random.default_rng(0)
    level = random.normal(size=20)[GROUPS]
    x, y = level + 0.3 * random.normal(size=(2, 60))
    results = runner.permutation_test("ridge", x[:, None], y, groups=GROUPS, permutations=99)
    assert findings(results, "permutation")[0]["numbers"]["p_value"] == 0.01


def test_ties_count_against_a_model():
    results = runner.permutation_test("tree", np.c_[GROUPS % 2], Y > 12, permutations=9, n_jobs=1)
    assert findings(results, "permutation")[0]["numbers"]["p_value"] == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time": np.arange(60)}, "dependence in time"),
        ({"permutations": 0}, "^permutations: 0 is not"),
        ({"folds": [3, 5]}, "takes one value"),
        ({"sample_weight": 1.0 + (Y > 0)}, "follow the classes"),
    ],
)
def test_what_would_give_a_wrong_p_value_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        runner.permutation_test("linear", X, Y > 0, **keys)


def test_a_stored_run_shows_the_null_distribution(cli):
    done = cli("+experiment=permutation_test study.permutations=99")
    assert "linear beats chance (p = 0.010)" in done.out
    assert (len(done.results.permutations), len(done.results.scores)) == (99, 20)
    assert (done.folder / "plots/permutations.png").exists()
