"""Models that look weak only because they seldom predict a rare class."""

import math

import numpy as np

from runner.evaluate import TEST
from runner.findings.finding import Finding, Level, finding, listed, number
from runner.findings.thresholds import neglected_class
from runner.metrics import METRICS, Sample, score
from runner.stats.estimates import Estimate, Estimates
from runner.stats.resampling import TestedRows

RARE = 2 / 3  # of the share that equal classes would have
RANKS_WELL = 0.7  # ROC AUC
# With a good threshold, balanced accuracy gains three quarters as much over chance as AUC does.
POOR_USE_OF_RANKING = 0.5
NO_GAIN = 0.1


def is_imbalanced(estimates: Estimates, estimate: Estimate) -> bool:
    """Whether the model seldom predicts a rare class, though it may well rank the rows."""
    data = estimates.data
    if data is None or data.task != "classification" or not len(_rare_classes(estimates)):
        return False
    sample, auc = _test_rows(estimates, estimate), _auc(estimates, estimate)
    if sample and len(data.classes) == 2:  # the same test as for the threshold's advice
        return neglected_class(sample) is not None and not auc < RANKS_WELL
    chance = 1 / len(data.classes)
    gain = (_test_score(estimate, "balanced_accuracy") - chance) / (1 - chance)
    if math.isnan(auc):
        return gain < NO_GAIN
    return auc >= RANKS_WELL and gain < POOR_USE_OF_RANKING * (2 * auc - 1)


def imbalance(estimates: Estimates, estimate: Estimate) -> Finding:
    data, rare = estimates.data, _rare_classes(estimates)
    assert data is not None
    auc, balanced = _auc(estimates, estimate), _test_score(estimate, "balanced_accuracy")
    share = _shares(estimates)[rare].sum()
    names = data.classes[rare].tolist()
    seldom = (
        f"seldom predicts the rare class{'es' * (len(names) > 1)} {listed(names)} "
        f"({number(100 * share, 2)}% of rows), so its balanced accuracy is {number(balanced)}."
    )
    if math.isnan(auc):
        message = f"{estimate.label} {seldom} It may still rank rows well."
    else:
        remedy = "Weigh the classes (class_weight=balanced)"
        if len(data.classes) == 2:
            remedy = "Move its decision threshold"
        message = (
            f"{estimate.label} ranks rows well (ROC AUC {number(auc)}) but {seldom} {remedy} "
            "before trying another model."
        )
    lead = estimates.study.lead
    matters = estimate is estimates.ranked[0] and lead.needs == "values"
    if misleads := matters and lead.name == "accuracy":
        better = "balanced_accuracy" if math.isnan(auc) else "roc_auc"
        message += (
            " The answers go by accuracy, which hardly sees a rare class: "
            f"set metrics={better} to judge models and columns."
        )
    level: Level = "warning" if matters else "info"
    numbers = {"classes": names, "share": share, "roc_auc": auc, "balanced_accuracy": balanced}
    return finding("imbalance", level, estimate.label, message, **numbers, misleads=misleads)


def _test_rows(estimates: Estimates, estimate: Estimate) -> Sample | None:
    """The first repeat's predictions, if the study keeps them."""
    study, data = estimates.study, estimates.data
    if data is None or not study.diagnostics or (estimate.label, None) not in study.models:
        return None
    kept = estimates.table.kept(study.models.index((estimate.label, None)), estimate.point)
    return TestedRows.of(kept, data).sample if kept else None


def _auc(estimates: Estimates, estimate: Estimate) -> float:
    auc = _test_score(estimate, "roc_auc")
    if math.isnan(auc) and (sample := _test_rows(estimates, estimate)):
        return float(score([METRICS["roc_auc"]], sample)[0, 0])
    return auc


def _shares(estimates: Estimates) -> np.ndarray:
    assert estimates.data is not None
    counts = np.bincount(estimates.data.y, estimates.data.weights)
    return counts / counts.sum()


def _rare_classes(estimates: Estimates) -> np.ndarray:
    shares = _shares(estimates)
    return np.flatnonzero((shares > 0) & (shares <= RARE / len(shares)))


def _test_score(estimate: Estimate, name: str) -> float:
    """NaN if the study lacks the metric."""
    columns = {metric.name: column for column, metric in enumerate(estimate.study.scored)}
    return float(estimate.estimates[TEST, columns[name]]) if name in columns else math.nan
