"""Overfitting and underfitting, judged by the share of the baseline's error that is removed."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from runner.evaluate import TEST, TRAIN
from runner.findings.bootstrap import MEMORISING
from runner.findings.drift import drift, has_drift
from runner.findings.finding import Finding, Level, beside, finding, listed, number
from runner.findings.imbalance import imbalance, is_imbalanced
from runner.findings.markers import missing_markers
from runner.models import BASELINE
from runner.stats.comparisons import SIGNIFICANT, compare
from runner.stats.estimates import Estimate, Estimates

OVERFIT_GAP, UNDERFIT_GAIN = 0.1, 0.1
# By what share of its error a model must trail a rival: to lose at all, and to lose clearly.
BEHIND, FAR_BEHIND = 0.02, 0.1


class _Gains(NamedTuple):
    """The share of the baseline's error that a model removes."""

    train: float
    test: float
    at_best: float  # at the better end of the test interval

    @property
    def has_gap(self) -> bool:
        beyond_noise = self.train > max(self.at_best, UNDERFIT_GAIN)
        return self.train - self.test >= OVERFIT_GAP and beyond_noise

    @property
    def is_slight(self) -> bool:
        return self.test < UNDERFIT_GAIN and self.train < UNDERFIT_GAIN + OVERFIT_GAP


def remark(estimates: Estimates, estimate: Estimate) -> str:
    """What a score's finding adds where the model has no train-test gap."""
    gains = _gains(estimates, estimate)
    sound = gains and gains.train - gains.test < OVERFIT_GAP and not gains.is_slight
    # Beside a large baseline error, even a model that memorises its rows has a small gap.
    sound = sound and gains and 1 - gains.train >= MEMORISING * (1 - gains.test)
    told = estimate is estimates.ranked[0] and not math.isnan(estimate.intervals[0][0])
    if not sound or not told or has_drift(estimates, estimate):
        return ""
    return " There is no sign of overfitting."


def misfits(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    is_best = main is estimates.ranked[0]
    drifts, imbalanced = has_drift(estimates, main), is_imbalanced(estimates, main)
    gains = _gains(estimates, main)
    if drifts and is_best:
        yield drift(estimates, main)
    if imbalanced and (is_best or (gains and gains.is_slight)):
        yield imbalance(estimates, main)
    if gains is None:
        return
    if estimates.study.param:
        yield from _along_curve(estimates, main, drifts)
    elif gains.has_gap and not drifts:
        yield from _overfit(estimates, main)
    if not gains.has_gap and not imbalanced:
        yield from _underfit(estimates, main, gains)


def _gains(estimates: Estimates, estimate: Estimate) -> _Gains | None:
    baseline = estimates.get(BASELINE, estimate.place)
    column = len(estimates.study.metrics)  # MSE, or balanced accuracy
    perfect = estimates.study.scored[column].perfect or 0.0
    if baseline is None:
        return None
    errors = abs(baseline.estimates[:, column] - perfect)
    if not (errors > 0).all():
        return None
    train, test = 1 - abs(estimate.estimates[:, column] - perfect) / errors
    ends = [1 - abs(end - perfect) / errors[TEST] for end in estimate.intervals[column]]
    return _Gains(train, test, test if math.isnan(ends[0]) else max(ends))


def _trails(estimate: Estimate, rival: Estimate, share: float) -> bool:
    return estimate.study.lead.sign * (rival.test - estimate.test) > share * estimate.error


def _is_simpler(estimates: Estimates, first: Estimate, second: Estimate) -> bool:
    """A simpler model is one that fits its training rows less closely."""
    own, other = _gains(estimates, first), _gains(estimates, second)
    return own is not None and other is not None and own.train < other.train


def _train_and_test(estimate: Estimate) -> tuple[str, dict[str, Any]]:
    column = len(estimate.study.metrics)
    train, test = estimate.estimates[[TRAIN, TEST], column]
    text = (
        f"{estimate.study.scored[column].label} {beside(train, test)} on training rows, "
        f"{number(test)} on test rows"
    )
    return text, {"train": train, "test": test}


def _numbers(estimates: Estimates, affected: list[Estimate]) -> dict[str, Any]:
    study, baseline = estimates.study, estimates.get(BASELINE, affected[0].place)
    assert baseline is not None
    return _train_and_test(affected[0])[1] | {
        "baseline": baseline.estimates[TEST, len(study.metrics)],
        "values": [study.values[each.place] for each in affected],
    }


def _overfit(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    lead, scores = estimates.study.lead, _train_and_test(main)[0]
    rivals = [each for each in estimates.ranked if _is_simpler(estimates, each, main)]
    baseline, gains = estimates.get(BASELINE, main.place), _gains(estimates, main)
    # With a rare class, the baseline's accuracy can beat that of a useful model.
    if baseline and gains and gains.test < UNDERFIT_GAIN and not is_imbalanced(estimates, main):
        rivals.append(baseline)
    better = next((each for each in rivals if _trails(main, each, BEHIND)), None)
    numbers = _numbers(estimates, [main])
    if better is None:
        message = f"{main.label}'s train-test gap{main.where} ({scores}) is no fault in itself"
        if any(each is not baseline for each in rivals):
            message += ": no simpler model in this run scores better."
        else:
            message += ". A validation curve would show whether a simpler setting does better."
        if main is estimates.ranked[0]:  # a harmless gap in a model that lost is no news
            yield finding("overfit", "info", main.label, message, **numbers)
        return
    name = "even the baseline" if better is baseline else f"the simpler {better.label}"
    # Where the comparison "cannot tell" two models apart, this may not say that one is better.
    unsure = better is not baseline and compare(better, main).p_value[0] >= SIGNIFICANT
    message = (
        f"{main.label} {'may overfit' if unsure else 'overfits'}{main.where} ({scores}): {name} "
        f"scores better{', though not clearly' * bool(unsure)}, with {lead.label} "
        f"{number(better.test)} against {number(main.test)}."
    )
    if estimates.study.timed:
        message += " In time order, a relation that changes looks the same."
    level: Level = "info" if unsure else "warning"
    yield finding("overfit", level, main.label, message, better=better.label, **numbers)


def _underfit(estimates: Estimates, main: Estimate, gains: _Gains) -> Iterator[Finding]:
    lead, best, scores = estimates.study.lead, estimates.ranked[0], _train_and_test(main)[0]
    outdone = (
        _trails(main, best, FAR_BEHIND)
        and _is_simpler(estimates, main, best)
        and gains.train - gains.test < OVERFIT_GAP
        and compare(best, main).p_value[0] < SIGNIFICANT
    )
    if not outdone and not gains.is_slight:
        return
    if estimates.data is not None and any(missing_markers(estimates.data)):
        return  # the markers are the likelier cause, and have their own warning
    numbers = _numbers(estimates, [main])
    message = f"{main.label} underfits{main.where} ({scores})"
    if outdone:
        message += f": the more flexible {best.label} reaches {lead.label} {number(best.test)}."
    else:
        message += (
            f": that is little or no better than the baseline's {number(numbers['baseline'])}. "
            "Try a more flexible model; if that does no better, the features say little about "
            "the target."
        )
        message += _unused_time(estimates)
    level: Level = "warning" if gains.is_slight else "info"
    yield finding("underfit", level, main.label, message, **numbers)


def _unused_time(estimates: Estimates) -> str:
    """A time column only orders the splits, though its trend and seasons may be the signal."""
    data = estimates.data
    if data is None or data.schema is None or data.time_name is None:
        return ""
    if any(each.column == data.time_name for each in data.features):
        return ""
    return (
        f" {data.time_name} orders the splits, and is a feature only if dataset.features lists it."
    )


def _along_curve(estimates: Estimates, best: Estimate, drifts: bool) -> Iterator[Finding]:
    """The values of a parameter that lose to the best one, on either side of it."""
    study = estimates.study
    sides: dict[str, list[Estimate]] = {"overfit": [], "underfit": []}
    for each in estimates.along(best.label):
        if not (gains := _gains(estimates, each)) or not _trails(each, best, BEHIND):
            continue
        if _is_simpler(estimates, each, best):
            sides["underfit"].append(each)
        elif gains.train > gains.test and not drifts:
            sides["overfit"].append(each)
    for code, affected in sides.items():
        if affected:
            worst = min(affected, key=lambda each: study.lead.sign * each.test)
            numbers = _numbers(estimates, affected) | _train_and_test(worst)[1]
            message = (
                f"{best.label} {code}s at {study.param} {listed(numbers['values'])}: training "
                f"rows are fitted {'more' if code == 'overfit' else 'less'} closely than at "
                f"{study.values[best.place]}, and test {study.lead.label} worsens from "
                f"{number(best.test)} to {'as far as ' * (len(affected) > 1)}{number(worst.test)}."
            )
            yield finding(code, "info", best.label, message, **numbers)
