import numpy as np
import pytest
from sklearn import model_selection as sk
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import runner
from runner import InputError
from tests.reference import assert_same_scores, estimate, findings, linear_table, own

X, Y = linear_table(60)
ROWS, GROUPS = np.arange(60), np.arange(60) % 4
FOLD = np.where(ROWS < 9, -1, ROWS % 3)
DRAWN = np.random.default_rng(0).integers(40, size=(2, 50))
SPLITS = {
    "folds": sk.KFold(3),
    "repeated folds": sk.RepeatedKFold(n_splits=3, n_repeats=2, random_state=1),
    "rows on neither side": sk.ShuffleSplit(3, train_size=25, test_size=15, random_state=1),
    "repeated rows": [(train, np.r_[40:60, 40:45]) for train in DRAWN],
    "rows on both sides": [(ROWS[:40], ROWS[20:])],
    "predefined": sk.PredefinedSplit(FOLD),
    "groups": sk.LeavePGroupsOut(2),
    "time": sk.TimeSeriesSplit(3, gap=2, max_train_size=20, test_size=10),
    "number": 3,
}
MODELS = {
    "regression": {
        "ridge": Ridge(),
        "knn": KNeighborsRegressor(3),
        "boosting": HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=4),
    },
    "classification": {
        "logistic": LogisticRegression(),
        "forest": RandomForestClassifier(3, random_state=0),
    },
}


def scores(**keys):
    return own(runner.cross_validation(Ridge(), X, keys.pop("y", Y), **keys))["mse"].tolist()


def expected(cv, X=X, y=Y):
    found = sk.cross_val_score(Ridge(), X, y, cv=cv, scoring="neg_mean_squared_error")
    return pytest.approx(-found, rel=1e-9)


@pytest.mark.parametrize("task", MODELS)
@pytest.mark.parametrize("name", SPLITS)
def test_scores_equal_cross_validates(name, task):
    cv, y, groups = SPLITS[name], Y if task == "regression" else Y > 0, None
    pairs = cv
    if name == "groups":
        groups, pairs = GROUPS, list(cv.split(X, y, GROUPS))
    results = runner.cross_validation(MODELS[task], X, y, cv=cv, groups=groups, n_jobs=1)
    for label, model in MODELS[task].items():
        assert_same_scores(results, model, X, y, pairs, label, ("mse", "r2", "accuracy", "roc_auc"))


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("repeated folds", [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]),
        ("rows on neither side", [[0, 0], [1, 0], [2, 0]]),
        ("repeated rows", [[0, 0], [0, 1]]),
    ],
)
def test_repeats_and_folds_are_numbered(name, numbers):
    results = runner.cross_validation(Ridge(), X, Y, cv=SPLITS[name])
    assert own(results)[["repeat", "fold"]].to_numpy().tolist() == numbers


def test_an_unseeded_splitter_follows_the_seed_and_is_not_altered():
    cv = sk.KFold(3, shuffle=True)
    assert scores(cv=cv, seed=4) == expected(sk.KFold(3, shuffle=True, random_state=4))
    assert cv.random_state is None
    cv = sk.ShuffleSplit(2, random_state=np.random.RandomState(1))
    assert scores(cv=cv) == scores(cv=cv) == expected(sk.ShuffleSplit(2, random_state=1))


def test_every_model_gets_the_same_splits_of_a_users_own_splitter():
    class Coin:
        def split(self, X, y=None, groups=None):
            heads = np.random.default_rng().permutation(len(X)) < 30
            yield heads, ~heads

    models = {"a": Ridge(), "b": Ridge(solver="lsqr", tol=1e-12)}
    results = runner.cross_validation(models, X, Y, cv=Coin(), n_jobs=1)
    assert own(results, "a")["mse"].item() == pytest.approx(own(results, "b")["mse"].item())


def test_masks_generators_and_negative_positions():
    assert scores(cv=((k != GROUPS, k == GROUPS) for k in range(4))) == expected(
        sk.PredefinedSplit(GROUPS)
    )
    assert scores(cv=[(range(50), range(-10, 0))]) == expected([(ROWS[:50], ROWS[50:])])


@pytest.mark.parametrize("way", ["list", "splitter", "column"])
def test_positions_count_rows_without_a_target_too(way):
    known, cv = ROWS % 7 != 3, sk.PredefinedSplit(FOLD)
    keys = {"list": {"cv": list(cv.split())}, "splitter": {"cv": cv}, "column": {"fold": FOLD}}
    found = scores(y=np.where(known, Y, np.nan), **keys[way])
    assert found == expected(sk.PredefinedSplit(FOLD[known]), X[known], Y[known])


def test_a_given_leave_one_out_is_pooled_like_ours():
    theirs, ours = (
        estimate(runner.cross_validation(Ridge(), X, Y, **keys), "r2")["estimate"].item()
        for keys in ({"cv": sk.LeaveOneOut()}, {"folds": "loo"})
    )
    assert theirs == pytest.approx(ours)


@pytest.mark.parametrize(
    "study", ["holdout", "cross_validation", "ablation", "permutation_test", "audit"]
)
def test_fixed_test_rows(study):
    results = getattr(runner, study)(Ridge(), X[:45], Y[:45], test=(X[45:], Y[45:]))
    assert own(results)["mse"].tolist()[:1] == expected([(ROWS[:45], ROWS[45:])])
    assert estimate(results, "mse")["ci_low"].notna().all()


def test_a_learning_curve_within_given_splits_is_scikit_learns():
    sizes = [0.25, 0.5, 1.0]
    results = runner.learning_curve(Ridge(), X, Y, cv=sk.KFold(3), sizes=sizes, shuffle=False)
    theirs = sk.learning_curve(Ridge(), X, Y, cv=sk.KFold(3), train_sizes=sizes)[2]
    assert own(results)["r2"].tolist() == pytest.approx(theirs.ravel())


def test_a_learning_curve_on_fixed_test_rows_draws_other_training_rows():
    results = runner.learning_curve(
        Ridge(), X[:45], Y[:45], test=(X[45:], Y[45:]), sizes=[10, 45], repeats=3
    )
    few, every = np.reshape(own(results)["mse"], (2, 3))
    assert len(set(few)) == 3
    assert every[:1] == expected([(ROWS[:45], ROWS[45:])])


@pytest.mark.parametrize(
    ("keys", "codes"),
    [
        ({"cv": SPLITS["rows on both sides"]}, ["split_overlap"]),
        ({"cv": sk.KFold(3), "groups": GROUPS}, ["split_overlap"]),
        ({"fold": FOLD, "time": ROWS}, ["tests_on_past"]),
        ({"cv": sk.GroupKFold(4), "groups": GROUPS}, []),
        ({"cv": sk.TimeSeriesSplit(3), "time": ROWS // 5, "groups": GROUPS}, []),
    ],
)
def test_splits_that_leak_are_reported(keys, codes):
    results = runner.cross_validation(Ridge(), X, Y, **keys)
    assert [code for code in ("split_overlap", "tests_on_past") if findings(results, code)] == codes
    assert estimate(results, "mse")["ci_low"].isna().item() == ("split_overlap" in codes)


@pytest.mark.parametrize(
    ("study", "keys", "message"),
    [
        ("cross_validation", {"cv": "loo"}, "neither a splitter"),
        ("cross_validation", {"cv": sk.KFold}, "neither a splitter"),
        ("cross_validation", {"cv": iter([])}, "no split"),
        ("cross_validation", {"cv": (ROWS[:40], ROWS[40:])}, "not two lists of rows"),
        ("cross_validation", {"cv": [([0, 1], [60])]}, "row 60, and the table's last is 59"),
        ("cross_validation", {"cv": [([0.5], [1])]}, "row 0.5"),
        ("cross_validation", {"cv": [([0, 1], [])]}, "split 0 has no test row"),
        ("cross_validation", {"cv": [([True], [False])]}, "mask of 1 rows, not 60"),
        ("cross_validation", {"cv": sk.GroupKFold()}, "needs groups"),
        ("cross_validation", {"cv": sk.KFold(100)}, "KFold cannot split this table"),
        ("cross_validation", {"cv": sk.LeavePOut(10)}, "the limit is"),
        ("cross_validation", {"cv": sk.PredefinedSplit(FOLD[:30])}, "30 rows, and the table 60"),
        ("cross_validation", {"cv": sk.KFold(), "fold": FOLD}, "gives the splits too"),
        ("cross_validation", {"cv": sk.KFold(), "repeats": 2}, "would have no effect"),
        ("holdout", {"fold": FOLD}, "gives 3 folds"),
        ("learning_curve", {"cv": sk.KFold(3), "sizes": [10, 41]}, "more than the 40 rows"),
    ],
)
def test_bad_splits_are_refused(study, keys, message):
    with pytest.raises(InputError, match=message):
        getattr(runner, study)(Ridge(), X, Y, **keys)


def test_splits_from_the_command_line(cli, houses):
    houses.assign(part=houses["id"] % 3).to_csv("houses.csv", index=False)
    table = "dataset=file dataset.path=houses.csv dataset.target=price"
    done = cli(f"+experiment=split_sweep {table} dataset.fold=part")
    assert "dataset.fold: split_sweep makes its own splits" in done.err
    splitter = "'study.cv={_target_:sklearn.model_selection.KFold,n_splits:4}'"
    done = cli(f"+experiment=cross_validation {table} {splitter} plot_formats=[]")
    assert own(done.results)["n_test"].tolist() == [60] * 4


def test_sides_without_weight():
    weights, without, others = (ROWS >= 20) * 1.0, ROWS[:20], ROWS[20:]
    with pytest.raises(InputError, match="every training row of split 0 has weight 0"):
        scores(cv=[(without, others)], sample_weight=weights)
    with pytest.raises(InputError, match="every test row has weight 0"):
        scores(cv=[(others, without)], sample_weight=weights)
    results = runner.cross_validation(Ridge(), X, Y, cv=3, sample_weight=weights)
    assert own(results)["mse"].tolist()[1:] == expected(2, X[20:], Y[20:])
    assert np.isnan(own(results)["mse"].iloc[0])
    assert estimate(results, "mse")["estimate"].item() == pytest.approx(own(results)["mse"].mean())
