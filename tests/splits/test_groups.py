import numpy as np
import pytest
from sklearn import model_selection as sk

import runner
from runner import InputError
from runner.splits import Structure, fold_plan, growing_plan, sized_plan
from tests.reference import estimate, findings, linear_table, own
from tests.splits.test_plans import assert_same

PATIENT = np.repeat(np.arange(30), 4)
ILL = (PATIENT < 6).astype(int)
PATIENTS = Structure(120, ILL, PATIENT)
X, Y = linear_table(120, 1)


@pytest.mark.parametrize("shuffle", [True, False])
def test_folds_of_classes_are_stratified_group_k_fold(shuffle):
    splitter = sk.StratifiedGroupKFold(5, shuffle=shuffle, random_state=3 if shuffle else None)
    assert_same(fold_plan(PATIENTS, 5, 1, 3, shuffle), splitter.split(X, ILL, PATIENT))


@pytest.mark.parametrize("study", [runner.cross_validation, runner.holdout, runner.split_sweep])
def test_the_baseline_has_the_balanced_accuracy_of_chance(study):
    results = study("tree", X, ILL, groups=PATIENT, repeats=3, n_jobs=1)
    assert (own(results, "baseline")["balanced_accuracy"] == 0.5).all()


def test_repeats_differ_though_no_two_groups_tie():
    groups = np.repeat(np.arange(12), np.arange(2, 14))
    splits = list(fold_plan(Structure(len(groups), groups % 2, groups), 3, 4, 0, True))
    assert len({tuple(split.test) for split in splits}) > 9
    assert all(len(set(groups[split.test] % 2)) == 2 for split in splits)


def test_very_many_groups_are_stratified_too():
    groups = np.repeat(np.arange(50_000), 2)
    rare = (groups % 5000 == 0).astype(int)
    splits = list(fold_plan(Structure(len(groups), rare, groups), 5, 1, 0, True))
    assert [(split.n_test, rare[split.test].sum()) for split in splits] == [(20_000, 4)] * 5


def test_a_class_in_fewer_groups_than_folds_is_reported():
    results = runner.cross_validation("tree", X, PATIENT < 3, groups=PATIENT, n_jobs=1)
    assert "only 3 groups" in findings(results, "class_in_few_groups")[0]["message"]


def test_random_splits_are_group_shuffle_split_where_both_sides_have_every_class():
    draws = sk.GroupShuffleSplit(60, train_size=27, test_size=3, random_state=2)
    pairs = list(draws.split(X, groups=PATIENT))
    assert_same(sized_plan(Structure(120, None, PATIENT), [0.9], 60, 2, True, "sizes"), pairs)
    whole = [(train, test) for train, test in pairs if len(set(ILL[test])) == 2]
    assert 10 < len(whole) < 50
    assert_same(sized_plan(PATIENTS, [0.9], len(whole), 2, True, "sizes"), whole)


def test_one_test_group_cannot_hold_both_classes():
    splits = list(sized_plan(PATIENTS, [0.97], 40, 0, True, "sizes"))
    assert {tuple(ILL[split.test]) for split in splits} == {(0,) * 4, (1,) * 4}


def test_a_learning_curve_starts_with_every_class():
    for split in growing_plan(PATIENTS, [0.1, 0.8], 20, 0, True, "sizes"):
        assert set(ILL[split.train]) == {0, 1}


@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize("make", [sized_plan, growing_plan])
def test_sizes_can_count_groups(make, shuffle):
    groups = np.random.default_rng(0).integers(20, size=300)
    plan = make(Structure(300, groups=groups, unit="groups"), [1, 5, 19], 1, 0, shuffle, "sizes")
    for split, size in zip(plan, [1, 5, 19], strict=True):
        assert len(set(groups[split.train])) == size
        assert split.n_train == np.isin(groups, groups[split.train]).sum()


def test_a_learning_curve_in_groups():
    results = runner.learning_curve("ridge", X, Y, groups=PATIENT, sizes=[1, 10, 20], unit="groups")
    assert estimate(results, "mse")["train_size"].tolist() == [1, 10, 20]
    assert own(results)["n_train"].unique().tolist() == [4, 40, 80]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sizes": [2, 3]}, "2 counts rows, and a group has 4 on average.*unit"),
        ({"sizes": [5, 30], "unit": "groups"}, "no test group of 30 groups.*at most 29 groups"),
        ({"unit": "group"}, 'Did you mean "groups"'),
        ({"unit": "groups", "groups": None}, "no groups to count"),
    ],
)
def test_sizes_that_do_not_suit_the_groups(keys, message):
    with pytest.raises(InputError, match=message):
        runner.learning_curve("ridge", X, Y, **{"groups": PATIENT} | keys)


@pytest.mark.parametrize("keys", [{"groups": PATIENT % 6}, {"groups": PATIENT % 10, "cv": 2}])
def test_a_curve_on_few_groups_skips_only_a_presets_smallest_sizes(keys):
    results = runner.learning_curve("linear", X, Y, **keys)
    group_rows = (keys["groups"] == 0).sum()
    assert own(results)["n_train"].min() == group_rows
    assert "starts at 0.2" in findings(results, "skipped")[0]["message"]
    with pytest.raises(InputError, match="leaves no training group"):
        runner.learning_curve("linear", X, Y, sizes=[0.1, 0.5], **keys)
