"""The findings that a study's scores give."""

import math
from collections.abc import Callable

from runner.findings.ablation import with_columns
from runner.findings.bootstrap import with_632_plus
from runner.findings.comparisons import verdicts, winners_curse
from runner.findings.finding import Finding, finding, number
from runner.findings.more_data import more_data
from runner.findings.overfitting import misfits, remark
from runner.findings.permutations import with_p_values
from runner.findings.problems import problems
from runner.findings.sizes import moved_sizes, number_of_folds, seed_luck, split_size
from runner.findings.splits import with_split_notes
from runner.findings.thresholds import thresholds
from runner.models import BASELINE
from runner.stats.comparisons import NEGLIGIBLE
from runner.stats.estimates import Estimate, Estimates
from runner.stats.selection import optimism

# Each replaces or adds to the findings of one kind of study, and leaves the others' as they are.
REVISIONS: tuple[Callable[[Estimates, list[Finding]], list[Finding]], ...] = (
    with_split_notes,
    with_632_plus,
    with_p_values,
    with_columns,
)


def answer(estimates: Estimates) -> list[Finding]:
    found: list[Finding] = []
    for main in estimates.ranked:
        found += [*split_size(estimates, main), *more_data(estimates, main)]
        found += [_score(estimates, main), *number_of_folds(estimates, main)]
    found += [*verdicts(estimates), *winners_curse(estimates), *thresholds(estimates)]
    for main in estimates.ranked:
        found += misfits(estimates, main)
    for best in estimates.ranked[:1]:
        found += [*seed_luck(estimates, best), *moved_sizes(estimates, best)]
    found += problems(estimates)
    for revise in REVISIONS:
        found = revise(estimates, found)
    return found


def _score(estimates: Estimates, main: Estimate) -> Finding:
    study, (low, high) = estimates.study, main.intervals[0]
    sure = "no interval" if math.isnan(low) else f"95% interval {number(low)} to {number(high)}"
    numbers = {"metric": study.lead.name, "estimate": main.test, "ci_low": low, "ci_high": high}
    numbers["where"] = main.where.removeprefix(" at ")
    scored = f"{study.lead.label} {number(main.test)}"
    if study.param:
        message = f"{main.label} is best{main.where}, with {scored} ({sure})."
    else:
        message = f"{main.label} scores {scored}{main.where} ({sure})."
    if main.names[0] == "mse":
        message += f" That is an RMSE of {number(math.sqrt(main.test))}."
    if baseline := estimates.get(BASELINE, main.place):
        numbers["baseline"] = baseline.test
        metric = f"{study.lead.label} " if main.names[0] == "mse" else ""
        if main is estimates.ranked[0] and not math.isnan(baseline.test):
            message += f" The baseline scores {metric}{number(baseline.test)}."
    if study.param:
        along = [each for each in estimates.along(main.label) if not math.isnan(each.test)]
        luck = optimism(along)
        numbers |= {"best_value": study.values[main.place], "optimism": luck}
        amount = f" by about {number(luck, 2)}" if luck > NEGLIGIBLE / 10 * main.error else ""
        message += (
            f" This best score is optimistic{amount}, since the same folds chose the value; "
            f"models.{main.label}.tune gives an unbiased one."
        )
    else:
        message += remark(estimates, main)
    return finding("score", "info", main.label, message, **numbers)
