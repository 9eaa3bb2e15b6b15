"""What XGBoost, LightGBM and CatBoost need beyond scikit-learn's conventions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.metaestimators import available_if

from runner.data import Dataset
from runner.models.estimators import library, nested_estimators, readers

# Left unset, these take every core, whatever OpenMP's limit.
THREADS = {"xgboost": "n_jobs", "lightgbm": "n_jobs", "catboost": "thread_count"}
THREAD_ALIASES = ("n_jobs", "thread_count", "nthread", "num_threads")


def limit_threads(estimator: Any, threads: int) -> None:
    for part in nested_estimators(estimator):
        if library(part) in THREADS:
            params = part.get_params()
            if all(params.get(name) is None for name in THREAD_ALIASES):
                part.set_params(**{THREADS[library(part)]: threads})


def with_native_categories(estimator: Any, data: Dataset) -> tuple[Any, Any]:
    """A step that types a file's categories, if the estimator wants that, and the estimator."""
    levels = {each.name: each.levels for each in data.features if each.kind == "category"}
    if data.raw is not None or not levels or not any(map(_takes_categories, readers(estimator))):
        return None, estimator
    estimator = clone(estimator)
    for part in readers(estimator):
        if library(part) == "xgboost":
            part.set_params(enable_categorical=True)
    return FunctionTransformer(as_categories, kw_args={"levels": levels}), estimator


def name_categories(estimator: Any, names: Sequence[str]) -> None:
    """CatBoost does not go by the dtype."""
    for part in readers(estimator):
        if library(part) == "catboost" and "cat_features" not in part.get_params():
            part.set_params(cat_features=tuple(names))


def _takes_categories(part: Any) -> bool:
    return library(part) in THREADS or type(part).__name__.startswith("HistGradientBoosting")


def as_categories(table: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """With the same codes in every part of the table. An unknown level becomes a gap."""
    table = table.copy(deep=False)
    for name in levels.keys() & set(table.columns):
        table[name] = pd.Categorical(table[name]).set_categories(list(levels[name]))
    return table


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class CodedLabels(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Lets a classifier that takes only the labels 0 to n - 1, as XGBoost's does, have any."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **params: Any) -> "CodedLabels":
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **params)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.estimator_.predict(X)]

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)


def with_coded_labels(estimator: Any) -> Any:
    """A pipeline stays one, and is changed in place."""
    if not hasattr(estimator, "steps"):
        return CodedLabels(estimator)
    name, last = estimator.steps[-1]
    estimator.steps = [*estimator.steps[:-1], (name, with_coded_labels(last))]
    return estimator
