"""Findings about sizes: which split to use, how lucky a seed was, whether more rows help."""

import math
from collections.abc import Iterator

import numpy as np

from runner.evaluate import TEST, TRAIN
from runner.findings.finding import Finding, finding, number
from runner.stats.estimates import Estimate, Estimates
from runner.stats.intervals import corrected_error, quantile

FEWEST_REPEATS = 5
# Error curves are fitted as a + b / rows**power, and the forecast spans both.
POWERS = (1.0, 0.5)


def split_size(cells: Estimates, main: Estimate) -> Iterator[Finding]:
    """For a user who scores on one split and then refits on all rows."""
    study, lead = cells.study, cells.study.lead
    if study.axis != "train_size" or study.fixed_test or len(study.values) < 2:
        return
    usable = [
        cell for cell in cells.along(main.label) if cell.moments[0][TEST, 0] >= FEWEST_REPEATS
    ]
    if len(usable) < 2:
        message = (
            f"Cannot tell which split size suits {main.label}: that takes {FEWEST_REPEATS} or "
            "more random splits at two sizes or more."
        )
        yield finding("split_size", "info", main.label, message, recommended=None)
        return
    shares = np.array([cell.sizes[TRAIN] / study.n_rows for cell in usable])
    noise = np.array([cell.moments[2][TEST, 0] for cell in usable]) / np.sqrt(shares)
    bias = np.array([cell.test for cell in usable]) - usable[-1].test
    best = int(np.argmin(bias**2 + noise**2))
    size, cost = study.values[usable[best].place], max(-lead.sign * bias[best], 0.0)
    # Averaging over all splits leaves the noise of testing every row once.
    cut = 1 - math.sqrt(1 - shares[best])
    at_edge = best in (0, len(usable) - 1)
    message = f"To score {main.label} on one split and then refit on all rows, train on {size}"
    if at_edge:
        message += f" (the {'smallest' if best == 0 else 'largest'} size tried)"
    message += (
        f". One split's {lead.label} is then off by about ±{number(noise[best], 2)}; repeated "
        f"cross-validation would cut that by about {cut:.0%}."
    )
    if best < len(usable) - 1:
        largest = study.values[usable[-1].place]
        doubt = 2 * math.hypot(*(_monte_carlo_error(usable[index]) for index in (best, -1)))
        amount = number(cost, 2) if cost > doubt else f"at most {number(cost + doubt, 2)}"
        message += (
            f" If you keep that model instead, its missing rows cost {amount} {lead.label} "
            f"against size {largest}."
        )
    numbers = {"noise": noise[best], "cv_noise_cut": cut, "keep_cost": cost, "at_edge": at_edge}
    yield finding("split_size", "info", main.label, message, recommended=size, **numbers)


def _monte_carlo_error(cell: Estimate) -> float:
    count, _, sd = cell.moments
    return float(sd[TEST, 0] / np.sqrt(count[TEST, 0]))


def number_of_folds(cells: Estimates, main: Estimate) -> Iterator[Finding]:
    study, along = cells.study, cells.along(main.label)
    if study.axis != "folds" or len(along) < 2:
        return
    least, most = (pick(along, key=lambda cell: cell.test) for pick in (min, max))
    low, high = main.intervals[0]
    matters = least.test < low or most.test > high
    ends = (f"{number(cell.test)} (folds {study.values[cell.place]})" for cell in (least, most))
    message = (
        f"With the number of folds, {main.label}'s {study.lead.label} ranges from "
        f"{' to '.join(ends)}. That is {'beyond' if matters else 'within'} the interval, so the "
        f"number {'matters' if matters else 'matters little'}."
    )
    numbers = {"least": least.test, "most": most.test, "matters": matters}
    yield finding("folds", "info", main.label, message, **numbers)


def seed_luck(cells: Estimates, cell: Estimate) -> Iterator[Finding]:
    study, scores = cells.study, cell.scores[:, TEST, 0]
    if study.axis != "train_size" or study.fixed_test or len(scores) < 2 * FEWEST_REPEATS:
        return
    if cells.ledger.repeat[cell.splits[0]] != 0 or math.isnan(own := scores[0]):
        return
    scores = scores[~np.isnan(scores)]
    rank = 1 + int((study.lead.sign * (scores - own) > 0).sum())
    low, high = np.percentile(scores, [5, 95])
    message = (
        f"Seed {cells.seed}'s own split at size {study.values[cell.place]} gives {cell.label} "
        f"{study.lead.label} {number(own)}, which ranks {rank} of {len(scores)} from the best. "
        f"Nine splits in ten fall between {number(low)} and {number(high)}."
    )
    numbers = {"score": own, "rank": rank, "splits": len(scores), "low": low, "high": high}
    yield finding("seed_luck", "info", cell.label, message, **numbers)


def more_data(cells: Estimates, main: Estimate) -> Iterator[Finding]:
    if not cells.study.fixed_test:
        return
    lead, rows = cells.study.lead, round(main.sizes[TRAIN])
    forecast = _forecast(cells, main)
    if forecast is None:
        message = (
            f"Cannot tell whether more rows would help {main.label}: a forecast takes three "
            "sizes and three random repeats."
        )
        yield finding("more_data", "info", main.label, message, helps=None)
        return
    gain, low, high = forecast
    helps = bool(low > 0) or None
    outlook = (
        f"from {rows:,} to {2 * rows:,} training rows, the forecast gain in {lead.label} is "
        f"{number(gain, 2)} (range {number(low, 2)} to {number(high, 2)})."
    )
    if low == high == 0:
        message = (
            f"Cannot tell whether more rows would help {main.label}: its {lead.label} has stopped "
            f"moving, at {number(main.test)}, on these test rows."
        )
    elif helps:
        message = f"More rows would help {main.label}: {outlook}"
    else:
        message = f"Cannot tell whether more rows would help {main.label}: {outlook}"
    numbers = {"rows": rows, "gain": gain, "gain_low": low, "gain_high": high}
    yield finding("more_data", "info", main.label, message, helps=helps, **numbers)


def _forecast(cells: Estimates, main: Estimate) -> tuple[float, float, float] | None:
    """The gain from doubling the rows, with its range, from a curve fitted to each repeat."""
    curve = [cell for cell in cells.along(main.label) if cell.place <= main.place]
    # The smallest sizes say little about the far end, and can be wild.
    recent = [cell for cell in curve if cell.sizes[TRAIN] >= main.sizes[TRAIN] / 3]
    curve = recent if len(recent) >= 3 else curve[-3:]
    if len({cell.sizes[TRAIN] for cell in curve}) < 3:
        return None
    scores = np.full((cells.study.points[0].repeats, len(curve)), np.nan)
    for column, cell in enumerate(curve):
        scores[cells.ledger.repeat[cell.splits], column] = _merit(cell)
    scores = scores[~np.isnan(scores).any(axis=1)]
    if len(scores) < 3:
        return None
    rows = np.array([cell.sizes[TRAIN] for cell in curve]) / main.sizes[TRAIN]
    gains = np.column_stack(
        [np.polyfit(rows**-power, scores.T, 1)[0] * (2**-power - 1) for power in POWERS]
    )
    errors = corrected_error(gains.std(axis=0, ddof=1), np.array(len(gains)), main.test_ratio)
    mean, half = gains.mean(axis=0), quantile(len(gains) - 1) * errors
    lead = cells.study.lead
    room = math.inf if lead.perfect is None else abs(lead.perfect - main.test)
    gain, low, high = np.minimum([mean.mean(), (mean - half).min(), (mean + half).max()], room)
    return (0.0, 0.0, 0.0) if np.ptp(scores, axis=1).max() == 0 else (gain, low, high)


def _merit(cell: Estimate) -> np.ndarray:
    """Each split's lead score, higher for better, and pooled where its estimate is."""
    study, lead = cell.study, cell.study.lead
    if lead.pooled_from and lead.pooled_as != "root":
        loss = cell.scores[:, TEST, study.support[lead.pooled_from]]
        return -loss / study.spread[lead.pooled_from]
    return lead.sign * cell.scores[:, TEST, 0]
