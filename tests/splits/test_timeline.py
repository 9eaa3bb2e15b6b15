from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

import runner
from runner import InputError
from runner.splits import Structure, fold_plan, growing_plan, inner_splits, sized_plan
from tests.reference import assert_same_scores, estimate, findings, linear_table, own
from tests.splits.test_plans import assert_same

DAYS = pd.date_range("2021-01-01", periods=200)
X, Y = linear_table(200)


def dated(dates, **keys):
    times = np.asarray(dates, "datetime64[us]")
    return Structure(len(times), time=np.unique(times, return_inverse=True)[1], times=times, **keys)


def spans(plan):
    return [(each.train[0], each.train[-1], each.test[0], each.test[-1]) for each in plan]


@pytest.mark.parametrize("horizon", [None, 1, 14])
@pytest.mark.parametrize("window", [None, 30])
@pytest.mark.parametrize("gap", [0, 7])
@pytest.mark.parametrize(
    "written", [int, "{}d".format, timedelta, lambda n: np.timedelta64(n, "D")]
)
def test_folds_are_time_series_split(written, gap, window, horizon):
    keys = {"gap": gap, "window": window, "horizon": horizon}
    rows = dated(DAYS, **{key: written(days) for key, days in keys.items() if days is not None})
    splitter = TimeSeriesSplit(4, gap=gap, max_train_size=window, test_size=horizon)
    assert_same(fold_plan(rows, 4, 1, 0, True), splitter.split(DAYS))


def test_scores_equal_scikit_learns():
    results = runner.cross_validation(Ridge(), X, Y, time=DAYS, gap="1w", window=50, horizon="2w")
    splitter = TimeSeriesSplit(5, gap=7, max_train_size=50, test_size=14)
    assert_same_scores(results, Ridge(), X, Y, splitter)
    for row, (train, test) in zip(results.splits.itertuples(), splitter.split(X), strict=True):
        assert row[-4:] == tuple(DAYS[[train[0], train[-1], test[0], test[-1]]])


def test_durations_follow_the_clock_where_times_are_irregular():
    random = np.random.default_rng(0)
    dates = DAYS[0] + pd.to_timedelta(random.integers(24 * 200, size=900), "h")
    rows = dated(dates, gap="3d", window="4w", horizon="10d")
    for before, split in zip(range(4, -1, -1), fold_plan(rows, 5, 1, 0, True), strict=True):
        end = dates.max() - timedelta(10 * before)
        assert set(split.test) == set(
            np.flatnonzero((dates > end - timedelta(10)) & (dates <= end))
        )
        past = dates < dates[split.test].min() - timedelta(3)
        recent = dates > dates[past].max() - timedelta(28)
        assert set(split.train) == set(np.flatnonzero(past & recent))


def test_months_follow_the_calendar():
    plan = sized_plan(dated(DAYS, horizon="1mo", origins=2), [0.5], 1, 0, True, "size")
    assert [(DAYS[each.test[0]].month, each.n_test) for each in plan] == [(5, 31), (6, 30)]


def test_a_holdout_rolls_forward():
    def holdout(repeats=1, **keys):
        return spans(sized_plan(dated(DAYS, **keys), [0.7], repeats, 0, True, "size"))

    assert holdout() == [(0, 139, 140, 199)]
    assert holdout(origins=2) == holdout(2) == [(0, 139, 140, 169), (0, 169, 170, 199)]
    assert holdout(origins=2, horizon="1w", gap=3) == [(0, 139, 143, 149), (0, 146, 150, 156)]
    assert holdout(2, horizon=10, window=50) == [(90, 139, 140, 149), (120, 169, 170, 179)]


def test_a_learning_curve_trains_on_the_latest_rows_at_each_origin():
    plan = growing_plan(dated(DAYS, horizon="2w"), [0.1, 0.8], 30, 0, True, "sizes")
    assert spans(plan) == [
        *[(140, 159, 160, 173), (0, 159, 160, 173)],
        *[(154, 173, 174, 187), (14, 173, 174, 187)],
    ]


def test_a_sweep_repeats_on_the_table_as_it_stood_earlier():
    def sweep(sizes):
        return spans(sized_plan(dated(DAYS), sizes, 2, 0, True, "sizes"))

    assert sweep([0.5, 0.9]) == [
        *[(0, 99, 100, 199), (0, 179, 180, 199)],
        *[(0, 94, 95, 189), (0, 170, 171, 189)],
    ]
    assert sweep([50, 160]) == [
        *[(0, 49, 50, 199), (0, 159, 160, 199)],
        *[(20, 69, 70, 199), (20, 179, 180, 199)],
    ]


def test_a_learning_curve_finds_that_old_history_hurts():
    X, y = linear_table(1500)
    y[:850] *= -1
    results = runner.learning_curve("ridge", X, y, time=np.arange(1500))
    assert estimate(results, "mse")[["ci_low", "ci_high"]].notna().all(axis=None)
    assert findings(results, "more_data")[0]["numbers"]["recommended"] <= 0.3


def test_tuning_keeps_the_gap():
    rows = dated(DAYS, gap="30d")
    *_, outer = fold_plan(rows, 3, 1, 0, True)
    inner = inner_splits(rows, outer, 0)
    assert [fold.test[0] - fold.train[-1] for fold in inner] == [31] * 4


def test_a_panel_is_split_by_time():
    month, shop = np.divmod(np.arange(200), 10)
    results = runner.cross_validation(Ridge(), X, Y, time=month, groups=shop, folds=3)
    pairs = [(np.arange(stop), np.arange(stop, stop + 50)) for stop in (50, 100, 150)]
    assert_same_scores(results, Ridge(), X, Y, pairs)
    assert "known groups" in findings(results, "panel")[0]["message"]


def test_a_group_that_spans_a_split_does_not_train():
    rows = Structure(40, groups=np.arange(40) // 3, time=np.arange(40))
    assert spans(fold_plan(rows, 3, 1, 0, True))[0] == (0, 8, 10, 19)


def test_repeats_are_origins_or_are_refused():
    assert len(own(runner.holdout("ridge", X, Y, time=DAYS, repeats=4))) == 4
    with pytest.raises(InputError, match="at most 5, not 50"):
        runner.holdout("ridge", X, Y, time=DAYS, repeats=50)
    with pytest.raises(InputError, match="forward in one way only"):
        runner.cross_validation("ridge", X, Y, time=DAYS, repeats=3)


@pytest.mark.parametrize(
    ("study", "keys", "message"),
    [
        ("holdout", {"gap": 3, "time": None}, "^gap: it needs the rows' times"),
        ("holdout", {"gap": -1}, "^gap: -1 is neither"),
        ("holdout", {"window": 0}, "^window: 0 is neither"),
        ("holdout", {"horizon": "1m"}, "30min.*3mo"),
        ("holdout", {"horizon": "7d", "time": np.arange(200)}, "holds no dates"),
        ("holdout", {"horizon": "1y"}, "^horizon: 1y is longer"),
        ("holdout", {"gap": "1y"}, "^gap: 1y leaves no test row"),
        ("holdout", {"origins": 0}, "^origins: 0 is not"),
        ("holdout", {"origins": 9, "horizon": "1w"}, "^origins: only 7 fit"),
        ("cross_validation", {"horizon": 60}, "only 3 of 5 folds"),
        ("cross_validation", {"cv": TimeSeriesSplit(), "gap": 1}, "gives the splits"),
    ],
)
def test_keys_that_do_not_suit_the_times(study, keys, message):
    with pytest.raises(InputError, match=message):
        getattr(runner, study)("ridge", X, Y, **{"time": DAYS} | keys)


def test_a_stored_run_has_each_splits_dates_and_a_plot(cli, houses):
    done = cli(
        "+experiment=holdout dataset=file dataset.path=houses.csv dataset.target=price "
        "dataset.time=sold study.horizon=7d study.gap=2d study.origins=2"
    )
    splits = done.results.splits
    assert len(splits) == 2
    assert (splits["test_start"] - splits["train_end"] > timedelta(2)).all()
    assert f"{splits['test_end'].iloc[-1]:%Y-%m-%d}" in done.out
    assert (done.folder / "plots/splits.png").exists()


def test_a_panel_says_how_to_make_its_group_a_feature():
    month, shop = np.divmod(np.arange(200), 10)
    table = pd.DataFrame({"x": X[:, 0], "month": month, "shop": [f"s{each}" for each in shop]})
    for features in (None, ["x", "shop"]):
        results = runner.holdout(
            "ridge", table, Y + 5 * shop, time="month", groups="shop", features=features
        )
        assert ("not a feature" in findings(results, "panel")[0]["message"]) == (not features)
        assert (own(results)["r2"].item() > 0.9) == bool(features)
