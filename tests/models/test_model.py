"""What a Python user passes is used as it is; only YAML is respelled."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsRegressor, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder
from sklearn.svm import SVR

import runner
from runner.config.models import build_model, named_model
from runner.config.schema import ModelConfig
from tests.conftest import ROOT
from tests.reference import (
    assert_same_scores,
    findings,
    linear_table,
    mixed_table,
    preprocessed,
    sweep_splits,
)

X, Y = mixed_table()
NUMBERS = linear_table(150)[0]


def check(estimator, table, y=Y):
    results = runner.holdout({"m": estimator}, table, y)
    assert not findings(results, "fit_warning")
    assert_same_scores(results, estimator, table, y, sweep_splits(y, [75], 1, y is not Y))


def test_the_text_none_stays_text():
    table = X[["zone"]].where(X[["zone"]] != "e")
    imputer = SimpleImputer(strategy="constant", fill_value="None")
    check(make_pipeline(imputer, OneHotEncoder(categories=[["None", "n", "w"]]), Ridge()), table)


def test_yaml_is_respelled():
    config = replace(named_model("tree"), params={"max_depth": "None"})
    assert build_model("tree", config, "regression").source.max_depth is None
    config = ModelConfig("sklearn.neural_network.MLPRegressor", params={"hidden_layer_sizes": [2]})
    assert build_model("net", config, "regression").source.hidden_layer_sizes == (2,)


def test_a_frozen_estimator_keeps_its_fit_and_its_column_names():
    check(FrozenEstimator(preprocessed(Ridge()).fit(X[:50], Y[:50])), X)
    inner = PCA(1).fit(X[["c"]])
    check(make_pipeline(FrozenEstimator(inner), Ridge()), X[["c"]])
    assert inner.random_state is None
    frozen = FrozenEstimator(LogisticRegression().fit(X[["c"]], Y > 0))
    check(CalibratedClassifierCV(frozen), X[["c"]], Y > 0)


def test_a_frozen_estimators_own_cv_is_left_alone():
    inner = RidgeCV().fit(NUMBERS, Y)
    results = runner.holdout(FrozenEstimator(inner), NUMBERS, Y, groups=np.arange(150) // 5)
    assert inner.cv is None
    assert not findings(results, "fit_warning")


def test_polars():
    polars = pytest.importorskip("polars")
    levels = OneHotEncoder(handle_unknown="ignore")
    for numbers in (SimpleImputer(), make_pipeline(SimpleImputer(), PCA(1))):
        columns = make_column_transformer((numbers, ["a", "c"]), (levels, ["zone"]))
        check(make_pipeline(columns, Ridge()), polars.from_pandas(X))
    check(Ridge(), polars.DataFrame(NUMBERS))
    check(make_pipeline(MaxAbsScaler(), Ridge()), polars.DataFrame(NUMBERS.astype(np.float32)))


def test_a_precomputed_kernel():
    check(SVR(kernel="precomputed"), NUMBERS @ NUMBERS.T)


def test_precomputed_sparse_distances():
    graph = kneighbors_graph(NUMBERS, 30, mode="distance", include_self=True)
    results = runner.holdout(KNeighborsRegressor(metric="precomputed"), graph, Y)
    assert_same_scores(results, KNeighborsRegressor(), NUMBERS, Y, sweep_splits(Y, [75], 1))


class Forgetful(RegressorMixin, BaseEstimator):
    def __init__(self, steps=3):
        self.count = steps

    def fit(self, X, y):
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


class Careful(Forgetful):
    def __init__(self, steps=3):
        self.steps = steps


def test_an_estimator_must_store_its_parameters():
    with pytest.raises(runner.InputError, match="must store each parameter"):
        runner.holdout(Forgetful(), NUMBERS, Y)
    check(Careful(), NUMBERS)  # `steps` does not make it a pipeline


class WithAlpha(LogisticRegression):
    """As from scikit-learn 1.10."""

    def __init__(self, alpha=None, C=1.0, l1_ratio=0, solver="lbfgs", tol=0, max_iter=1):
        super().__init__(C=C, l1_ratio=l1_ratio, solver=solver, tol=tol, max_iter=max_iter)
        self.alpha = alpha


@pytest.mark.parametrize("name", ["linear", "lasso"])
def test_the_logistic_curves_vary_alpha_once_it_replaces_c(name):
    config = named_model(name)
    usual = "alpha" if "alpha" in LogisticRegression().get_params() else "C"
    assert build_model(name, config, "classification").curve[0] == usual
    later = config.classification | {"_target_": f"{__name__}.WithAlpha"}
    param, values = build_model(name, replace(config, classification=later), "classification").curve
    assert param == "alpha"
    assert min(values) < 1 / 1000 < max(values)


def test_a_fingerprint_is_the_same_in_another_process_and_tells_models_apart():
    make = "build_model('m', named_model('ridge'), 'regression').without(['b', 'a'])"
    code = f"from runner.config.models import *; print({make}.fingerprint())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    model = build_model("other", named_model("ridge"), "regression").without(["a", "b"])
    assert printed.strip() == model.fingerprint()
    others = model.without(["c"]), replace(model, scale=False), model.with_params({"alpha": 2}, "")
    assert len({each.fingerprint() for each in (model, *others)}) == 4
