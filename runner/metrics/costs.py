"""The `costs` setting, and the metric that it adds."""

import math
from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.errors import InputError
from runner.metrics.metric import Metric
from runner.metrics.sample import Sample

Costs = dict[str, float]  # of a false positive, "fp", and of a false negative, "fn"
EXAMPLE = "costs='{fp:1,fn:5}'"


def checked_costs(costs: Any, data: Dataset) -> Costs | None:
    if costs is None:
        return None
    if not isinstance(costs, Mapping) or set(costs) != {"fp", "fn"}:
        raise InputError(
            f"costs: {costs} must give the cost of a false positive and of a false negative, "
            f"as in {EXAMPLE}."
        )
    for key, value in costs.items():
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise InputError(f"costs.{key}: {value!r} is not a number above 0, as in {EXAMPLE}.")
    if data.positive is None:
        found = f"has {len(data.classes)}" if len(data.classes) else "is a number"
        raise InputError(
            f"costs: these need two classes, and {data.target} {found}. Leave them out."
        )
    return {"fp": float(costs["fp"]), "fn": float(costs["fn"])}


def cost_metric(costs: Costs) -> Metric:
    """The mean cost of a row."""
    by_row, compute = partial(_row_costs, costs), partial(_mean_cost, costs)
    return Metric("cost", "classification", title="cost per row", by_row=by_row, compute=compute)


def _row_costs(costs: Costs, sample: Sample) -> np.ndarray:
    actual = sample.rows.actual
    if_wrong = np.where(actual == sample.rows.truth.positive, costs["fn"], costs["fp"])
    return if_wrong * (sample.predicted != actual)


def _mean_cost(costs: Costs, sample: Sample) -> np.ndarray:
    return sample.rows.mean(_row_costs(costs, sample))
