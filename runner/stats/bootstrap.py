"""The .632 and .632+ estimates of Efron and Tibshirani (1997)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from runner.evaluate import TEST
from runner.metrics import Metric, Predictions, Rows, Sample, Truth, score
from runner.splits.bootstrap import OUT_OF_BAG
from runner.stats.estimates import Estimate, Estimates
from runner.stats.resampling import TestedRows
from runner.study import StudyInfo

MOST_PAIRS = 2**17  # of a target and a prediction, for a metric that has no closed form
FEWEST_SHIFTS = 4


class Blend(NamedTuple):
    """One model's estimates of one metric."""

    resubstitution: float  # fitted and scored on all rows
    out_of_bag: float  # each row scored by the samples that missed it
    no_information: float  # the fit on all rows, were targets and predictions independent
    overfitting_rate: float
    estimate_632: float
    estimate_632_plus: float


def bootstrap_tables(estimates: Estimates) -> dict[str, pd.DataFrame]:
    if estimates.study.reference != "resubstitution":
        return {}
    lines = [
        (each.label, metric.name, *blend)
        for each in estimates.all
        for metric, blend in zip(estimates.study.metrics, blends(estimates, each), strict=True)
    ]
    return {"bootstrap": pd.DataFrame(lines, columns=["model", "metric", *Blend._fields])}


def blends(estimates: Estimates, estimate: Estimate) -> list[Blend]:
    """For each of the user's metrics."""
    study, table, last = estimates.study, estimates.table, len(estimates.study.points) - 1
    fitted = table.values[estimate.model, table.point == last, TEST][0]
    chance = np.full(len(study.scored), np.nan)
    if estimates.data is not None and (kept := table.kept(estimate.model, last)):
        chance = _no_information(study, TestedRows.of(kept, estimates.data).sample)
    found = []
    for column, metric in enumerate(study.metrics):
        column = study.support[metric.pooled_from] if metric.pooled_from else column
        out_of_bag, sign = estimate.estimates[TEST], -1 if metric.pooled_from else metric.sign
        blend = _blend(fitted[column], out_of_bag[column], chance[column], sign)
        if metric.pooled_from:
            spread = study.spread[metric.pooled_from]
            converted = Blend(*(_from_loss(metric, loss, spread) for loss in blend))
            blend = converted._replace(overfitting_rate=blend.overfitting_rate)
        found.append(blend)
    return found


def _blend(fitted: float, out_of_bag: float, chance: float, sign: int) -> Blend:
    plain = OUT_OF_BAG * fitted + (1 - OUT_OF_BAG) * out_of_bag
    if math.isnan(plain + chance):
        return Blend(fitted, out_of_bag, chance, math.nan, plain, math.nan)
    most = sign * (fitted - chance)
    lost = min(sign * (fitted - out_of_bag), most)
    rate = lost / most if lost > 0 else 0.0
    further = lost * OUT_OF_BAG * (1 - OUT_OF_BAG) * rate / (1 - OUT_OF_BAG * rate)
    return Blend(fitted, out_of_bag, chance, rate, plain, plain - sign * further)


def _from_loss(metric: Metric, loss: float, spread: float) -> float:
    if metric.pooled_as == "root":
        return math.sqrt(loss)
    relative = loss / spread if spread else math.nan
    return 1 - relative if metric.pooled_as == "explained" else relative


def _no_information(study: StudyInfo, sample: Sample) -> np.ndarray:
    """Each metric over all pairs of a row's target and any row's prediction."""
    exact = _over_all_pairs(sample.rows.truth, sample.predictions.values[0])
    found = np.array([exact.get(metric.name, np.nan) for metric in study.scored])
    metrics, n = study.metrics, sample.rows.truth.n_rows
    others = [
        column
        for column, metric in enumerate(metrics)
        if metric.name not in exact and not metric.pooled_from and metric.needs != "estimator"
    ]
    if not others:
        return found
    # All n rotations of the rows give all pairs. A large table takes evenly spaced ones.
    n_shifts = min(max(MOST_PAIRS // n, FEWEST_SHIFTS), n)
    order = np.random.default_rng(0).permutation(n)
    shifts = np.arange(n_shifts) * n // n_shifts + (n_shifts < n)
    targets, own = np.concatenate([np.roll(order, -k) for k in shifts]), np.tile(order, n_shifts)
    truth, given = sample.rows.truth, sample.predictions
    weights = None if truth.weights is None else truth.weights[targets] * truth.weights[own]
    paired = replace(truth, y=truth.y[targets], weights=weights)
    outputs = (given.scores, given.probabilities)
    predictions = Predictions(
        paired, given.values[:, own], *(None if each is None else each[:, own] for each in outputs)
    )
    pairs = Sample(Rows.over_all(paired, [np.arange(len(own))]), predictions)
    found[others] = score([metrics[column] for column in others], pairs)[0]
    return found


def _over_all_pairs(truth: Truth, predicted: np.ndarray) -> dict[str, float]:
    shares = truth.row_weights / truth.row_weights.sum()
    if n_classes := len(truth.classes):
        actual, called = (np.bincount(each, shares, n_classes) for each in (truth.y, predicted))
        return {"accuracy": float(actual @ called)}
    absolute, squared = truth.total_errors(predicted) / truth.row_weights.sum()
    return {"mae": shares @ absolute, "mse": shares @ squared}
