import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn import model_selection as sk
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from tests.estimators import Spy
from tests.reference import findings, linear_table, own

X, Y = linear_table()
GROUPS = np.random.default_rng(0).permutation(np.arange(120) // 6)
SPY_OF_COPIES = make_pipeline(StandardScaler(with_mean=False, with_std=False), Spy())
SEARCH = sk.GridSearchCV(Spy(), {"alpha": [1, 2]}, cv=3)


def test_inner_splits_that_cannot_follow_the_groups_draw_a_warning():
    bagged = ensemble.BaggingRegressor(RidgeCV(), 2)
    results = runner.holdout(bagged, X, Y, groups=np.arange(120) // 4)
    assert "RidgeCV makes inner splits" in findings(results, "fit_warning")[0]["message"]


def test_a_shuffled_inner_splitter_is_seeded():
    search = sk.GridSearchCV(Ridge(), {"alpha": np.arange(1, 20)}, cv=sk.KFold(2, shuffle=True))
    first, again = (runner.cross_validation(search, X, Y, folds=3).scores for _ in range(2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (Spy(), {"tune": {"alpha": [1, 2]}}),
        (SEARCH, {}),
        (TransformedTargetRegressor(make_pipeline(SEARCH)), {}),
        (ensemble.VotingRegressor([("search", SEARCH)]), {}),
        (ensemble.StackingRegressor([("spy", SPY_OF_COPIES)], Ridge()), {}),
    ],
    ids=["tune", "search", "wrapped", "voting", "stacking"],
)
def test_inner_splits_take_whole_groups(model, keys):
    Spy.seen.clear()
    runner.cross_validation(model, np.column_stack([GROUPS, X]), Y, groups=GROUPS, n_jobs=1, **keys)
    assert len(Spy.seen) >= 30
    assert all((pd.Series(seen).value_counts() == 6).all() for seen in Spy.seen)


def inner_training_rows(cv, **keys):
    """The rows of the first holdout's inner fits, then those of its refit, and the results."""
    Spy.seen.clear()
    search, table = sk.GridSearchCV(Spy(), {"alpha": [1]}, cv=cv), np.c_[np.arange(120), X]
    results = runner.holdout(search, table, Y, n_jobs=1, **keys)
    seen = [rows.astype(int) for rows in Spy.seen]
    return seen[: cv.get_n_splits()], seen[cv.get_n_splits()], results


@pytest.mark.parametrize(
    ("cv", "keys"),
    [
        (sk.GroupKFold(3), {"groups": GROUPS}),
        (sk.TimeSeriesSplit(2, gap=20), {"time": np.arange(120)}),
    ],
    ids=["groups", "time"],
)
def test_a_splitter_that_respects_them_is_kept(cv, keys):
    inner, outer, results = inner_training_rows(cv, **keys)
    expected = cv.split(outer, groups=GROUPS[outer] if "groups" in keys else None)
    for rows, (train, _) in zip(inner, expected, strict=True):
        np.testing.assert_array_equal(rows, outer[train])
    assert not findings(results, "fit_warning")


@pytest.mark.parametrize("cv", [sk.KFold(3), sk.GroupKFold(3)], ids=repr)
def test_one_that_does_not_is_replaced_and_the_run_says_so(cv):
    inner, _, results = inner_training_rows(cv, time=np.arange(120))
    assert all(rows.tolist() == list(range(len(rows))) for rows in inner)
    message = findings(results, "fit_warning")[0]["message"]
    assert f"cv={type(cv).__name__} was replaced by folds that respect the time" in message


def test_a_single_calibration_with_time_is_fitted_with_a_warning():
    calibrated = CalibratedClassifierCV(LogisticRegression(), ensemble=False, cv=2)
    results = runner.holdout(calibrated, X, Y > 0, time=np.arange(120))
    assert (own(results)["accuracy"] > 0.7).all()
    assert "cannot be made to respect the time" in findings(results, "fit_warning")[0]["message"]
