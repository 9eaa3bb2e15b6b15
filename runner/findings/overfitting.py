"""Overfitting and underfitting, judged by the share of the baseline's error that is removed."""

import math
from collections.abc import Iterator

from runner.evaluate import TEST, TRAIN
from runner.findings.finding import Finding, Level, finding, listed, number
from runner.models import BASELINE
from runner.stats.estimates import Estimate, Estimates

OVERFIT_GAP, SERIOUS_GAP = 0.1, 0.15
UNDERFIT_GAIN = 0.1
REMARKS: dict[str | None, str] = {
    "sound": " There is no sign of overfitting or underfitting.",
    "unclear": " Cannot tell whether it overfits: its train-test gap is within the noise.",
}


def remark(cells: Estimates, cell: Estimate) -> str:
    """What a score's finding adds where there is no problem to report."""
    return REMARKS.get(_diagnosis(cells, cell), "")


def misfits(cells: Estimates, main: Estimate) -> Iterator[Finding]:
    study = cells.study
    judged = cells.along(main.label) if study.param else [main]
    column = len(study.metrics)
    for diagnosis, verb, advice in (
        ("overfit", "overfits", "A simpler model or more rows would narrow the gap."),
        ("slight overfit", "overfits slightly", "The gap is modest."),
        ("underfit", "underfits", "It needs more flexibility or better features."),
    ):
        affected = [cell for cell in judged if _diagnosis(cells, cell) == diagnosis]
        if not affected:
            continue
        cell = main if main in affected else affected[0]
        train, test = cell.estimates[:, column]
        baseline = cells.cells[BASELINE, cell.place].estimates[TEST, column]
        values = [study.values[each.place] for each in affected]
        where = (
            f" at {study.param} {listed(values)}. At {study.values[cell.place]},"
            if study.param
            else f"{cell.where}:"
        )
        message = (
            f"{cell.label} {verb}{where} {study.scored[column].label} is {number(train)} on "
            f"training rows and {number(test)} on test rows, where the baseline has "
            f"{number(baseline)}. {advice}"
        )
        numbers = {"train": train, "test": test, "baseline": baseline, "values": values}
        code = diagnosis.removeprefix("slight ")
        level: Level = "warning" if cell is main and code == diagnosis else "info"
        yield finding(code, level, cell.label, message, **numbers)


def _gains(cells: Estimates, cell: Estimate) -> tuple[float, float, float] | None:
    """The share of the baseline's error that is removed: in training, in test, and at best."""
    baseline = cells.cells.get((BASELINE, cell.place))
    column = len(cells.study.metrics)  # MSE, or balanced accuracy
    perfect = cells.study.scored[column].perfect or 0.0
    if baseline is None or not (error := abs(baseline.estimates[TRAIN, column] - perfect)):
        return None
    train, test, *ends = (
        1 - abs(value - perfect) / error
        for value in (*cell.estimates[:, column], *cell.intervals[column])
    )
    return train, test, test if math.isnan(ends[0]) else max(ends)


def _diagnosis(cells: Estimates, cell: Estimate) -> str | None:
    if (gains := _gains(cells, cell)) is None:
        return None
    train, test, at_best = gains
    if train - test >= OVERFIT_GAP and train > max(at_best, UNDERFIT_GAIN):
        return "overfit" if train - test >= SERIOUS_GAP else "slight overfit"
    if test < UNDERFIT_GAIN and train < UNDERFIT_GAIN + OVERFIT_GAP:
        return "underfit"
    return "sound" if train - test < OVERFIT_GAP else "unclear"
