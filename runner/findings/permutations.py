"""Whether a score is better than chance."""

import math

from runner.findings.finding import Finding, finding, number
from runner.stats.comparisons import SIGNIFICANT
from runner.stats.estimates import Estimates
from runner.stats.permutations import Null, by_chance, null_distributions


def with_p_values(estimates: Estimates, found: list[Finding]) -> list[Finding]:
    nulls = null_distributions(estimates)
    return [_verdict(estimates, null, len(nulls)) for null in nulls] + found


def _verdict(estimates: Estimates, null: Null, n_models: int) -> Finding:
    label, lead, count = null.label, estimates.study.lead, len(null.permutations)
    score, p, adjusted = null.observed[0], null.p_value[0], null.p_adjusted[0]
    mean, low, high = by_chance(null)
    decided = bool(adjusted < SIGNIFICANT)
    if math.isnan(p):
        why = f"its {lead.label} is undefined on these folds" if count else "no permutation was run"
        message = f"Cannot tell whether {label} beats chance: {why}."
    else:
        evidence = f"p = {number(p, 2)}"
        evidence += f", or {number(adjusted, 2)} among {n_models} models" * (n_models > 1)
        verdict = f"{label} beats chance" if decided else f"Cannot tell {label} from chance"
        message = (
            f"{verdict} ({evidence}): its mean {lead.label} over the folds is {number(score)}, and "
            f"95% of {count:,} permuted targets give {number(low)} to {number(high)}."
        )
        if p * (count + 1) < 1.5:
            message += " None did as well, so a smaller p value takes more study.permutations."
    numbers = {"metric": lead.name, "score": score, "p_value": p, "p_adjusted": adjusted}
    numbers |= {"null_mean": mean, "null_low": low, "null_high": high, "permutations": count}
    return finding("permutation", "info", label, message, **numbers, decided=decided)
