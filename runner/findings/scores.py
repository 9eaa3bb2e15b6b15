"""The findings that a study's scores give."""

import math

from runner.findings.comparisons import verdicts
from runner.findings.finding import Finding, finding, number
from runner.findings.overfitting import misfits, remark
from runner.findings.problems import problems
from runner.findings.sizes import more_data, number_of_folds, seed_luck, split_size
from runner.models import BASELINE
from runner.stats.estimates import Estimate, Estimates


def answer(cells: Estimates) -> list[Finding]:
    found: list[Finding] = []
    for cell in cells.ranked:
        found += [*split_size(cells, cell), *more_data(cells, cell), _score(cells, cell)]
        found += number_of_folds(cells, cell)
    found += verdicts(cells)
    for cell in cells.ranked:
        found += misfits(cells, cell)
    for cell in cells.ranked[:1]:
        found += seed_luck(cells, cell)
    return found + list(problems(cells))


def _score(cells: Estimates, cell: Estimate) -> Finding:
    lead, (low, high) = cells.study.lead, cell.intervals[0]
    sure = "no interval" if math.isnan(low) else f"95% interval {number(low)} to {number(high)}"
    numbers = {"metric": lead.name, "estimate": cell.test, "ci_low": low, "ci_high": high}
    numbers["where"] = cell.where.removeprefix(" at ")
    message = f"{cell.label} scores {lead.label} {number(cell.test)}{cell.where} ({sure})."
    if baseline := cells.cells.get((BASELINE, cell.place)):
        numbers["baseline"] = baseline.test
        if cell is cells.ranked[0] and not math.isnan(baseline.test):
            message += f" The baseline scores {number(baseline.test)}."
    if cells.study.param:
        numbers["best_value"] = cells.study.values[cell.place]
        message += (
            " This best score is optimistic, since the same folds chose the value; "
            f"models.{cell.label}.tune gives an unbiased one."
        )
    else:
        message += remark(cells, cell)
    return finding("score", "info", cell.label, message, **numbers)
