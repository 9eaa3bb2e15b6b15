"""A train-test gap that the baseline shows too, which no model's flexibility explains."""

import numpy as np

from runner.evaluate import TRAIN
from runner.findings.finding import Finding, Level, beside, finding, number
from runner.findings.patterns import ORDER_BLOCKS, ORDER_P, clustering, comparable_target
from runner.models import BASELINE
from runner.stats.estimates import Estimate, Estimates

# Of the error on test rows to that on training rows: if the target's level moves, and if not.
DRIFT_RATIO, PLAIN_RATIO = 1.15, 2.0


def has_drift(estimates: Estimates, estimate: Estimate) -> bool:
    """Whether test rows that were not drawn at random are harder even for the baseline."""
    study, baseline = estimates.study, estimates.get(BASELINE, estimate.place)
    if baseline is None or study.shuffled or study.leaves_one_out(estimate.point):
        return False
    column = _column(estimates)
    if not _worsens(baseline, column):
        return False
    low, high = baseline.intervals[column]
    train = baseline.estimates[TRAIN, column]
    plain = _worsens(baseline, column, PLAIN_RATIO) and bool(train < low or train > high)
    return plain or _target_moves(estimates)


def drift(estimates: Estimates, estimate: Estimate) -> Finding:
    study, data, column = estimates.study, estimates.data, _column(estimates)
    baseline = estimates.get(BASELINE, estimate.place)
    assert baseline is not None
    (before, after), (train, test) = (each.estimates[:, column] for each in (baseline, estimate))
    target = data.target if data else "The target"
    unlike = "The test rows are unlike the training rows"
    message = f"{target} drifts over time" if study.timed else unlike
    message += (
        f": even the baseline's {study.scored[column].label} goes from {number(before)} on "
        f"training rows to {number(after)} on test rows. "
    )
    level: Level = "warning" if _worsens(estimate, column) else "info"
    if level == "info":
        message += f"{estimate.label} copes with it."
    else:
        message += (
            f"So {estimate.label}'s gap, {beside(train, test)} to {number(test)}, is no proof "
            "of overfitting."
        )
        message += " Refit often, or model the trend." * study.timed
    numbers = {"train": train, "test": test, "baseline_train": before, "baseline": after}
    return finding("drift", level, estimate.label, message, **numbers)


def _column(estimates: Estimates) -> int:
    """MSE or accuracy. A constant's balanced accuracy is the same on any rows."""
    study = estimates.study
    if study.task == "regression":
        return study.support["mse"]
    names = [metric.name for metric in study.metrics]
    return names.index("accuracy") if "accuracy" in names else 0


def _worsens(estimate: Estimate, column: int, ratio: float = DRIFT_RATIO) -> bool:
    perfect = estimate.study.scored[column].perfect or 0.0
    train, test = np.abs(estimate.estimates[:, column] - perfect)
    return bool(test > ratio * train)


def _target_moves(estimates: Estimates) -> bool:
    data = estimates.data
    if data is None:
        return False
    order = np.arange(data.n_rows) if data.time is None else data.time
    blocks = order * ORDER_BLOCKS // (order.max() + 1)
    return clustering(comparable_target(data), blocks)[1] < ORDER_P
