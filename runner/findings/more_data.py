"""Whether more rows, more groups or a longer history would help, from a learning curve."""

from collections.abc import Iterator

import numpy as np

from runner.evaluate import TRAIN
from runner.findings.finding import Finding, finding, number
from runner.stats.comparisons import NEGLIGIBLE
from runner.stats.curves import FEWEST_CURVES, Gain, by_repeat, forecast, gain_over_origins
from runner.stats.estimates import Estimate, Estimates

DAYS = {"years": 365.25, "months": 30.44, "weeks": 7.0, "days": 1.0, "hours": 1 / 24}


def more_data(estimates: Estimates, main: Estimate) -> Iterator[Finding]:
    if estimates.study.fixed_test:
        yield (_history if estimates.study.timed else _more_rows)(estimates, main)


def _more_rows(estimates: Estimates, main: Estimate) -> Finding:
    data, lead, rows = estimates.data, estimates.study.lead, round(main.sizes[TRAIN])
    unit, count = "rows", rows
    if data is not None and data.groups is not None:
        unit, count = "groups", round((data.groups.max() + 1) * main.sizes[TRAIN] / data.n_rows)
    gain = forecast(estimates, main)
    if gain is None:
        message = (
            f"Cannot tell whether more {unit} would help {main.label}: a forecast takes three "
            "sizes and three random repeats."
        )
        return finding("more_data", "info", main.label, message, helps=None)
    doubling = f"going from {count:,} to {2 * count:,} training {unit}"
    helps = None
    if gain.low == gain.high == 0:
        message = (
            f"Cannot tell whether more {unit} would help {main.label}: its {lead.label} has "
            f"stopped moving, at {number(main.test)}, on these test rows."
        )
    elif gain.high < NEGLIGIBLE * main.error:
        helps = False
        message = (
            f"The gain from more {unit} is too small to matter for {main.label}: {doubling} would "
            f"improve {lead.label} by at most {number(max(gain.high, 0), 2)}, which is under "
            f"{NEGLIGIBLE:.0%} of its error."
        )
    elif gain.low > 0:
        helps = True
        little = ", but probably too little to matter" * bool(gain.gain < NEGLIGIBLE * main.error)
        message = (
            f"More {unit} would help {main.label}{little}: {doubling} should improve "
            f"{lead.label} by about {_with_range(gain)}."
        )
    else:
        message = (
            f"Cannot tell whether more {unit} would help {main.label}: {doubling} could improve "
            f"{lead.label} by up to {number(gain.high, 2)}, or not at all."
        )
    return finding("more_data", "info", main.label, message, helps=helps, rows=rows, **_of(gain))


def _history(estimates: Estimates, main: Estimate) -> Finding:
    """How far back training should reach, from the same test periods at every size."""
    label, lead = main.label, estimates.study.lead
    curve = list({each.sizes[TRAIN]: each for each in estimates.along(label)}.values())
    merits = by_repeat(estimates, curve)
    if len(curve) < 2 or len(merits) < FEWEST_CURVES:
        message = (
            f"Cannot tell how much history {label} needs: that takes two sizes and three "
            "origins (study.origins)."
        )
        return finding("more_data", "info", label, message, helps=None)
    spans = [_span(estimates, each) for each in curve]
    last, best = len(curve) - 1, int(merits.mean(axis=0).argmax())
    small = NEGLIGIBLE * curve[last].error
    gains = [gain_over_origins(merits, last, size) for size in range(last)]
    too_short = [size for size, gain in enumerate(gains) if gain.low > 0 and gain.gain > small]
    enough = too_short[-1] + 1 if too_short else 0
    helps: bool | None

    if best < last and (gain := gain_over_origins(merits, best, last, last)).low > 0:
        helps, enough = False, best
        message = (
            f"Train {label} on only the latest {spans[best]}: older history hurts. Against "
            f"{spans[last]}, that improves {lead.label} by {_with_range(gain)}."
        )
        gain = gains[best]
    elif enough == last:
        helps, gain = True, gains[-1]
        message = (
            f"More history helps {label}: train on all of it. Going from {spans[-2]} to "
            f"{spans[last]} still improves {lead.label} by {_with_range(gain)}."
        )
    else:
        gain = gains[enough]
        helps = False if gain.high < small else None
        if helps is False:
            message = f"The latest {spans[enough]} are enough history for {label}"
        else:
            message = f"Train {label} on at least the latest {spans[enough]}"
        if too_short:
            message += f": with {spans[enough - 1]}, its {lead.label} is clearly worse."
        else:
            message += ", the least that was tried."
        more = "too small to matter" if helps is False else "lost in the noise between origins"
        message += (
            f" Any gain from more is {more}: with {spans[last]}, {lead.label} goes from "
            f"{number(curve[enough].test)} to {number(curve[last].test)}"
        )
        message += f", and at best improves by {number(gain.high, 2)}." if gain.high > 0 else "."
    numbers = {"recommended": estimates.study.values[curve[enough].place], "helps": helps}
    numbers |= {"rows": round(curve[enough].sizes[TRAIN]), "origins": len(merits)}
    return finding("more_data", "info", label, message, **numbers, **_of(gain))


def _span(estimates: Estimates, estimate: Estimate) -> str:
    """As in "3,475 rows (about 5 months)"."""
    data, rows = estimates.data, estimate.sizes[TRAIN]
    text = f"{round(rows):,} rows"
    if data is None or data.times is None or data.times.dtype.kind != "M":
        return text
    days = np.ptp(data.times) / np.timedelta64(1, "D") * rows / data.n_rows
    for unit, length in DAYS.items():
        if days >= 3 * length:
            return f"{text} (about {round(days / length):,} {unit})"
    return text


def _with_range(gain: Gain) -> str:
    low = "almost 0" if 0 < gain.low < gain.high / 100 else number(gain.low, 2)
    return f"{number(gain.gain, 2)} (range {low} to {number(gain.high, 2)})"


def _of(gain: Gain) -> dict[str, float]:
    return {"gain": gain.gain, "gain_low": gain.low, "gain_high": gain.high}
