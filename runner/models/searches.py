"""The searches inside a user's estimator: their grids, and what they chose."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from runner.models.estimators import COMMITTEES, is_frozen

# Where a wrapper keeps the one estimator that it wraps: once fitted, and before.
WRAPPED = ("best_estimator_", "regressor_", "estimator_", "regressor", "estimator")


def grids_inside(estimator: Any) -> dict[str, list[Any]]:
    """The values that its searches try, for the parameters that have a list of them."""
    grids: dict[str, dict[str, Any]] = {}
    for prefix, part in _parts(estimator):
        if not type(part).__name__.endswith("SearchCV"):
            continue
        given = getattr(part, "param_grid", getattr(part, "param_distributions", []))
        for grid in [given] if isinstance(given, Mapping) else given:
            for name, values in grid.items():
                if isinstance(values, list | tuple | range | np.ndarray):
                    grids.setdefault(prefix + name, {}).update((str(v), v) for v in values)
    return {name: list(values.values()) for name, values in grids.items()}


def chosen_inside(fitted: Any) -> dict[str, str]:
    chosen = {}
    for prefix, part in _parts(fitted):
        for name, value in getattr(part, "best_params_", {}).items():
            chosen[prefix + name] = str(value)
        if hasattr(part, "best_threshold_"):
            chosen[prefix + "threshold"] = str(float(part.best_threshold_))
    return chosen


def _parts(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each part with a prefix for its parameters. Only members and earlier steps need one."""
    if not hasattr(estimator, "fit") or is_frozen(estimator):
        return
    yield prefix, estimator
    own = getattr(estimator, "__dict__", {})
    members, inner = [], next((own[name] for name in WRAPPED if name in own), None)
    if isinstance(estimator, Pipeline):
        *members, (_, inner) = estimator.steps
    elif type(estimator).__name__ in COMMITTEES:
        members = own.get("named_estimators_", dict(estimator.estimators)).items()
        inner = own.get("final_estimator_", own.get("final_estimator"))
    for name, member in members:
        yield from _parts(member, f"{prefix}{name}__")
    yield from _parts(inner, prefix)
