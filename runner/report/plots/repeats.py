"""What single repeats look like, and how their average settles."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from runner.report.plots.lines import Curve, extra_widths, positions, set_axis
from runner.report.plots.style import Palette, text
from runner.report.run import Run
from runner.report.view import show_place

MOST_REPEATS, FEWEST_PER_MODEL = 40, 8
USUAL_SHARE = 0.8


def draw_single_repeats(axes: Axes, run: Run, tested: list[Curve], colours: Palette) -> None:
    most, place = max(MOST_REPEATS // len(tested), FEWEST_PER_MODEL), positions(run)
    x, shown = np.array([place.get(value, np.nan) for value in run.study.values], float), []
    for curve, extra in zip(tested, extra_widths(tested, run.study.lead), strict=True):
        scores, colour = _by_repeat(run, curve.model)[:most], colours[curve.model]
        lines = np.stack(np.broadcast_arrays(x, scores), axis=-1)
        faint = 0.2 if len(scores) > 10 else 0.35
        axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=0.7, alpha=faint))
        axes.plot(curve.x, curve.y, color=colour, linewidth=2 + extra, zorder=3)
        shown.append(scores)
    set_axis(axes, run)
    axes.set_ylabel(f"test {text(run.study.lead.label)}")
    axes.set_title(f"{max(map(len, shown))} single repeats, and the estimate")
    _fit_bulk(axes, np.concatenate(shown, axis=None))


def draw_settling(axes: Axes, run: Run, tested: list[Curve], colours: Palette) -> None:
    """The mean of the first repeats at one size, with two standard errors either side."""
    column, shown = _usual_size(run), []
    place = positions(run).get(run.study.values[column])
    for curve, extra in zip(tested, extra_widths(tested, run.study.lead), strict=True):
        scores, colour = _by_repeat(run, curve.model)[:, column], colours[curve.model]
        if len(scores := scores[~np.isnan(scores)]) < 2:
            continue
        count = np.arange(1, len(scores) + 1)
        mean, half = scores.cumsum() / count, 2 * scores.std(ddof=1) / np.sqrt(count)
        axes.plot(count, mean, color=colour, linewidth=1.5 + extra)
        faint = 0.18 / len(tested)
        axes.fill_between(count, mean - half, mean + half, color=colour, alpha=faint, linewidth=0)
        # A pooled estimate is not where the mean is heading.
        if len(tested) == 1 and not run.study.lead.pooled_from:
            estimate = curve.y[curve.x == place][0]
            axes.axhline(estimate, color=colour, linewidth=0.7)
            shown.append(estimate)
            axes.text(len(scores), estimate, "estimate", color=colour, ha="right", va="bottom")
        early = min(4, len(scores) - 1)
        shown += [*mean, mean[early] - half[early], mean[early] + half[early]]
    size = show_place(run.study.values[column])
    axes.set(xlabel="repeats", ylabel=f"mean test {text(run.study.lead.label)}")
    axes.locator_params(axis="x", integer=True)
    axes.set_title(f"How the plain mean settles, at {size}")
    _fit_bulk(axes, np.array(shown), 0)


def _by_repeat(run: Run, model: str) -> np.ndarray:
    """The lead metric's test scores, by repeat and size."""
    study, scores = run.study, run.tables["scores"]
    own = ((scores["model"] == model) & (scores["subset"] == "test")).to_numpy()
    repeat, size, score = (
        scores[name].to_numpy()[own] for name in ("repeat", study.axis, study.lead.name)
    )
    table = np.full((repeat.max() + 1, len(study.values)), np.nan)
    table[repeat, pd.Index(study.values).get_indexer(size)] = score
    return table


def _usual_size(run: Run) -> int:
    """The position of the size that findings speak of."""
    study, place = run.study, positions(run)
    sizes = np.array([place.get(value, np.inf) for value in study.values])
    shares = np.where(sizes < 1, sizes, sizes / study.n_rows)
    usual = 1.0 if study.fixed_test else USUAL_SHARE
    return int(np.argmin(np.abs(shares - usual)))


def _fit_bulk(axes: Axes, values: np.ndarray, percent_left_out: float = 1) -> None:
    if len(values := values[np.isfinite(values)]):
        low, high = np.percentile(values, [percent_left_out, 100 - percent_left_out])
        first, third = np.percentile(values, [25, 75])
        if percent_left_out and third > first:  # a wild size can hold far more than a percent
            low, high = (
                max(low, first - 6 * (third - first)),
                min(high, third + 6 * (third - first)),
            )
        if high - low > 1e-9 * abs(high):
            axes.set_ylim(low - (high - low) / 12, high + (high - low) / 12)
