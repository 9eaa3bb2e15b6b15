"""Which columns a model needs."""

import math
from typing import NamedTuple

from runner.data import Dataset
from runner.findings.finding import Finding, finding, listed, number
from runner.models.column_sets import correlated_columns
from runner.stats.ablation import Loss, losses
from runner.stats.comparisons import NEGLIGIBLE, SIGNIFICANT
from runner.stats.estimates import Estimate, Estimates


def with_columns(estimates: Estimates, found: list[Finding]) -> list[Finding]:
    lead = [each for each in losses(estimates) if each.metric == estimates.study.lead.name]
    answers = [
        _columns(estimates.data, whole, own)
        for whole in estimates.ranked
        if (own := [each for each in lead if each.model == whole.label])
    ]
    return answers + found


class _Verdicts(NamedTuple):
    needed: list[Loss]
    covering: list[Loss]  # sets that are needed, though none of their columns is
    harmful: list[Loss]
    negligible: list[Loss]
    unclear: list[Loss]


def _judge(whole: Estimate, found: list[Loss]) -> _Verdicts:
    sets, small = whole.study.column_sets, NEGLIGIBLE * whole.error
    tried = {columns[0] for columns in sets.values() if len(columns) == 1}
    needed = {each.without for each in found if each.p_adjusted < SIGNIFICANT}
    needed_alone = {sets[name][0] for name in needed if len(sets[name]) == 1}
    # A set whose columns were also tried alone is news only if none of them is needed.
    joint = {name for name, each in sets.items() if len(each) > 1 and tried.issuperset(each)}
    covering = {name for name in joint & needed if needed_alone.isdisjoint(sets[name])}
    covered = {column for name in covering for column in sets[name]}
    verdicts = _Verdicts([], [], [], [], [])
    for each in found:
        if each.without in covering:
            verdicts.covering.append(each)
        elif each.without in joint or covered.issuperset(sets[each.without]):
            continue
        elif each.without in needed:
            verdicts.needed.append(each)
        elif each.loss < -small and (1 - each.p_value) * 2 * len(found) < SIGNIFICANT:
            verdicts.harmful.insert(0, each)
        else:
            (verdicts.negligible if each.ci_high < small else verdicts.unclear).append(each)
    return verdicts


def _columns(data: Dataset | None, whole: Estimate, found: list[Loss]) -> Finding:
    label, metric, sets = whole.label, whole.study.lead.label, whole.study.column_sets
    verdicts, top = _judge(whole, found), found[0]
    needed, _, harmful, negligible, unclear = ([e.without for e in each] for each in verdicts)
    if needed:
        top = verdicts.needed[0]
        sentences = [f"{label} needs {listed(needed, 10)}."]
    elif math.isnan(top.p_value):
        sentences, unclear = [f"Cannot tell which columns {label} needs on these splits."], []
    else:
        sentences = [f"{label} does not clearly need any one of the columns that were tried."]
    if top.loss > 0 and top not in verdicts.covering:
        luck = f", which can be chance among {len(found)} tries" if top.ci_low > 0 else ""
        sentences.append(
            f"Without {top.without}, its {metric} is worse by {_amount(top)}{luck * (not needed)}."
        )
    for each in verdicts.covering:
        sentences.append(
            f"{listed(sets[each.without])} cover for each other: none is clearly needed alone, but "
            f"without them all, {metric} is worse by {_amount(each)}."
        )
    if harmful:
        sentences.append(f"It does better without {listed(harmful)}.")
    if unclear:
        sentences.append(f"Cannot tell for {listed(unclear, 4)}.")
    if negligible:
        sentences.append(
            f"Leaving out {'any one of ' * (len(negligible) > 1)}{listed(negligible, 4)} costs "
            f"under {NEGLIGIBLE:.0%} of the error."
        )
    if data is not None:
        doubtful = {column for name in unclear + negligible for column in sets[name]}
        sentences += _untried_clusters(data, sets, doubtful)
    numbers = {"needed": needed, "harmful": harmful, "negligible": negligible}
    covering = [sets[each.without] for each in verdicts.covering]
    message, name = " ".join(sentences), whole.study.lead.name
    return finding("columns", "info", label, message, metric=name, covering=covering, **numbers)


def _amount(loss: Loss) -> str:
    if math.isnan(loss.ci_low):
        return number(loss.loss)
    return f"{number(loss.loss)} (95% interval {number(loss.ci_low)} to {number(loss.ci_high)})"


def _untried_clusters(data: Dataset, sets: dict[str, list[str]], doubtful: set[str]) -> list[str]:
    return [
        f"{listed(cluster)} are strongly correlated, and may cover for each other."
        for cluster in correlated_columns(data)
        if doubtful.intersection(cluster)
        and not any(set(columns).issuperset(cluster) for columns in sets.values())
    ]
