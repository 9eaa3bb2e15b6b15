import doctest
import inspect
import pickle
from dataclasses import asdict

import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

import runner
from runner import api
from runner.api.presets import preset
from runner.api.wording import in_python
from runner.studies import STUDY_KEYS

EXPERIMENTS = [name for name in api.__all__ if name != "run"]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_functions_defaults_are_its_presets(name, workdir):
    config = preset(name)
    parameters = inspect.signature(getattr(runner, name)).parameters
    expected = {key: getattr(config.study, key) for key in STUDY_KEYS[config.study.kind]}
    for key in ("metrics", "costs", "seed", "engine", "n_jobs", "backend", "scheduler", "budget"):
        expected[key] = getattr(config, key)
    assert {key: parameters[key].default for key in expected} == expected
    # `columns` is the dataset's, where the study has none.
    assert parameters.keys() & asdict(config.study).keys() <= {*expected, "columns"}


@pytest.mark.parametrize("name", [*api.__all__, "load", "runs"])
def test_a_docstring_has_every_parameter_and_an_example_that_runs(name, workdir):
    function = getattr(runner, name)
    text = inspect.getdoc(function)
    for parameter in inspect.signature(function).parameters:
        assert f"\n{parameter} : " in text or f"**{parameter}\n" in text
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    assert example.examples and not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("study.folds: too few. Lower study.folds.", "folds: too few. Lower `folds`."),
        ("Set dataset.group or dataset.weight.", "Set `groups` or `sample_weight`."),
        ("Set study.shuffle=true.", "Set shuffle=True."),
        ("Use study.unit=groups, or study.gap=7d.", 'Use unit="groups", or gap="7d".'),
        ("Try dataset.missing={a b:[-1,x]}.", 'Try missing={"a b": [-1, "x"]}.'),
        ("Set costs='{fp:1,fn:5}'.", 'Set costs={"fp": 1, "fn": 5}.'),
        ("models.ridge.tune.alpha: list them.", 'tune["alpha"]: list them.'),
        ('No column "study.folds" in study.csv.', 'No column "study.folds" in study.csv.'),
    ],
)
def test_keys_become_keywords(message, expected):
    assert in_python(message, inspect.signature(runner.holdout).parameters) == expected


def test_errors_and_advice_name_keywords():
    X, y = load_diabetes(return_X_y=True)
    with pytest.raises(runner.InputError, match=r"^sizes: "):
        runner.split_sweep("linear", X, y, sizes=[5000])
    with pytest.raises(runner.InputError, match='"metrics"'):
        runner.holdout("linear", X, y, scoring="r2")
    advice = str(runner.cross_validation(Ridge(), X[y.argsort()], y[y.argsort()], shuffle=False))
    assert "shuffle=True" in advice and "study." not in advice


def test_results_pickle_without_the_callers_objects():
    results = runner.holdout(Ridge(), *load_diabetes(return_X_y=True), metrics=lambda a, b: 1.0)
    assert pickle.loads(pickle.dumps(results)).scores.equals(results.scores)
