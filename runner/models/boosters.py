"""What XGBoost, LightGBM and CatBoost need beyond scikit-learn's conventions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if

from runner.data import Feature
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


def with_native_categories(estimator: Any, features: Sequence[Feature]) -> tuple[Any, Any]:
    """For a file's columns: a step that types the categories, if one is due, and the estimator."""
    levels = {each.name: each.levels for each in features if each.kind == "category"}
    if not levels:
        return None, estimator
    estimator, by_dtype = clone(estimator), False
    for part in readers(estimator):
        if library(part) == "catboost":  # which goes by name, and takes any text
            part.set_params(cat_features=part.get_params().get("cat_features", tuple(levels)))
        elif library(part) in THREADS or type(part).__name__.startswith("HistGradientBoosting"):
            by_dtype = True
        if library(part) == "xgboost":
            part.set_params(enable_categorical=True)
    step = FunctionTransformer(as_categories, kw_args={"levels": levels}) if by_dtype else None
    return step, estimator


def as_categories(table: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """With the same codes in every part of the table. An unknown level becomes a gap."""
    table = table.copy(deep=False)
    for name in levels:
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

    def get_metadata_routing(self) -> MetadataRouter:
        fits = MethodMapping().add(caller="fit", callee="fit")
        return MetadataRouter(owner=self).add(estimator=self.estimator, method_mapping=fits)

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
    if not isinstance(estimator, Pipeline):
        return CodedLabels(estimator)
    name, last = estimator.steps[-1]
    estimator.steps = [*estimator.steps[:-1], (name, with_coded_labels(last))]
    return estimator
