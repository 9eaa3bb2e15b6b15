"""Whether one model beats another, in words."""

import math
from collections.abc import Iterator

from runner.findings.finding import Finding, finding, number
from runner.models import BASELINE
from runner.stats.comparisons import SIGNIFICANT, Comparison, compare_all
from runner.stats.estimates import Estimates


def verdicts(cells: Estimates) -> Iterator[Finding]:
    """The best model against each of the others, and against the baseline."""
    if not cells.ranked:
        return
    best = cells.ranked[0]
    rivals = [*cells.ranked[1:], *filter(None, [cells.cells.get((BASELINE, best.place))])]
    pairs = compare_all([best, *rivals])
    for pair in pairs[: len(rivals)]:
        if not math.isnan(pair.difference[0]):
            yield _verdict(pair, len(pairs))


def _verdict(pair: Comparison, n_pairs: int) -> Finding:
    lead, (a, b) = pair.a.study.lead, pair[:2]
    difference, low, high, _, _, p, chance, upsets = (float(values[0]) for values in pair[2:])
    if lead.sign * difference < 0:  # pooling can rank two close models the other way round
        a, b, difference, low, high, chance = b, a, -difference, -high, -low, 1 - chance
    ahead, least, most = abs(difference), *sorted((lead.sign * low, lead.sign * high))
    averaged = " on the average split" if lead.pooled_from and not a.tested else ""
    by = f"by {number(ahead)} {lead.label}{averaged}{'' if a.study.param else a.where}"
    if not math.isnan(p):
        evidence = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        evidence += f", adjusted for {n_pairs} pairs" * (n_pairs > 1)
        by += f" (95% interval {number(least)} to {number(most)}, {evidence})"
    decided = p < SIGNIFICANT
    if decided:
        message = f"{a.label} beats {b.label} {by}."
    elif pair.t[0] == 0 and math.isclose(low + a.test, high + a.test):
        message = f"Cannot tell {a.label} from {b.label}: they scored the same throughout."
    else:
        caveat = "That does not make them equal."
        if least > 0 and n_pairs > 1:
            caveat = "Among so many pairs, such a lead can arise by chance."
        message = f"Cannot tell whether {a.label} beats {b.label}: it leads {by}. {caveat}"
    if upsets == 0 and len(a.splits) > 1 and decided:
        message += " No single split picks the wrong winner."
    elif upsets > 0:
        wrong = "the wrong winner" if decided else "the other one"
        message += f" A single split picks {wrong} {upsets:.0%} of the time."
    return finding(
        "comparison",
        "info",
        a.label,
        message,
        model_a=a.label,
        model_b=b.label,
        metric=lead.name,
        difference=difference,
        ci_low=low,
        ci_high=high,
        p_adjusted=p,
        prob_a_better=chance,
        decided=decided,
        wrong_winner_rate=upsets,
    )
