"""What is fitted on each split."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import ParameterGrid

from runner.data import Scaling, Task
from runner.errors import InputError, suggest

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Saved:
    """Predictions that already exist, standing in for an estimator."""

    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    label: str
    estimator: Any
    preprocess: bool = False  # impute and encode; otherwise the estimator gets X as it is
    scale: bool = False
    scaler: Scaling | None = None  # stands for the first step of the user's pipeline
    grid: Mapping[str, list[Any]] = field(default_factory=dict)  # tuned inside each training set
    curve: tuple[str, list[Any]] | None = None  # what a validation curve varies by default
    point: int | None = None  # its place on an axis that runs over models

    @property
    def preparation(self) -> tuple[bool, bool, Scaling | None]:
        """Equal for models whose estimators get the same rows."""
        return self.preprocess, self.scale, self.scaler

    @property
    def steps(self) -> bool:
        return bool(self.preprocess or self.scaler)

    def fingerprint(self) -> str:
        """A hash of all that decides its predictions, which stored scores go by."""
        return str(joblib.hash((self.estimator, self.preparation, dict(self.grid)), "sha1"))

    def with_params(self, params: Mapping[str, Any], key: str) -> "Model":
        """A copy with these parameters. A pipeline's may go without the name of their step."""
        named = {self.full_name(name, key): value for name, value in params.items()}
        estimator = clone(self.estimator).set_params(**clone(named, safe=False))
        for part in filter(from_sklearn, nested_estimators(estimator)):
            _respell(part)
            _check_values(part, key)
        return replace(self, estimator=estimator)

    def full_name(self, param: str, key: str) -> str:
        known = self.estimator.get_params()
        if param in known:
            return param
        nested = [name for name in known if name.endswith(f"__{param}")]
        if len(nested) != 1:
            hint = suggest(param, nested or known)
            raise InputError(f'{key}: {self.label} has no parameter "{param}". {hint}')
        return nested[0]

    @cached_property
    def candidates(self) -> list[tuple[dict[str, Any], "Model"]]:
        """Each setting of the grid, with the untuned model that it gives."""
        plain, key = replace(self, grid={}), f"models.{self.label}.tune"
        grid = ParameterGrid({name: list(values) for name, values in self.grid.items()})
        return [(params, plain.with_params(params, key)) for params in grid]

    @cached_property
    def unseeded(self) -> list[str]:
        """The `random_state` parameters that are left for each split to fill."""
        return [
            name
            for name, value in self.estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]


def baseline(task: Task) -> Model:
    """The training mean, or the commonest class."""
    return Model(BASELINE, DummyRegressor() if task == "regression" else DummyClassifier())


def from_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def nested_estimators(estimator: Any) -> list[Any]:
    """An estimator and every estimator inside it."""
    inside = estimator.get_params().values()
    return [estimator, *(part for part in inside if hasattr(part, "fit"))]


def _respell(estimator: Any) -> None:
    """YAML has no tuples, and users write None where it wants null."""
    for name, value in estimator.get_params(deep=False).items():
        if isinstance(value, str) and value == "None":
            setattr(estimator, name, None)
        elif isinstance(value, list):
            usual = inspect.signature(type(estimator)).parameters[name].default
            setattr(estimator, name, tuple(value) if isinstance(usual, tuple) else value)


def _check_values(estimator: Any, key: str) -> None:
    """Refuse, before any fit, a parameter value that scikit-learn would refuse in every fit."""
    if hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise InputError(f"{key}: {error}") from error


def settled_task(estimators: Iterable[Any]) -> Task | None:
    """The one task that these estimators can do, if they say."""
    tasks: set[Task] = set()
    for estimator in estimators:
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            continue
        if is_classifier(estimator):
            tasks.add("classification")
        elif is_regressor(estimator):
            tasks.add("regression")
    if len(tasks) > 1:
        raise InputError("model: regressors and classifiers cannot share a study. Keep one kind.")
    return tasks.pop() if tasks else None
