"""What a leak is worth: the same model's score with and without it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.evaluate import TEST
from runner.findings.finding import Finding, Level, beside, finding, number
from runner.models import BASELINE
from runner.stats.estimates import Estimate, Estimates

# A leak's cost, as a share of the flattered error.
NEGLIGIBLE, SERIOUS, PLAIN = 0.05, 0.1, 0.3
# A cost below this share of the baseline's error is nothing, however small the model's own.
NO_COST = 1e-3


@dataclass(frozen=True)
class Leak:
    """Two ways to score, of which one may let the test rows leak into training."""

    code: str
    own_way: str  # as in "scores 0.9 with random splits"
    other_way: str
    other_is_strict: bool
    column: str | None = None  # a suspected group
    is_doubtful: bool = False  # whether the strict way may be needlessly so


@dataclass(frozen=True)
class Cost:
    leak: Leak
    own: Estimate
    other: Estimate
    baseline_error: float

    @property
    def lax(self) -> Estimate:
        return self.own if self.leak.other_is_strict else self.other

    @property
    def strict(self) -> Estimate:
        return self.other if self.leak.other_is_strict else self.own

    @property
    def amount(self) -> float:
        """By how much the lax score is the better one."""
        return self.own.study.lead.sign * (self.lax.test - self.strict.test)

    def exceeds(self, share: float) -> bool:
        return self.amount > max(share * self.lax.error, NO_COST * self.baseline_error)

    @property
    def is_serious(self) -> bool:
        low, high = self.lax.intervals[0]
        # A check on the table has already shown the cause of any leak but a group's.
        plain = self.leak.code != "group_leak" and self.exceeds(PLAIN)
        return plain or (self.exceeds(SERIOUS) and not low <= self.strict.test <= high)

    @property
    def proves_leak(self) -> bool:
        return self.leak.other_is_strict and self.is_serious and not self.leak.is_doubtful


def measure(leak: Leak, own: Estimates, other: Estimates) -> Cost | None:
    """For the best model so far, or None if that has no score the other way."""
    best = own.ranked[0]
    again, baseline = other.main(best.label), own.get(BASELINE, best.place)
    error = baseline.error if baseline and math.isfinite(baseline.test) else 0.0
    return Cost(leak, best, again, error) if again else None


def with_cost(findings: list[Finding], cost: Cost, study: str) -> list[Finding]:
    """Put the cost in the finding that raised the leak, or in a new one if it is serious."""
    leak = cost.leak
    raised = next(
        (f for f in findings if f["code"] == leak.code and "worth" not in f["numbers"]), None
    )
    numbers: dict[str, Any] = {"score": cost.own.test, "other_score": cost.other.test}
    numbers |= {"worth": abs(cost.amount), "study": study, "proven": cost.proves_leak}
    numbers |= raised["numbers"] if raised else {}
    level: Level = "warning"
    if raised:
        message = f"{raised['message']} {_both_scores(cost)}"
        level = raised["level"]
        # Another model might exploit a column that this one does not.
        if not cost.exceeds(NEGLIGIBLE) and leak.code != "target_leak":
            message, level = f"{_harmless(raised)} {_both_scores(cost)}", "info"
    elif not cost.is_serious:
        return findings
    elif leak.column is None:
        message, level = f"The declared splits prevent a leak: {_both_scores(cost)}", "info"
    else:
        numbers["column"] = leak.column
        message = (
            f"{leak.column} behaves as a group: {_both_scores(cost)} If new rows will have new "
            "values of it, set dataset.group to it."
        )
    weighed = finding(leak.code, level, cost.own.label, message, **numbers)
    return [*(each for each in findings if each is not raised), weighed]


def with_honest_score(
    findings: list[Finding], honest: Estimates, way: str, study: str
) -> list[Finding]:
    """The first proven leak's finding starts with the score that is free of them all."""
    first = next(each for each in findings if each["numbers"].get("proven"))
    headline, numbers = _honest_score(honest, way, findings)
    message, model = f"{headline} {first['message']}", honest.ranked[0].label
    led = finding(
        first["code"], "warning", model, message, **first["numbers"], **numbers, honest_study=study
    )
    return [led if each is first else each for each in findings]


def _harmless(raised: Finding) -> str:
    numbers = raised["numbers"]
    if raised["code"] == "duplicates":
        return f"The {numbers['count']:,} duplicate rows do not flatter the score:"
    return "Row order carries signal, but shuffling does not flatter the score:"


def _both_scores(cost: Cost) -> str:
    own, other, lead = cost.own, cost.other, cost.own.study.lead
    text = (
        f"{own.label} scores {lead.label} {beside(own.test, other.test)} {cost.leak.own_way} and "
        f"{number(other.test)} {cost.leak.other_way}"
    )
    means = [estimate.moments[1][TEST, 0] for estimate in (own, other)]
    if lead.pooled_from and np.isfinite(means).all():
        text += f" (means over folds: {number(means[0])} and {number(means[1])})"
    if cost.leak.code == "row_order" and cost.exceeds(NEGLIGIBLE):
        return f"{text}, so row order costs {number(cost.amount, 2)}."
    return f"{text}."


def _honest_score(
    estimates: Estimates, way: str, findings: list[Finding]
) -> tuple[str, dict[str, float]]:
    best, lead = estimates.ranked[0], estimates.study.lead
    root = f" (RMSE {number(math.sqrt(best.test))})" if lead.name == "mse" else ""
    text = f"The honest score is {lead.label} {number(best.test)}{root}, from {best.label} {way}"
    numbers = {"honest_score": best.test}
    baseline = estimates.get(BASELINE, best.place)
    if baseline is None or math.isnan(baseline.test):
        return f"{text}.", numbers
    compared = (each["numbers"] for each in findings if each["code"] == "comparison")
    if lead.sign * (best.test - baseline.test) <= 0:
        verdict = "is no better than"
    elif any(each["model_b"] == BASELINE and each["decided"] for each in compared):
        verdict = "beats"
    else:
        verdict = "is not clearly better than"
    text += f". That {verdict} the baseline's {number(baseline.test)}."
    return text, numbers | {"baseline": baseline.test}
