"""The decision threshold to use, under costs or where a rare class is hardly ever predicted."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.findings.finding import Finding, finding, number
from runner.metrics import Sample
from runner.stats.estimates import Estimate, Estimates
from runner.stats.resampling import TestedRows, dependent_units
from runner.stats.thresholds import Advice, ScoredRows, advise, implied_threshold

RARE_SHARE = 1 / 3
HARDLY = 0.5  # a class is predicted less than this many times as often as it occurs


def thresholds(estimates: Estimates) -> Iterator[Finding]:
    study, data = estimates.study, estimates.data
    if data is None or data.positive is None:
        return
    for each in estimates.ranked:
        tested = _tested_rows(estimates, each, data)
        if not study.costs and (tested is None or neglected_class(tested.sample) is None):
            continue
        rows = ScoredRows.of(tested.sample) if tested else None
        if tested and rows:
            yield _advice(each.label, tested, rows, estimates, data)
        elif study.costs and each is estimates.ranked[0]:
            why = "that takes a holdout, cross-validation or saved predictions"
            if tested and tested.sample.predictions.scores is None:
                why = "it gives no probabilities or scores"
            elif tested:
                why = "the test rows hold one class"
            message = f"No threshold is advised for {each.label}: {why}."
            yield finding("threshold", "info", each.label, message, threshold=None)


def _tested_rows(estimates: Estimates, estimate: Estimate, data: Dataset) -> TestedRows | None:
    study = estimates.study
    if not study.diagnostics:
        return None
    place = estimate.place if (estimate.label, estimate.place) in study.models else None
    kept = estimates.table.kept(study.models.index((estimate.label, place)), estimate.point)
    return TestedRows.of(kept, data) if kept else None


def neglected_class(sample: Sample) -> int | None:
    """Of two classes, the rare one if it is hardly ever predicted."""
    support = sample.rows.support[0]
    rare = int(support.argmin())
    is_rare = support[rare] <= RARE_SHARE * support.sum()
    return rare if is_rare and sample.calls[0, rare] < HARDLY * support[rare] else None


def _advice(
    label: str, tested: TestedRows, rows: ScoredRows, estimates: Estimates, data: Dataset
) -> Finding:
    assert data.positive is not None
    given, total = estimates.study.costs, rows.weights.sum()
    positives, negatives = (side[-1] for side in rows.below)
    # With these, a row's mean cost is 1 − balanced accuracy.
    costs = given or {"fp": total / (2 * negatives), "fn": total / (2 * positives)}
    periods = None if data.time is None else dependent_units(tested.rows, data)[-1]
    advice = advise(rows, costs, tested.units, periods, estimates.seed)
    own_calls = tested.sample.predicted[0][rows.places] == data.positive
    own_cost = float(rows.row_costs(own_calls, costs).sum() / total)

    scale = "probability" if rows.are_probabilities else "score"
    implied = rows.are_probabilities and advice.threshold == implied_threshold(costs)
    shown = number(advice.threshold) if implied else f"{advice.threshold:.15g}"
    positive = data.classes[data.positive]
    rule = f'Have {label} predict "{positive}" where the {scale} is at least {shown}.'
    numbers: dict[str, Any] = {"threshold": advice.threshold, "scale": scale, "gain": advice.gain}
    numbers |= dict(zip(("ci_low", "ci_high"), advice.interval, strict=True))
    if given:
        answer = data.classes[data.positive if advice.constant else 1 - data.positive]
        effect = (
            f"a row then costs {number(advice.cost)}, against {number(own_cost)} with its own "
            f"predictions and {number(advice.constant_cost)} for predicting "
            f'"{answer}" for every row'
        )
        numbers |= {"metric": "cost", "estimate": advice.cost, "default": own_cost}
        numbers["constant"] = advice.constant_cost
    else:
        effect = _on_the_rare_class(rows, advice, own_calls, own_cost, data)
        numbers |= {"metric": "balanced_accuracy", "estimate": 1 - advice.cost}
        numbers |= {"default": 1 - own_cost, "constant": 0.5}
    message = f"{rule} On rows that did not choose the threshold, {effect}. "
    message += _verdict(advice, "that constant answer" if given else "a constant answer")
    if not given:
        message += " To weigh the two mistakes yourself, set costs='{fp:1,fn:5}'."
    return finding("threshold", "info", label, message, **numbers)


def _on_the_rare_class(
    rows: ScoredRows, advice: Advice, own_calls: np.ndarray, own_cost: float, data: Dataset
) -> str:
    assert data.positive is not None
    is_positive = bool(rows.below[0][-1] < rows.below[1][-1])
    name = data.classes[data.positive if is_positive else 1 - data.positive]
    rare = rows.weights * (rows.is_positive == is_positive)
    before, after = (rare[calls == is_positive].sum() for calls in (own_calls, advice.called))
    called = rows.weights[advice.called == is_positive].sum()
    precision = f", and {after / called:.0%} of those calls are right" if called else ""
    return (
        f'it then finds {after / rare.sum():.0%} of the "{name}" rows instead of '
        f"{before / rare.sum():.0%}{precision}. Balanced accuracy goes from "
        f"{number(1 - own_cost)} to {number(1 - advice.cost)}"
    )


def _verdict(advice: Advice, constant: str) -> str:
    low, high = advice.interval
    if math.isnan(low):
        return f"There are too few independent rows to tell if that beats {constant}."
    gain = f"{number(advice.gain, 2)} (95% interval {number(low, 2)} to {number(high, 2)})"
    if low > 0:
        return f"The gain over {constant} is {gain}."
    if high < 0:
        return f"That is worse than {constant}: the gain is {gain}."
    return f"That is not clearly better than {constant}: the gain is {gain}."
