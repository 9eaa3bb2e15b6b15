"""Findings about the splits' sizes: which to use, and how much their choice matters."""

import math
from collections.abc import Iterator

import numpy as np

from runner.evaluate import TEST
from runner.findings.finding import Finding, finding, listed, number
from runner.stats.comparisons import NEGLIGIBLE
from runner.stats.curves import FEWEST_REPEATS, SplitAdvice, advise_split
from runner.stats.estimates import Estimate, Estimates
from runner.stats.intervals import ROUNDING

# A size has moved far if its smaller side has changed by this share.
FAR = 0.25
SAME_PERIOD = 1.05


def split_size(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    """For a user who scores on one split and then refits on all rows."""
    study = estimates.study
    if study.axis != "train_size" or study.fixed_test or len(study.values) < 2:
        return
    along = estimates.along(main.label)
    if study.timed and along[1:] and along[0].sizes[TEST] < SAME_PERIOD * along[-1].sizes[TEST]:
        message = (
            "There is no split size to choose, since every size tests an equally long period. "
            f"A learning curve tells how much history {main.label} needs."
        )
        yield finding("split_size", "info", main.label, message, recommended=None)
        return
    advice = advise_split(along)
    if advice is None:
        splits = "origins" if study.timed else "random splits"
        message = (
            f"Cannot tell which split size suits {main.label}: that takes {FEWEST_REPEATS} or "
            f"more {splits} at two sizes or more."
        )
        yield finding("split_size", "info", main.label, message, recommended=None)
        return
    best, low, high = (study.values[advice.sizes[index].place] for index in advice[1:4])
    if advice.noise <= ROUNDING**2 * study.spread["mse"]:
        message = f"Any split size will do for {main.label}: it scores the same on every split."
        low, high = (study.values[advice.sizes[index].place] for index in (0, -1))
        yield finding(
            "split_size", "info", main.label, message, recommended=low, low=low, high=high
        )
        return
    chosen = advice.sizes[advice.best]
    # Averaging over all splits leaves the noise of testing every row once.
    cut = 1 - math.sqrt(1 - chosen.train_fraction)
    at_edge = advice.best in (0, len(advice.sizes) - 1)
    amount = f"{low}" if low == high else f"{low} to {high}"
    if isinstance(best, float):
        amount += " of the groups" if study.grouped and not study.timed else " of the rows"
    else:
        amount += f" {study.unit}"
    message = f"Train on {amount} to score {main.label} on one split, then refit on all rows."
    edge = f", the {'smallest' if advice.best == 0 else 'largest'} size tried" if at_edge else ""
    message += f" At {best}{edge}, one split's {study.lead.label} "
    if study.timed:
        spread = chosen.moments[2][TEST, 0]
        message += f"moves by about ±{number(spread, 2)} from one origin to another."
        cut = math.nan
    else:
        message += (
            f"is off by about ±{number(advice.noise, 2)}; repeated cross-validation would cut "
            f"that by about {cut:.0%}."
        )
    message += _cost_of_keeping(advice)
    numbers = {"low": low, "high": high, "noise": advice.noise, "cv_noise_cut": cut}
    numbers |= {"keep_cost": advice.cost, "at_edge": at_edge}
    yield finding("split_size", "info", main.label, message, recommended=best, **numbers)


def _cost_of_keeping(advice: SplitAdvice) -> str:
    best, largest = advice.sizes[advice.best], advice.sizes[-1]
    if best is largest:
        return ""
    study = best.study
    sizes = f"training on {study.values[best.place]} rather than {study.values[largest.place]}"
    if advice.cost <= NEGLIGIBLE / 4 * largest.error:
        return f" No loss shows from {sizes}."
    verb = "lowers" if study.lead.higher_is_better else "raises"
    return (
        f" If you do not refit, {sizes} {verb} {study.lead.label} by about "
        f"{number(advice.cost, 2)}."
    )


def moved_sizes(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    study = estimates.study
    if study.axis != "train_size" or not study.grouped or study.timed:
        return
    moved = {}
    for each in estimates.along(main.label):
        asked, reached = study.values[each.place], each.train_fraction
        if not isinstance(asked, float):
            continue
        if abs(reached - asked) > max(FAR * min(asked, 1 - asked), 0.05):
            moved[asked] = reached
    if moved:
        message = (
            f"{'Size' if len(moved) == 1 else 'Sizes'} {listed(list(moved))} trained on "
            f"{listed([f'{share:.0%}' for share in moved.values()])} of the rows, because each "
            "group stays whole on one side of a split."
        )
        numbers = {"asked": list(moved), "reached": [float(share) for share in moved.values()]}
        yield finding("size_moved", "info", None, message, **numbers)


def number_of_folds(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    study, along = estimates.study, estimates.along(main.label)
    if study.axis != "folds" or len(along) < 2:
        return
    least, most = (pick(along, key=lambda each: each.test) for pick in (min, max))
    low, high = main.intervals[0]
    matters = least.test < low or most.test > high
    ends = (f"{number(each.test)} (folds {study.values[each.place]})" for each in (least, most))
    message = (
        f"The number of folds {'matters' if matters else 'matters little'} for {main.label}: its "
        f"{study.lead.label} ranges from {' to '.join(ends)}, which is "
        f"{'beyond' if matters else 'within'} its interval."
    )
    numbers = {"least": least.test, "most": most.test, "matters": matters}
    yield finding("folds", "info", main.label, message, **numbers)


def seed_luck(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    study, scores = estimates.study, main.scores[:, TEST, 0]
    if study.axis != "train_size" or study.fixed_test or not study.shuffled:
        return
    if len(scores) < 2 * FEWEST_REPEATS:
        return
    if estimates.table.repeat[main.splits[0]] != 0 or math.isnan(own := scores[0]):
        return
    scores = scores[~np.isnan(scores)]
    rank = 1 + int((study.lead.sign * (scores - own) > 0).sum())
    low, high = np.percentile(scores, [5, 95])
    message = (
        f"One split can give {main.label} any {study.lead.label} from {number(low)} to "
        f"{number(high)} (nine in ten do, at size {study.values[main.place]}). Seed "
        f"{estimates.seed}'s own gives {number(own)}, which ranks {rank} of {len(scores)} from "
        "the best."
    )
    numbers = {"score": own, "rank": rank, "splits": len(scores), "low": low, "high": high}
    yield finding("seed_luck", "info", main.label, message, **numbers)
