import pytest
from scipy import stats
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from runner.models import Model
from tests.reference import linear_table

X, Y = linear_table(60, 12, noise=4)
FOLDS = list(sk.KFold(3, shuffle=True, random_state=0).split(X))
SEARCH = sk.GridSearchCV(Ridge(), [{"alpha": [1, 10]}, {"alpha": [10, 30]}], cv=2)


@pytest.mark.parametrize(
    ("estimator", "name", "search"),
    [
        (SEARCH, "alpha", lambda fitted: fitted),
        (make_pipeline(StandardScaler(), SEARCH), "alpha", lambda fitted: fitted[-1]),
        (TransformedTargetRegressor(SEARCH), "alpha", lambda fitted: fitted.regressor_),
        (VotingRegressor([("one", SEARCH)]), "one__alpha", lambda fitted: fitted.estimators_[0]),
    ],
    ids=["alone", "pipeline", "target", "voting"],
)
def test_what_a_search_chose_is_stored(estimator, name, search):
    tuning = runner.cross_validation(estimator, X, Y, folds=3).tuning
    fits = (search(clone(estimator).fit(X[train], Y[train])) for train, _ in FOLDS)
    assert tuning["value"].tolist() == [str(each.best_params_["alpha"]) for each in fits]
    assert set(tuning["param"]) == {name}
    assert Model("m", estimator).grids == {name: [1, 10, 30]}


def test_a_distribution_is_no_grid():
    search = sk.RandomizedSearchCV(Ridge(), {"alpha": stats.uniform(), "tol": [0.1, 0.2]})
    assert Model("m", search).grids == {"tol": [0.1, 0.2]}


def test_a_tuned_threshold_is_stored():
    tuned, y = sk.TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=9), Y > 2
    (row,) = runner.holdout(tuned, X, y, train_size=40, shuffle=False).tuning.itertuples()
    assert row.param == "threshold"
    assert float(row.value) == tuned.fit(X[:40], y[:40]).best_threshold_
