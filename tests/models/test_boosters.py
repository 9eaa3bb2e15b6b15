import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score

import runner
from runner.config.models import build_model, named_model
from runner.data import DatasetConfig, from_arrays, load_dataset
from runner.engines.sklearn.fitting import fit_pipeline
from tests.models.helpers import model_and_batch
from tests.reference import findings, mixed_table, own, preprocessed, sweep_splits

X, Y = mixed_table()
LABELS = {
    "yes and no": np.where(Y > 0, "yes", "no"),
    "booleans": (Y > 0).to_numpy(),
    "from one": np.digitize(Y, [-1, 1]) + 1,
}


@pytest.fixture(params=["xgboost", "lightgbm", "catboost"])
def name(request):
    pytest.importorskip(request.param)
    return request.param


def small(name, **keys):
    config, count = named_model(name), "max_iter" if "_" in name else "n_estimators"
    seed = {"random_state": 0} | ({} if "_" in name else {"learning_rate": 0.3})
    return replace(config, params=config.params | {count: 4} | seed, **keys)


@pytest.mark.parametrize("labels", LABELS)
def test_any_labels_quietly_and_without_files(name, labels, workdir, capfd):
    y, config = LABELS[labels], small(name)
    results = runner.holdout({name: config}, X, y, task="classification")
    assert capfd.readouterr() == ("", "")
    assert not [*workdir.iterdir(), *findings(results, "fit_warning")]
    ((train, test),), codes = sweep_splits(y, [75], 1, True), np.unique(y, return_inverse=True)[1]
    model, batch = model_and_batch(config, from_arrays(X, y, task="classification"), train, test)
    final = fit_pipeline(model, batch)
    booster = getattr(final[-1], "estimator_", final[-1])
    assert booster.get_params()["thread_count" if name == "catboost" else "n_jobs"] == 1
    theirs = preprocessed(clone(booster), False).fit(X.iloc[train], codes[train])
    expected = np.unique(y)[theirs.predict(X.iloc[test]).ravel()]
    assert own(results)["accuracy"].item() == accuracy_score(y[test], expected)
    ours = final.predict(batch.study.data.matrix[test]).ravel()
    np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost", "gradient_boosting"])
def test_a_files_categories_are_native_without_preprocessing(name, houses):
    pytest.importorskip("sklearn" if "_" in name else name)
    data = load_dataset(DatasetConfig(path="houses.csv", target="price", features=["area", "zone"]))
    config = small(name, preprocess=False)
    fitted = fit_pipeline(*model_and_batch(config, data, range(200), []))
    typed = houses[["area", "zone"]].astype({"zone": "category"})
    extra = {"xgboost": {"enable_categorical": True}, "catboost": {"cat_features": ["zone"]}}
    theirs = build_model(name, config, "regression").source.set_params(**extra.get(name, {}))
    if "_" not in name:
        theirs.set_params(**{"thread_count" if name == "catboost" else "n_jobs": 1})
    expected = theirs.fit(typed[:200], houses["price"][:200]).predict(typed[200:])
    np.testing.assert_allclose(fitted.predict(data.original[200:]), expected)
    assert np.isfinite(fitted.predict(pd.DataFrame({"area": [90.0], "zone": ["south"]}))).all()


def test_a_parameter_that_get_params_omits_can_be_tuned(name):
    param = {"xgboost": "lambda", "lightgbm": "min_data_in_leaf", "catboost": "l2_leaf_reg"}[name]
    results = runner.holdout({"m": small(name)}, X, Y, tune={param: [5000, 2]})
    assert results.tuning["value"].tolist() == ["2"]
    with pytest.raises(runner.InputError, match='Did you mean "learning_rate"'):
        runner.holdout({"m": small(name)}, X, Y, tune={"learnin_rate": [1, 2]})


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(runner.InputError, match="needs the package lightgbm"):
        runner.holdout("lightgbm", X, Y)
