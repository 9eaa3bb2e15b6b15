"""Which model is best across data sets, and whether that is more than luck."""

import pandas as pd

from runner.findings.finding import Finding, finding, listed, number
from runner.stats.comparisons import SIGNIFICANT
from runner.stats.ranking import fewest_data_sets


def best_overall(
    ranking: pd.DataFrame, pairs: pd.DataFrame, friedman_p: float, left_out: list[str]
) -> Finding:
    """`pairs` are in the order of `ranking`. `left_out` lack a score somewhere."""
    best = ranking.iloc[0]
    count = int(best["wins"] + best["ties"] + best["losses"])
    leaders = list(ranking.loc[ranking["mean_rank"] == best["mean_rank"], "model"])
    rank = f"mean rank {best['mean_rank']:.2f} of {len(ranking)}"
    if len(leaders) > 1:
        lead = f"{listed(leaders)} share first place across {count} data sets ({rank})"
    else:
        lead = f"{leaders[0]} ranks first across {count} data sets ({rank}, best on {best['wins']})"
    message = lead + _evidence(ranking, pairs, friedman_p, count)
    if left_out:
        message += f" Not counted, for want of scores: {listed(left_out)}."
    numbers = {"mean_rank": best["mean_rank"], "data_sets": count, "p_value": friedman_p}
    if len(ranking) == 2:
        numbers["p_value"] = pairs["p_value"].item()
    return finding("ranking", "info", leaders[0] if len(leaders) == 1 else None, message, **numbers)


def _evidence(ranking: pd.DataFrame, pairs: pd.DataFrame, friedman_p: float, count: int) -> str:
    needed, differ = fewest_data_sets(len(ranking)), friedman_p < SIGNIFICANT
    overall = f"Friedman {_p(friedman_p)}"
    if count < needed:
        tell = f"with so few no test can tell one model from another; that takes at least {needed}."
        # Friedman's p value is an approximation, and a poor one for fewer.
        return (
            f". The models do differ ({overall}), but {tell}"
            if differ and count > 4
            else f", but {tell}"
        )
    if len(ranking) > 2 and not differ:
        shown = f" ({overall})" if friedman_p >= SIGNIFICANT else ""
        return f", but that may be luck: the models cannot be told apart{shown}."
    if pairs.empty:
        return f". The models differ ({overall}), but they are too many to test in pairs."
    own = pairs[pairs["model_a"] == ranking["model"].iloc[0]]
    clear = (own["p_adjusted"] < SIGNIFICANT) & (own["wins"] > own["losses"])
    beaten, rivals = own[clear], own[~clear]
    test = "Wilcoxon" if len(ranking) == 2 else "Wilcoxon with Holm's adjustment,"
    if beaten.empty:
        least = _p(rivals["p_adjusted"].min())
        return f", but it cannot be told from {listed(list(rivals['model_b']))} ({test} {least})."
    text = (
        f", and beats {listed(list(beaten['model_b']))} ({test} {_p(beaten['p_adjusted'].max())})"
    )
    return text + ("." if rivals.empty else f", but not clearly {listed(list(rivals['model_b']))}.")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
