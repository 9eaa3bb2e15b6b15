import tracemalloc
from itertools import islice

import numpy as np
import pytest
from sklearn import model_selection as sk

from runner import InputError
from runner.splits import (
    Structure,
    bootstrap_plan,
    fold_plan,
    growing_plan,
    inner_splits,
    parse_sizes,
    schedule,
    sized_plan,
)
from tests.reference import sweep_splits

CLASSES = np.repeat([0, 1, 2], [50, 33, 17])
PLANS = {
    "sized": lambda rows, shuffle: sized_plan(rows, [0.4, 0.7], 3, 1, shuffle, "sizes"),
    "growing": lambda rows, shuffle: growing_plan(rows, [0.3, 0.5, 0.8], 3, 1, shuffle, "sizes"),
    "folds": lambda rows, shuffle: fold_plan(rows, [2, 4], 2, 1, shuffle),
}


def assert_same(splits, expected):
    for split, (train, test) in zip(splits, expected, strict=True):
        assert split.train.tolist() == train.tolist()
        assert split.test.tolist() == test.tolist()


def random_structure(seed, kind):
    random = np.random.default_rng(seed)
    n = int(random.integers(60, 150))
    time = np.unique(random.integers(25, size=n), return_inverse=True)[1]
    groups = np.unique(random.integers(15, size=n), return_inverse=True)[1]
    return {
        "plain": Structure(n),
        "classes": Structure(n, classes=random.integers(3, size=n)),
        "groups": Structure(n, random.integers(2, size=n), groups),
        "time": Structure(n, time=time),
        "both": Structure(n, groups=time // 2, time=time),
    }[kind]


@pytest.mark.parametrize("kind", ["plain", "classes", "groups", "time", "both"])
@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize("name", PLANS)
def test_every_plan_keeps_the_two_sides_apart(name, shuffle, kind):
    for seed in range(5):
        rows = random_structure(seed, kind)
        plan = PLANS[name](rows, shuffle)
        splits = list(plan)
        assert [split[4:7] for split in splits] == list(map(tuple, schedule(plan.points).T))
        assert_same(plan, [(split.train, split.test) for split in splits])
        inner = inner_splits(rows, splits[-1], 0)
        assert all({*fold.train, *fold.test} <= set(splits[-1].train) for fold in inner)
        for split in splits + inner:
            assert split.n_train and split.n_test
            assert len({*split.train, *split.test}) == split.n_train + split.n_test
            if rows.groups is not None:
                assert not set(rows.groups[split.train]) & set(rows.groups[split.test])
            if rows.time is not None:
                assert rows.time[split.train].max() < rows.time[split.test].min()


@pytest.mark.parametrize("classes", [None, CLASSES])
def test_a_sweep_draws_what_scikit_learn_draws(classes):
    plan = sized_plan(Structure(100, classes), [0.29, 0.9], 4, 7, True, "sizes")
    expected = sweep_splits(CLASSES, [29, 90], 4, classes is not None, seed=7)
    assert_same(sorted(plan, key=lambda split: split.point), expected)


@pytest.mark.parametrize(
    ("classes", "folds", "repeats", "shuffle", "splitter"),
    [
        (None, 3, 2, True, sk.RepeatedKFold(n_splits=3, n_repeats=2, random_state=5)),
        (CLASSES, 3, 2, True, sk.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=5)),
        (None, 3, 2, False, sk.KFold(3)),
        (CLASSES, 3, 1, False, sk.StratifiedKFold(3)),
        (CLASSES, "loo", 3, True, sk.LeaveOneOut()),
    ],
)
def test_folds_are_scikit_learns(classes, folds, repeats, shuffle, splitter):
    plan = fold_plan(Structure(100, classes), folds, repeats, 5, shuffle)
    assert_same(plan, splitter.split(CLASSES, CLASSES))


def test_distinct_times_give_time_series_split():
    plan = fold_plan(Structure(50, time=np.arange(50)), 4, 3, 0, True)
    assert_same(plan, sk.TimeSeriesSplit(4).split(range(50)))


@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        (0.29, [29]),
        ("0.5:0.95:0.05", list(range(50, 100, 5))),
        (np.linspace(0.5, 0.95, 10), list(range(50, 100, 5))),
        ([0.8, 0.6, 0.8], [60, 80]),
        ("10:50:20", [10, 30, 50]),
        ([20.0, 99], [20, 99]),
    ],
)
def test_sizes_are_exact(sizes, rows):
    plan = sized_plan(Structure(100), parse_sizes(sizes, "sizes"), 1, 0, True, "sizes")
    assert [split.n_train for split in plan] == rows


@pytest.mark.parametrize(
    "sizes",
    ["big", "0.9:0.5:0.1", "0.5:0.9:0", "0.1:0.9:1e-9", [], 0, -0.5, 2.5, [0.5, 20], np.nan],
)
def test_bad_sizes_name_their_key(sizes):
    with pytest.raises(InputError, match=r"^study\.sizes: "):
        parse_sizes(sizes, "study.sizes")


def test_a_growing_plan_nests_fair_samples_of_a_table_sorted_by_class():
    small, large = growing_plan(Structure(100, CLASSES), [0.1, 0.8], 1, 0, True, "sizes")
    assert small.test.tolist() == large.test.tolist()
    assert set(small.train) < set(large.train)
    assert np.bincount(CLASSES[small.train]) == pytest.approx([5, 3.3, 1.7], abs=1)


def test_a_class_of_one_row_falls_back_to_plain_splits():
    plan = sized_plan(Structure(100, np.append(CLASSES[:-1], 3)), [0.8], 2, 0, True, "sizes")
    assert_same(plan, sweep_splits(CLASSES, [80], 2))


def test_automatic_repeats_leave_little_monte_carlo_error():
    plan = sized_plan(Structure(1000), [0.5, 0.8, 0.95], "auto", 0, True, "sizes")
    assert [point.repeats for point in plan.points] == [20, 25, 100]
    assert len(list(plan)) == plan.n_splits == 145


@pytest.mark.parametrize("make", [sized_plan, growing_plan])
def test_splits_are_not_held(make):
    plan = make(Structure(10_000), [0.5, 0.8], 10**9, 0, True, "sizes")
    tracemalloc.start()
    assert sum(1 for _ in islice(plan, 400)) == 400
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 10_000 * 8


@pytest.mark.parametrize("kind", ["plain", "classes", "groups"])
def test_more_repeats_leave_the_earlier_ones_as_they_were(kind):
    rows = random_structure(0, kind)
    for make in (
        lambda repeats: sized_plan(rows, [0.4, 0.9], repeats, 1, True, "sizes"),
        lambda repeats: growing_plan(rows, [0.4, 0.8], repeats, 1, True, "sizes"),
        lambda repeats: fold_plan(rows, [2, 3], repeats, 1, True),
        lambda repeats: bootstrap_plan(rows, repeats, 1),
    ):
        longer = [(split.train, split.test) for split in make(5) if split.repeat < 2]
        assert_same(make(2), longer)


@pytest.mark.parametrize("kind", ["plain", "classes", "groups"])
def test_tuning_keeps_the_copies_of_a_row_on_one_side(kind):
    rows = random_structure(0, kind)
    outer = next(iter(bootstrap_plan(rows, 1, 0)))
    inner = inner_splits(rows, outer, 0)
    assert sorted(np.concatenate([fold.test for fold in inner])) == sorted(outer.train)
    for fold in inner:
        assert not set(fold.train) & set(fold.test)
        assert fold.n_train + fold.n_test == outer.n_train
