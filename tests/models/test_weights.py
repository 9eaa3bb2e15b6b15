import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import HuberRegressor, Lasso, LogisticRegression
from sklearn.metrics import get_scorer, mean_squared_error
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import runner
from tests.reference import linear_table, own, sweep_splits

X, Y = linear_table()
W = np.random.default_rng(0).choice([0, 0.5, 1, 6], len(Y))
((TRAIN, TEST),) = sweep_splits(Y, [75], 1)
SCALED = make_pipeline(StandardScaler(), Lasso(0.1))


def check(source, estimator, keyword, **keys):
    fitted = clone(estimator).fit(X[TRAIN], Y[TRAIN], **{keyword: W[TRAIN]})
    expected = mean_squared_error(Y[TEST], fitted.predict(X[TEST]), sample_weight=W[TEST])
    results = runner.holdout(source, X, Y, sample_weight=W, **keys)
    assert own(results)["mse"].item() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
@pytest.mark.parametrize(
    ("estimator", "keyword"),
    [
        (DecisionTreeRegressor(max_depth=3, random_state=0), "sample_weight"),
        (SVR(), "sample_weight"),
        (SCALED, "lasso__sample_weight"),
        (make_pipeline(PolynomialFeatures(), SCALED), "pipeline__lasso__sample_weight"),
        (TransformedTargetRegressor(SCALED, transformer=StandardScaler()), "lasso__sample_weight"),
        (GridSearchCV(SCALED, {"lasso__alpha": [0.1, 1]}, cv=2), "lasso__sample_weight"),
        (VotingRegressor([("a", Lasso(0.1)), ("b", HuberRegressor())]), "sample_weight"),
    ],
)
def test_weights_reach_the_final_fit(estimator, keyword, engine):
    check(estimator, estimator, keyword, engine=engine)


def test_a_named_models_scaling_is_unweighted():
    check("svm", make_pipeline(StandardScaler(), SVR()), "svr__sample_weight")


def test_a_users_own_routing_is_followed():
    with sklearn.config_context(enable_metadata_routing=True):
        steps = (step.set_fit_request(sample_weight=True) for step in clone(SCALED))
        routed = make_pipeline(*steps)
        check(routed, routed, "sample_weight")


def test_a_pipeline_inside_a_committee():
    check(VotingRegressor([("only", SCALED)]), SCALED, "lasso__sample_weight")


def test_a_tuned_threshold_is_weighted_too():
    def tuned(scaler, logistic, scoring):
        pipeline = make_pipeline(scaler, logistic)
        return TunedThresholdClassifierCV(pipeline, scoring=scoring, cv=2, thresholds=20)

    y, keys = Y > 1, {"train_size": 90, "shuffle": False, "sample_weight": W}
    results = runner.holdout(tuned(StandardScaler(), LogisticRegression(), "f1"), X, y, **keys)
    with sklearn.config_context(enable_metadata_routing=True):
        theirs = tuned(
            StandardScaler().set_fit_request(sample_weight=False),
            LogisticRegression().set_fit_request(sample_weight=True),
            get_scorer("f1").set_score_request(sample_weight=True),
        ).fit(X[:90], y[:90], sample_weight=W[:90])
    assert float(results.tuning["value"].item()) == theirs.best_threshold_


NEIGHBOURS = make_pipeline(StandardScaler(), KNeighborsRegressor())


@pytest.mark.parametrize("model", ["knn", NEIGHBOURS, VotingRegressor([("a", NEIGHBOURS)])])
def test_a_model_that_takes_none_is_refused(model):
    with pytest.raises(runner.InputError, match="cannot be fitted with weights"):
        runner.holdout(model, X, Y, sample_weight=W)
