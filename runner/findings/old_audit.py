"""Further studies that a cross-validation calls for, and what their outcome means."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.evaluate import TEST
from runner.findings.finding import Finding, finding, number
from runner.findings.leakage import suspected_groups
from runner.findings.patterns import row_keys
from runner.findings.scores import answer
from runner.stats.estimates import Estimate, Estimates
from runner.studies import StudyConfig

SWEEP_REPEATS, CURVE_REPEATS, LEAK_REPEATS = 20, 10, 2
CURVE_SIZES = [0.1, 0.2, 0.3, 0.45, 0.6, 0.8]
# A suspicion that no check raised must cost this share of the error to be reported.
WORTH_REPORTING = 0.1


@dataclass(frozen=True)
class FollowUp:
    name: str
    title: str
    data: Dataset
    options: StudyConfig
    # The run's findings, given those so far and this study's scores.
    conclude: Callable[[list[Finding], Estimates], list[Finding]]

    def skipped(self, why: str) -> Finding:
        return finding("skipped", "info", None, f"{self.title} was not run. {why}", study=self.name)


def follow_ups(
    cells: Estimates, data: Dataset, options: StudyConfig, findings: list[Finding]
) -> Iterator[FollowUp]:
    """All are run with the best model alone."""
    if not cells.ranked:
        return
    if options.kind == "audit":
        sweep = replace(options, kind="split_sweep", repeats=SWEEP_REPEATS)
        yield FollowUp("split_sweep", "Split size", data, sweep, _add_size_answers)
        curve = replace(options, kind="learning_curve", sizes=CURVE_SIZES, repeats=CURVE_REPEATS)
        yield FollowUp("learning_curve", "Learning curve", data, curve, _add_size_answers)
    if options.kind == "audit" or options.measure_leaks:
        yield from _leak_studies(cells, data, options, {each["code"]: each for each in findings})


def _add_size_answers(findings: list[Finding], cells: Estimates) -> list[Finding]:
    wanted = ("split_size", "seed_luck", "more_data", "fit_failed")
    return findings + [each for each in answer(cells) if each["code"] in wanted]


def _leak_studies(
    cells: Estimates, data: Dataset, options: StudyConfig, found: dict[str, Finding]
) -> Iterator[FollowUp]:
    best = cells.ranked[0]
    point = cells.study.points[best.point]
    folds = 10 if cells.study.leaves_one_out(best.point) else point.folds
    again = replace(
        options, kind="cross_validation", folds=folds, repeats=min(point.repeats, LEAK_REPEATS)
    )

    def leak(code: str, name: str, own: str, other: str, changed: Dataset, **keys: Any) -> FollowUp:
        conclude = partial(_weigh, code, best, own, other, keys.pop("column", None))
        return FollowUp(
            name, f"Cross-validation {other}", changed, replace(again, **keys), conclude
        )

    if data.time is not None:
        untimed = replace(data, time=None, time_name=None)
        yield leak("row_order", "shuffled", "in time order", "shuffled", untimed, shuffle=True)
    elif "row_order" in found and not options.shuffle:
        yield leak("row_order", "shuffled", "in row order", "shuffled", data, shuffle=True)
    elif "row_order" in found and not found["row_order"]["numbers"]["sorted"]:
        # Blocks of rows as groups, since stratified folds would mix the order up again.
        blocks = replace(data, groups=np.arange(data.n_rows) * folds // data.n_rows)
        yield leak("row_order", "ordered", "shuffled", "in row order", blocks, repeats=1)
    if "duplicates" in found:
        unique = data.subset(np.sort(np.unique(row_keys(data), return_index=True)[1]))
        yield leak("duplicates", "deduplicated", "with duplicates", "without duplicates", unique)
    if data.groups is not None:
        mixed, own = replace(data, groups=None, group_name=None), f"grouped by {data.group_name}"
        yield leak("group_leak", "ungrouped", own, "with random splits", mixed)
    elif data.time is None:
        for index, (name, codes) in enumerate(suspected_groups(data).items(), start=1):
            grouped, own = replace(data, groups=codes, group_name=name), "with random splits"
            yield leak(
                "group_leak", f"grouped_{index}", own, f"grouped by {name}", grouped, column=name
            )


def _weigh(
    code: str,
    own: Estimate,
    own_way: str,
    other_way: str,
    suspect: str | None,
    findings: list[Finding],
    cells: Estimates,
) -> list[Finding]:
    """Say what a leak is worth, in the finding that raised it or else in a new one."""
    if not cells.ranked:
        return findings
    other, lead = cells.ranked[0], own.study.lead
    worth, own_is_better = abs(own.test - other.test), lead.sign * (own.test - other.test) > 0
    better, worse = (own, other) if own_is_better else (other, own)
    text = (
        f"{own.label} scores {lead.label} {number(own.test)} {own_way} and {number(other.test)} "
        f"{other_way}"
    )
    means = [cell.moments[1][TEST, 0] for cell in (own, other)]
    if lead.pooled_from and np.isfinite(means).all():
        text += f" (means over folds: {number(means[0])} and {number(means[1])})"
    if code == "row_order" and own_is_better == (own_way == "shuffled"):
        text += f", so row order costs {number(worth, 2)}."
    else:
        text += f", a difference of {number(worth, 2)}."
    numbers = {"score": own.test, "other_score": other.test, "worth": worth}

    for raised in findings:
        if raised["code"] == code and "worth" not in raised["numbers"]:
            message, known = f"{raised['message']} {text}", raised["numbers"] | numbers
            weighed = finding(code, raised["level"], own.label, message, **known)
            return [weighed if each is raised else each for each in findings]
    perfect = lead.perfect or 0.0
    low, high = better.intervals[0]
    matters = worth > WORTH_REPORTING * abs(better.test - perfect) and not (
        math.isfinite(low) and low <= worse.test <= high
    )
    if not matters or own_is_better != (suspect is not None):
        return findings
    if suspect is None:
        message = f"The declared splits prevent a leak: {text}"
        return [*findings, finding(code, "info", own.label, message, **numbers)]
    message = (
        f"{suspect} behaves as a group: {text} If new rows will have new values of it, set "
        "dataset.group to it."
    )
    return [*findings, finding(code, "warning", own.label, message, column=suspect, **numbers)]
