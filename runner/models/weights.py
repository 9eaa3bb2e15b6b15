"""How sample weights reach the final estimator's fit."""

import inspect
from collections.abc import Iterator
from typing import Any

import sklearn
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from runner.models.estimators import (
    COMMITTEES,
    children,
    from_sklearn,
    is_frozen,
    nested_estimators,
)

WEIGHT = "sample_weight"
# These pass weights on only by metadata routing.
ROUTERS = (
    *("FixedThresholdClassifier", "TunedThresholdClassifierCV"),
    *("OneVsOneClassifier", "OneVsRestClassifier", "RFECV"),
)


class NoWeights(Exception):
    """Holds the name of the class that takes none."""


def is_routed(estimator: Any) -> bool:
    """Whether the user has said where weights go, by scikit-learn's metadata routing."""
    return sklearn.get_config()["enable_metadata_routing"] and any(
        hasattr(part, "_metadata_request") for part in nested_estimators(estimator)
    )


def weight_keywords(estimator: Any) -> list[str] | None:
    """The keywords of `fit` that must be given the weights, or None if it takes routing."""
    name = type(estimator).__name__
    if is_frozen(estimator):
        return []
    inner = [weight_keywords(part) for part in _wrapped(estimator)]
    if name in ROUTERS or None in inner:
        return None
    keywords = list(dict.fromkeys(keyword for own in inner for keyword in own or ()))
    if isinstance(estimator, Pipeline):
        return [f"{estimator.steps[-1][0]}__{keyword}" for keyword in keywords]
    if name in COMMITTEES:  # which pass `sample_weight` to each member under that very name
        return [WEIGHT] if set(keywords) <= {WEIGHT} else None
    if name == "CalibratedClassifierCV":
        return list({WEIGHT, *keywords})
    if _is_wrapper(estimator):
        return keywords if inner else [WEIGHT]  # a wrapper's default estimator takes them
    accepted = inspect.signature(estimator.fit).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    if WEIGHT in accepted or (takes_any and not from_sklearn(estimator)):
        return [WEIGHT]
    raise NoWeights(name)


def request_weights(estimator: Any) -> None:
    """Route weights to the final estimators and their scorers, and to no transformer."""
    final = set(map(id, _final_parts(estimator)))
    for part in nested_estimators(estimator):
        if is_frozen(part):
            continue
        if hasattr(part, "set_fit_request") and has_fit_parameter(part, WEIGHT):
            part.set_fit_request(sample_weight=id(part) in final)
        if hasattr(part, "set_score_request"):
            part.set_score_request(sample_weight=id(part) in final)
        scoring = getattr(part, "scoring", None) if type(part).__name__.endswith("CV") else None
        if isinstance(scoring, str) or hasattr(scoring, "set_score_request"):
            part.scoring = get_scorer(scoring).set_score_request(sample_weight=id(part) in final)


def _is_wrapper(estimator: Any) -> bool:
    name = type(estimator).__name__
    others = ("CalibratedClassifierCV", "RFE", "TransformedTargetRegressor")
    return name in (*COMMITTEES, *ROUTERS, *others) or name.endswith("SearchCV")


def _wrapped(estimator: Any) -> list[Any]:
    """The estimators to which it hands the weights."""
    if isinstance(estimator, Pipeline):
        return [estimator.steps[-1][1]]
    transformer = getattr(estimator, "transformer", None)
    inside = children(estimator) if _is_wrapper(estimator) else ()
    return [part for part in inside if part is not transformer]


def _final_parts(estimator: Any) -> Iterator[Any]:
    yield estimator
    for part in _wrapped(estimator):
        yield from _final_parts(part)
