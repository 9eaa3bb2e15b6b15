"""What a model loses without some columns, paired with the whole model on the same splits."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from runner.evaluate import TEST
from runner.models import BASELINE
from runner.stats.comparisons import Comparison, compare, holm
from runner.stats.estimates import Estimates


class Loss(NamedTuple):
    """Of one metric. It is positive where the model is worse without the columns."""

    model: str
    without: str
    metric: str
    estimate: float  # the score without them
    loss: float
    ci_low: float
    ci_high: float
    p_value: float  # one-sided: of a loss this large, were the columns of no use
    p_adjusted: float  # by Holm's method, across the model's sets of columns


_KNOWN: WeakKeyDictionary[Estimates, list[Loss]] = WeakKeyDictionary()


def losses(estimates: Estimates) -> list[Loss]:
    """By model and metric, the largest first. The table and the finding share them."""
    if estimates not in _KNOWN:
        _KNOWN[estimates] = _losses(estimates)
    return _KNOWN[estimates]


def _losses(estimates: Estimates) -> list[Loss]:
    study, found = estimates.study, []
    for label in study.labels if study.column_sets else ():
        if label == BASELINE or not (whole := estimates.get(label, 0)):
            continue
        pairs = [compare(whole, each) for each in estimates.along(label) if each is not whole]
        for column in range(len(study.metrics)):
            p_values = np.array([_one_sided(pair, column) for pair in pairs])
            own = [
                _loss(pair, column, p_value, adjusted)
                for pair, p_value, adjusted in zip(pairs, p_values, holm(p_values), strict=True)
            ]
            found += sorted(own, key=lambda each: -np.nan_to_num(each.loss))
    return found


def _loss(pair: Comparison, column: int, p_value: float, adjusted: float) -> Loss:
    study = pair.a.study
    metric, without = study.metrics[column], study.values[pair.b.place]
    estimate, loss = pair.b.estimates[TEST, column], metric.sign * pair.difference[column]
    low, high = sorted(metric.sign * end[column] for end in (pair.ci_low, pair.ci_high))
    return Loss(pair.a.label, without, metric.name, estimate, loss, low, high, p_value, adjusted)


def _one_sided(pair: Comparison, column: int) -> float:
    half = float(pair.p_value[column]) / 2
    gain = pair.a.study.metrics[column].sign * pair.difference[column]
    return half if gain > 0 else 1 - half


def ablation_tables(estimates: Estimates) -> dict[str, pd.DataFrame]:
    found = losses(estimates)
    return {"ablation": pd.DataFrame(found, columns=list(Loss._fields))} if found else {}
