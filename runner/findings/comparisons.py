"""Whether one model beats another, in words."""

import math
from collections.abc import Iterator

from runner.findings.finding import Finding, finding, number
from runner.models import BASELINE
from runner.stats.comparisons import NEGLIGIBLE, SIGNIFICANT, Comparison, compare_all
from runner.stats.estimates import Estimates
from runner.stats.intervals import ROUNDING
from runner.stats.selection import optimism

MANY_MODELS = 3


def verdicts(estimates: Estimates) -> Iterator[Finding]:
    """The best model against each of the others, and against the baseline."""
    if not estimates.ranked:
        return
    best = estimates.ranked[0]
    rivals = [*estimates.ranked[1:], *filter(None, [estimates.get(BASELINE, best.place)])]
    pairs = compare_all([best, *rivals])
    for pair in pairs[: len(rivals)]:
        if not math.isnan(pair.difference[0]):
            yield _verdict(pair, len(pairs))


def winners_curse(estimates: Estimates) -> Iterator[Finding]:
    ranked, lead = estimates.ranked, estimates.study.lead
    if len(ranked) < MANY_MODELS:
        return
    best, luck = ranked[0], optimism(ranked)
    if luck > NEGLIGIBLE * best.error:
        expected = best.test - lead.sign * luck
        message = (
            f"Expect {lead.label} about {number(expected)} from {best.label} on new data, not "
            f"{number(best.test)}: the best of {len(ranked)} close models wins partly by luck."
        )
        numbers = {"optimism": luck, "expected": expected, "models": len(ranked)}
        yield finding("winners_curse", "info", best.label, message, **numbers)


def _verdict(pair: Comparison, n_pairs: int) -> Finding:
    lead, a, b = pair.a.study.lead, pair.a, pair.b
    difference, low, high, t, _, p, chance, upsets = (float(values[0]) for values in pair[2:])
    if lead.sign * difference < 0:  # the baseline, or a model that pooling ranked behind
        a, b, difference, low, high, chance = b, a, -difference, -high, -low, 1 - chance
    ahead, least, most = abs(difference), *sorted((lead.sign * low, lead.sign * high))
    pooled = math.isclose(difference, a.test - b.test, rel_tol=1e-6)
    averaged = " on the average split" if lead.pooled_from and not pooled else ""
    by = f"by {number(ahead)} {lead.label}{averaged}{'' if a.study.param else a.where}"
    evidence = _evidence(least, most, p, n_pairs)
    by += evidence
    tie = ahead <= ROUNDING * abs(a.test)
    decided = p < SIGNIFICANT
    negligible = max(most, -least) < NEGLIGIBLE * b.error
    same = t == 0 and math.isclose(low + a.test, high + a.test)
    if same:
        message = f"{a.label} and {b.label} scored the same throughout."
    elif negligible:
        message = (
            f"The difference between {a.label} and {b.label} is too small to matter: {a.label} "
            f"leads {by}, which is under {NEGLIGIBLE:.0%} of the error."
        )
    elif decided:
        message = f"{a.label} beats {b.label} {by}."
    elif tie:
        message = f"Cannot tell {a.label} from {b.label}: they tie in {lead.label}{evidence}."
    elif a.label == BASELINE:
        message = f"{b.label} does no better than the baseline, which leads {by}."
    else:
        caveat = "That does not make them equal."
        if math.isnan(p):
            caveat = "These splits allow no test of that."
        elif least > 0 and n_pairs > 1:
            caveat = "Among so many pairs, such a lead can arise by chance."
        elif a.study.grouped and a.rows and not a.study.timed:
            caveat = f"The evidence is {a.rows.n_groups:,} groups, however many rows each has."
        message = f"Cannot tell whether {a.label} beats {b.label}: it leads {by}. {caveat}"
    if not (tie or negligible):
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
        negligible=negligible,
        wrong_winner_rate=upsets,
    )


def _evidence(least: float, most: float, p: float, n_pairs: int) -> str:
    parts = []
    if not math.isnan(least):
        parts.append(f"95% interval {number(least)} to {number(most)}")
    if not math.isnan(p):
        parts.append("p < 0.001" if p < 0.001 else f"p = {p:.3f}")
        parts += [f"adjusted for {n_pairs} pairs"] * (n_pairs > 1)
    return f" ({', '.join(parts)})" if parts else ""
