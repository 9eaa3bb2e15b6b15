"""How sample weights reach the final estimator's fit."""

import inspect
from typing import Any

import sklearn
from sklearn.pipeline import Pipeline

from runner.models.estimators import (
    COMMITTEES,
    children,
    from_sklearn,
    is_frozen,
    nested_estimators,
)

WEIGHT = "sample_weight"


class NoWeights(Exception):
    """Holds the name of the class that takes none."""


def is_routed(estimator: Any) -> bool:
    """Whether the user has said where weights go, by scikit-learn's metadata routing."""
    return sklearn.get_config()["enable_metadata_routing"] and any(
        hasattr(part, "_metadata_request") for part in nested_estimators(estimator)
    )


def weight_keywords(estimator: Any) -> list[str]:
    """The keywords of `fit` that must be given the weights, with metadata routing off."""
    if estimator is None:  # a wrapper's default, which takes them
        return [WEIGHT]
    name = type(estimator).__name__
    if is_frozen(estimator):
        return []
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return [f"{step}__{keyword}" for keyword in weight_keywords(last)]
    if name == "TransformedTargetRegressor":
        return weight_keywords(estimator.regressor)
    if name.endswith("SearchCV") or name == "RFE":
        return weight_keywords(estimator.estimator)
    if name == "CalibratedClassifierCV":
        return list(dict.fromkeys([WEIGHT, *weight_keywords(estimator.estimator)]))
    if name in COMMITTEES:  # which pass `sample_weight` to each member under that very name
        if any(weight_keywords(member) not in ([], [WEIGHT]) for member in children(estimator)):
            raise NoWeights(f"a pipeline inside {name}")
        return [WEIGHT]
    accepted = inspect.signature(estimator.fit).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    if WEIGHT in accepted or (takes_any and not from_sklearn(estimator)):
        return [WEIGHT]
    raise NoWeights(name)
