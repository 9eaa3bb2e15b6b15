"""The final model, against pipelines that are built by hand."""

import subprocess
import sys
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline

import runner
from tests.conftest import ROOT
from tests.reference import findings, mixed_table, preprocessed

X, Y = mixed_table(80)
LABELS = np.where(Y > 1, "fraud", "not fraud")
# With blanks, an unseen level and the columns in another order.
NEW = mixed_table(30, seed=5)[0].assign(zone=["e", "south", "w"] * 10).iloc[:, ::-1]
BOOSTING = {"early_stopping": False}
# A regressor, a classifier, and whether their numbers are scaled.
BY_HAND = {
    "linear": (linear_model.LinearRegression(), linear_model.LogisticRegression(), True),
    "ridge": (linear_model.Ridge(), linear_model.RidgeClassifier(), True),
    "lasso": (
        linear_model.Lasso(),
        linear_model.LogisticRegression(l1_ratio=1.0, solver="saga", tol=1e-3, max_iter=2000),
        True,
    ),
    "knn": (neighbors.KNeighborsRegressor(), neighbors.KNeighborsClassifier(), True),
    "svm": (svm.SVR(), svm.SVC(), True),
    "tree": (tree.DecisionTreeRegressor(), tree.DecisionTreeClassifier(), False),
    "random_forest": (ensemble.RandomForestRegressor(), ensemble.RandomForestClassifier(), False),
    "gradient_boosting": (
        ensemble.HistGradientBoostingRegressor(**BOOSTING),
        ensemble.HistGradientBoostingClassifier(**BOOSTING),
        False,
    ),
}
IN_A_NEW_PROCESS = """
import sys, joblib
models, table = joblib.load(sys.argv[1])
joblib.dump({name: model.predict(table) for name, model in models.items()}, sys.argv[1])
"""
UNPICKLABLE_ONCE_FITTED = """
from sklearn.dummy import DummyRegressor

class Local(DummyRegressor):
    def fit(self, X, y):
        self.hook_ = lambda: None
        return super().fit(X, y)
"""


def assert_same(ours, theirs, name=""):
    if theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, 1e-8, 1e-10, err_msg=str(name))
    else:
        assert list(ours) == list(theirs), name


def test_each_bundled_model_equals_a_hand_built_pipeline_in_a_new_process_too(tmp_path):
    models, expected = {}, {}
    for task, y in enumerate([Y, LABELS]):
        results = runner.holdout(list(BY_HAND), X, y, engine="sklearn")
        for name, (*estimators, scale) in BY_HAND.items():
            model = models[name, task] = results.refit(name)
            estimator = clone(estimators[task])
            if "random_state" in estimator.get_params():
                estimator.set_params(random_state=model[-1].random_state)
            by_hand = preprocessed(estimator, scale).fit(X, y)
            expected[name, task] = by_hand.predict(NEW)
            assert type(model) is Pipeline
            assert_same(model.predict(NEW), expected[name, task], name)
            if hasattr(by_hand, "predict_proba"):
                assert_same(model.predict_proba(NEW), by_hand.predict_proba(NEW), name)
    joblib.dump((models, NEW), path := tmp_path / "models.joblib")
    subprocess.run([sys.executable, "-c", IN_A_NEW_PROCESS, path], check=True, cwd=ROOT)
    loaded = joblib.load(path)
    for name, values in expected.items():
        assert_same(loaded[name], values, name)


def test_the_best_model_is_the_default_and_names_its_features():
    results = runner.cross_validation(["tree", "ridge", "knn"], X, Y)
    model = results.refit()
    assert type(model[-1]) is linear_model.Ridge
    assert list(model[:-1].get_feature_names_out()[:5]) == ["a", "b", "c", "zone_e", "zone_n"]
    assert_same(clone(model).fit(X, Y).predict(NEW), model.predict(NEW))
    with pytest.raises(runner.InputError, match='Did you mean "ridge"'):
        results.refit("rigde")


def test_a_users_pipeline_is_fitted_with_the_weights_and_left_alone():
    given, weights = preprocessed(linear_model.Ridge()), np.arange(1.0, 81)
    model = runner.holdout(given, X, Y, sample_weight=weights).refit()
    assert not hasattr(given[-1], "coef_")
    assert_same(model.predict(NEW), given.fit(X, Y, ridge__sample_weight=weights).predict(NEW))


def test_a_tuned_model_is_tuned_again_and_a_curve_gives_its_best_value():
    alphas, ridge = [300, 3, 3000], preprocessed(linear_model.Ridge())
    search = GridSearchCV(ridge, {"ridge__alpha": alphas}, scoring="neg_mean_squared_error")
    search.set_params(cv=KFold(5, shuffle=True, random_state=0)).fit(X, Y)
    assert search.best_params_ == {"ridge__alpha": 3}
    tuned = runner.holdout("ridge", X, Y, tune={"alpha": alphas})
    curve = runner.validation_curve("ridge", X, Y, param="alpha", values=alphas)
    for results in (tuned, curve):
        assert_same(results.refit().predict(NEW), search.predict(NEW))


@pytest.mark.parametrize("positive", ["fraud", "not fraud"])
@pytest.mark.parametrize("name", ["linear", "ridge"])
def test_under_costs_it_predicts_at_the_advised_threshold(name, positive):
    results = runner.cross_validation(name, X, LABELS, costs={"fp": 1, "fn": 9}, positive=positive)
    threshold = findings(results, "threshold")[0]["numbers"]["threshold"]
    by_hand = preprocessed(clone(BY_HAND[name][1])).fit(X, LABELS)
    if name == "linear":
        scores = by_hand.predict_proba(X)[:, int(positive != "fraud")]
    else:
        scores = by_hand.decision_function(X) * (-1 if positive == "fraud" else 1)
    predicted = results.refit().predict(X)
    np.testing.assert_array_equal(predicted == positive, scores >= threshold)
    assert (predicted != by_hand.predict(X)).any()


def test_a_study_without_predictions_still_gives_a_threshold():
    results = runner.split_sweep("linear", X, LABELS, repeats=2, costs={"fp": 1, "fn": 4})
    assert results.refit()[-1].threshold == pytest.approx(0.2, abs=0.1)


HOUSES = "+experiment=holdout model=ridge dataset=file dataset.path=houses.csv dataset.target=price"
HOUSES += " dataset.drop=[street,sold]"


def test_a_new_file_is_predicted(cli, houses):
    houses.assign(area=houses["area"].astype(str) + " m2").to_csv("houses.csv", index=False)
    new = houses.head(6).assign(id=range(901, 907), zone=["south", *houses["zone"][1:6]])
    new.loc[2, "area"] = np.nan
    written = new.assign(area=new["area"].map("{} m2".format, na_action="ignore"))
    written[["zone", "age", "id", "area"]].to_csv("new.csv", index=False)
    outcome = cli(f"{HOUSES} predict=new.csv +dataset.columns.price=log")
    columns = ["area", "age", "zone"]
    by_hand = preprocessed(linear_model.Ridge()).fit(houses[columns], np.log(houses["price"]))
    expected = np.exp(by_hand.predict(new[columns]))

    predicted = pd.read_csv(outcome.folder / "new_predictions.csv")
    assert list(predicted) == ["id", "predicted"]
    assert list(predicted["id"]) == list(new["id"])
    assert_same(predicted["predicted"], expected)
    assert_same(joblib.load(outcome.folder / "model.joblib").predict(written), expected)
    table = pd.read_csv(outcome.folder / "coefficients.csv")
    assert list(table["feature"][:4]) == ["(intercept)", "area", "age", "zone_east"]
    assert_same(table["coefficient"], np.append(by_hand[-1].intercept_, by_hand[-1].coef_))
    assert "Coefficients of the final ridge" in (outcome.folder / "report.html").read_text("utf-8")
    assert '"south"' in findings(outcome.results, "final_model")[0]["message"]


def test_new_rows_get_labels_and_the_positive_classes_probability(cli):
    X.assign(kind_of=LABELS).to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    data = "dataset=file dataset.path=train.csv dataset.target=kind_of"
    folder = cli(f"+experiment=holdout model=linear {data} predict=new.csv").folder
    by_hand = preprocessed(linear_model.LogisticRegression()).fit(X, LABELS)
    predicted = pd.read_csv(folder / "new_predictions.csv")
    assert_same(predicted["predicted"], by_hand.predict(NEW))
    assert_same(predicted["probability"], by_hand.predict_proba(NEW)[:, 0])
    assert_same(pd.read_csv(folder / "coefficients.csv")["coefficient"][1:], -by_hand[-1].coef_[0])


@pytest.mark.parametrize(
    ("key", "message"), [("predict=new.csv", '"area"'), ("refit=forest", 'no model "forest"')]
)
def test_a_bad_file_or_name_is_refused_before_the_study(cli, houses, workdir, key, message):
    houses.drop(columns="area").to_csv("new.csv", index=False)
    outcome = cli(f"{HOUSES} {key}")
    assert outcome.status == 2
    assert message in outcome.err
    assert not list(workdir.rglob("manifest.json"))


def test_after_an_ablation_it_has_every_column():
    model = runner.ablation("ridge", X, Y).refit()
    assert_same(model.predict(NEW), preprocessed(linear_model.Ridge()).fit(X, Y).predict(NEW))


def test_a_final_model_that_cannot_be_saved_leaves_the_scores(cli, houses, write):
    write("unsaved.py", UNPICKLABLE_ONCE_FITTED)
    write("conf/model/local.yaml", "regression:\n  _target_: unsaved.Local\n")
    outcome = cli(HOUSES.replace("ridge", "local") + " refit=true")
    (found,) = findings(outcome.results, "final_model")
    assert (found["level"], outcome.results.manifest["status"]) == ("warning", "partial")
    assert "could not be saved" in found["message"]
    assert len(outcome.results.scores) == 4
    assert not list(outcome.folder.glob("*model.joblib*"))


def test_after_an_audit_it_does_without_a_column_that_gives_the_target_away():
    results = runner.audit("ridge", X.assign(receipt=2 * Y), Y)
    with pytest.warns(UserWarning, match="does without receipt"):
        model = results.refit()
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    by_hand = preprocessed(linear_model.Ridge()).fit(X, Y)
    assert_same(model.predict(NEW), by_hand.predict(NEW))


def test_after_an_audit_a_users_estimator_keeps_the_leak_with_a_warning():
    results = runner.audit(
        linear_model.Ridge(), pd.DataFrame({"noise": np.cos(np.arange(80)), "receipt": Y}), Y
    )
    with pytest.warns(UserWarning, match="still uses receipt"):
        assert results.refit()[-1].n_features_in_ == 2


def test_after_an_audit_it_is_tuned_on_the_honest_rows():
    """On noise with duplicates, one neighbour wins only by finding a row's copy."""
    rng = np.random.default_rng(0)
    table, noise = np.tile(rng.normal(size=(60, 3)), (2, 1)), np.tile(rng.normal(size=60), 2)
    model = runner.audit("knn", table, noise, tune={"n_neighbors": [1, 20]}).refit()
    assert (model[-1].n_neighbors, model[-1].n_samples_fit_) == (20, 120)


@pytest.mark.parametrize("names", [("1", "2"), ("False", "True"), ("007", "10")])
def test_text_labels_that_look_like_numbers_stay_text(names):
    labels = pd.Series(np.where(Y > 1, *names))
    by_hand = preprocessed(linear_model.LogisticRegression()).fit(X, labels)
    for given in (labels, labels.astype("category")):
        model = runner.holdout("linear", X, given).refit()
        assert model.predict(NEW).tolist() == by_hand.predict(NEW).tolist()


def test_in_a_panel_it_keeps_the_users_forward_folds():
    search = GridSearchCV(linear_model.Ridge(), {"alpha": [1, 9]}, cv=TimeSeriesSplit(2, gap=8))
    table, row = np.random.default_rng(0).normal(size=(80, 2)), np.arange(80)
    results = runner.holdout(search, table, Y, time=row // 8, groups=row % 8)
    with warnings.catch_warnings(action="error"):
        ours = results.refit()[-1].cv_results_["mean_test_score"]
    assert_same(ours, search.fit(table, Y).cv_results_["mean_test_score"])
