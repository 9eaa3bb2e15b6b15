"""A bootstrap's score: the out-of-bag estimate, and its correction."""

import math

from runner.findings.finding import Finding, finding, number
from runner.stats.bootstrap import blends
from runner.stats.estimates import Estimates

# A model whose training error is under this share of its test error memorises its rows.
MEMORISING = 0.5


def with_632_plus(estimates: Estimates, found: list[Finding]) -> list[Finding]:
    if estimates.study.reference != "resubstitution":
        return found
    return [_corrected(estimates, each) if each["code"] == "score" else each for each in found]


def _corrected(estimates: Estimates, score: Finding) -> Finding:
    label, numbers, lead = str(score["model"]), score["numbers"], estimates.study.lead
    estimate = estimates.get(label, 0)
    assert estimate
    blend = blends(estimates, estimate)[0]
    name, value = ".632+", blend.estimate_632_plus
    if math.isnan(value):
        name, value = ".632", blend.estimate_632
    if math.isnan(value):
        return score
    low, high = estimate.intervals[0]
    sure = "" if math.isnan(low) else f" (95% interval {number(low)} to {number(high)})"
    message = (
        f"{label} scores {lead.label} {number(value)} by the {name} bootstrap. Out of bag it "
        f"scores {number(blend.out_of_bag)}{sure}, which errs on the safe side, since a sample "
        f"holds only about 63% of the {'groups' if estimates.study.grouped else 'rows'}."
    )
    if numbers.get("baseline") is not None and estimate is estimates.ranked[0]:
        message += f" The baseline scores {number(numbers['baseline'])}."
    trained, perfect = blend.resubstitution, lead.perfect
    if perfect is not None and abs(trained - perfect) < MEMORISING * estimate.error:
        message += (
            f" It scores {number(trained)} on its own training rows, so even {name} may flatter it."
        )
    return finding("score", "info", label, message, **numbers, **blend._asdict())
