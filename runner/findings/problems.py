"""Findings about what went wrong, or may mislead, in fitting and scoring."""

from collections.abc import Iterator

import numpy as np

from runner.evaluate import TEST
from runner.findings.finding import Finding, Level, finding, listed, number
from runner.models import BASELINE
from runner.stats.estimates import Estimates

# Gaussian errors have a kurtosis of 3, and Laplace ones of 6.
HEAVY_KURTOSIS = 6
# Errors this far below the target's spread are rounding.
NO_ERROR = 1e-16


def problems(cells: Estimates) -> Iterator[Finding]:
    yield from _failures(cells)
    yield from _undefined(cells)
    yield from _uncalled_classes(cells)
    yield from _heavy_tails(cells)


def _failures(cells: Estimates) -> Iterator[Finding]:
    ledger, labels = cells.ledger, np.array([label for label, _ in cells.study.models], object)
    for code, verb, noted in (
        ("fit_failed", "failed", ledger.errors),
        ("fit_warning", "warned", ledger.warnings),
    ):
        for (label, _), problem in sorted(noted.items()):
            total = ledger.done[labels == label].size
            untried = int((~(ledger.done | ledger.failed))[labels == label].sum())
            message = f"{label} {verb} on {problem.count:,} of {total:,} splits"
            if untried and code == "fit_failed":
                message += " and, never having worked, was stopped early"
            message += f": {problem.message}"
            yield finding(code, "warning", label, message, count=problem.count, splits=total)


def _undefined(cells: Estimates) -> Iterator[Finding]:
    for label in cells.study.labels:
        along = cells.along(label)
        if label == BASELINE or not along:
            continue
        total = sum(len(cell.splits) for cell in along)
        counts = total - np.sum([cell.moments[0][TEST] for cell in along], axis=0)
        by_cause: dict[tuple[str, int, bool], list[str]] = {}
        for column, metric in enumerate(cells.study.metrics):
            if counts[column]:
                pooled = not any(np.isnan(cell.estimates[TEST, column]) for cell in along) and (
                    bool(metric.pooled_from) or all(cell.tested for cell in along)
                )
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
            level: Level = "info" if pooled else "warning"
            yield finding("undefined_metric", level, label, message, count=count, splits=total)


def _uncalled_classes(cells: Estimates) -> Iterator[Finding]:
    study = cells.study
    if "precision" not in (metric.name for metric in study.metrics) or study.task == "regression":
        return
    for cell in cells.ranked:
        if missed := cell.estimates[TEST, study.support["uncalled_classes"]]:
            message = (
                f"{cell.label} never predicts some classes ({missed:.2g} in the average test set). "
                "Their precision is undefined, and the macro precision leaves them out."
            )
            yield finding("undefined_metric", "warning", cell.label, message, classes=missed)


def _heavy_tails(cells: Estimates) -> Iterator[Finding]:
    study = cells.study
    if study.task != "regression" or not cells.ranked:
        return
    cell = cells.ranked[0]
    second, fourth = (cell.estimates[TEST, study.support[n]] for n in ("mse", "fourth_moment"))
    if (
        second > NO_ERROR * study.spread["mse"]
        and (kurtosis := fourth / second**2) > HEAVY_KURTOSIS
    ):
        message = (
            f"A few rows carry much of {cell.label}'s error (kurtosis {number(kurtosis, 2)}; "
            "Gaussian errors have 3). Intervals for MSE, RMSE and R² may be too narrow; MAE is "
            "steadier."
        )
        yield finding("heavy_tails", "warning", cell.label, message, kurtosis=kurtosis)
