"""Findings about what went wrong, or may mislead, in fitting and scoring."""

from collections.abc import Iterator

import numpy as np

from runner.evaluate import TEST
from runner.findings.finding import Finding, Level, finding, listed, number
from runner.findings.tuning import grid_edges
from runner.models import BASELINE
from runner.stats.estimates import Estimates

# Gaussian errors have a kurtosis of 3, and Laplace ones of 6.
HEAVY_KURTOSIS = 6
# Errors this far below the target's spread are rounding.
NO_ERROR = 1e-16


def problems(estimates: Estimates) -> Iterator[Finding]:
    yield from _failures(estimates)
    yield from _undefined(estimates)
    yield from _uncalled_classes(estimates)
    yield from _heavy_tails(estimates)
    yield from grid_edges(estimates.table)


def _failures(estimates: Estimates) -> Iterator[Finding]:
    table, labels = (
        estimates.table,
        np.array([label for label, _ in estimates.study.models], object),
    )
    for code, verb, noted in (
        ("fit_failed", "failed", table.errors),
        ("fit_warning", "warned", table.warnings),
    ):
        for (label, _), problem in sorted(noted.items()):
            total = table.done[labels == label].size
            message = f"{label} {verb} on {problem.count:,} of {total:,} splits"
            if code == "fit_failed" and table.stopped[labels == label].any():
                message += " and, never having worked, was stopped early"
            message += f": {problem.message}"
            yield finding(code, "warning", label, message, count=problem.count, splits=total)


def _undefined(estimates: Estimates) -> Iterator[Finding]:
    for label in estimates.study.labels:
        along = estimates.along(label)
        if label == BASELINE or not along:
            continue
        total = sum(len(estimate.splits) for estimate in along)
        counts = total - np.sum([estimate.moments[0][TEST] for estimate in along], axis=0)
        by_cause: dict[tuple[str, int, bool], list[str]] = {}
        for column, metric in enumerate(estimates.study.metrics):
            if counts[column]:
                pooled = not any(
                    np.isnan(estimate.estimates[TEST, column]) for estimate in along
                ) and (bool(metric.pooled_from) or all(estimate.tested for estimate in along))
                cause = metric.undefined_when
                if metric.needs != "values" and counts[column] == total and not pooled:
                    cause += f", or the model gives no {metric.needs}"
                by_cause.setdefault((cause, int(counts[column]), pooled), []).append(metric.label)
        for (cause, count, pooled), names in by_cause.items():
            remedy = "The estimate pools all splits." if pooled else "Those are left out, not zero."
            message = (
                f"For {label}, {listed(names)} {'is' if len(names) == 1 else 'are'} undefined on "
                f"{count:,} of {total:,} test sets, where {cause}. {remedy}"
            )
            level: Level = (
                "warning" if estimates.study.lead.label in names and not pooled else "info"
            )
            yield finding("undefined_metric", level, label, message, count=count, splits=total)


def _uncalled_classes(estimates: Estimates) -> Iterator[Finding]:
    study = estimates.study
    if "precision" not in (metric.name for metric in study.metrics) or study.task == "regression":
        return
    for estimate in estimates.ranked:
        if missed := estimate.estimates[TEST, study.support["uncalled_classes"]]:
            message = (
                f"{estimate.label} never predicts some classes ({missed:.2g} in the average test "
                "set). Their precision is undefined, and the macro precision leaves them out."
            )
            yield finding("undefined_metric", "warning", estimate.label, message, classes=missed)


def _heavy_tails(estimates: Estimates) -> Iterator[Finding]:
    study = estimates.study
    if study.task != "regression" or not estimates.ranked:
        return
    estimate = estimates.ranked[0]
    second, fourth = (estimate.moments[1][TEST, study.support[n]] for n in ("mse", "fourth_moment"))
    if (
        second > NO_ERROR * study.spread["mse"]
        and (kurtosis := fourth / second**2) > HEAVY_KURTOSIS
    ):
        message = (
            f"A few rows carry much of {estimate.label}'s error (kurtosis {number(kurtosis, 2)}; "
            "Gaussian errors have 3). Intervals for MSE, RMSE and R² may be too narrow; MAE is "
            "steadier."
        )
        yield finding("heavy_tails", "warning", estimate.label, message, kurtosis=kurtosis)
