"""Scores along a study's axis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from runner.findings.finding import number
from runner.metrics import Metric
from runner.models import BASELINE
from runner.report.plots import lines, style
from runner.report.plots.lines import LINES, Curve, draw_lines
from runner.report.plots.repeats import draw_settling, draw_single_repeats
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.view import axis_name, show_place

MOST_BANDS = 3
BAND = Patch(color="#333333", alpha=0.18, lw=0, label="band: the estimate's uncertainty")
# The least share of a panel's height that test curves must keep: for one model, and for several.
LEAST_HEIGHT = (0.2, 0.7)
ADVISED = "#FDF8CE"


def lead_curve(run: Run, colours: Palette) -> Plot:
    """The lead metric's estimates and, where sizes have repeats, what those look like."""
    study, lead = run.study, run.study.lead
    (shown,) = lines.curves(run, [lead])
    tested, trained = _subset(shown, "test"), _subset(shown, "train")
    repeats = sorted(set(run.tables["summary"]["n_splits"]))  # a budget may have cut the plan
    repeated, apart = study.axis == "train_size" and repeats[-1] > 1, _squashes(shown, lead)
    count = 1 + apart + 2 * repeated
    keys = _keys(run, colours)
    size, across = {1: ((6.2, 3.5), 1), 3: ((3.3, 3.1), 3)}.get(count, ((4.3, 2.9), 2))
    # A mark and the baseline join the legend once they are drawn.
    planned = [*keys, key("advised size: 0.55 to 0.75"), key("baseline: 0.000 (off the plot)")]
    columns = style.legend_columns(planned, 2 + 2 * across, across * (size[0] + 0.85))
    rows = style.legend_rows(planned, columns)
    figure, (main, *others) = style.panels(count, across, size, legend_rows=rows)

    draw_lines(main, run, tested if apart else shown, lead, colours)
    counted = " to ".join(map(str, dict.fromkeys([repeats[0], repeats[-1]])))
    title = f"from {counted} repeats" if repeated else f"by {text(axis_name(run))}"
    main.set_title(f"{'Test estimates' if apart else 'Estimates'} {title}")
    if repeated:
        draw_single_repeats(others[0], run, tested, colours)
        draw_settling(others[-1], run, tested, colours)
    if apart:
        draw_lines(others[repeated], run, trained, lead, colours)
        others[repeated].set_title("Training rows, on their own scale")
    keys += [*_mark_advice(main, run, tested, colours), *_draw_baseline(main, run, lead)]
    style.legend_below(figure, keys, columns)
    return figure


def other_curves(run: Run, colours: Palette) -> Plot:
    metrics = run.study.metrics[1:]
    by_metric = lines.curves(run, metrics)
    test_only = any(map(_squashes, by_metric, metrics))
    keys = _keys(run, colours, test_only)
    columns = style.legend_columns(keys, 4, 3.6 * min(len(metrics), 3))
    figure, axes = style.panels(len(metrics), 3, (2.7, 1.9), 0.9, style.legend_rows(keys, columns))
    for each, metric, shown in zip(axes, metrics, by_metric, strict=True):
        draw_lines(each, run, _subset(shown, "test") if test_only else shown, metric, colours)
    style.legend_below(figure, keys, columns)
    return figure


def draw_curves(axes: Axes, run: Run, metric: Metric, colours: Palette, banded: bool) -> None:
    """For plots that put several runs on the same axes."""
    (shown,) = lines.curves(run, [metric])
    if not banded:
        shown = [curve._replace(low=curve.y, high=curve.y) for curve in shown]
    before = axes.get_ylim() if axes.lines else ()
    draw_lines(axes, run, shown, metric, colours)
    both = [*before, *axes.get_ylim()]
    axes.set_ylim(min(both), max(both))


def _subset(shown: list[Curve], subset: str) -> list[Curve]:
    return [curve for curve in shown if curve.subset == subset]


def _squashes(shown: list[Curve], metric: Metric) -> bool:
    """Whether the training curves would leave the test curves too little of a panel's height."""
    tested = _subset(shown, "test")
    own, whole = lines.limits(tested, metric), lines.limits(shown, metric)
    least = LEAST_HEIGHT[len(tested) > 1]
    return bool(own and whole and own[1] - own[0] < least * (whole[1] - whole[0]))


def _keys(run: Run, colours: Palette, test_only: bool = False) -> list[Any]:
    subsets = ["test"] if test_only else list(LINES)
    styles = [key(subset, linestyle=LINES[subset]) for subset in subsets]
    return [*lines.model_keys(run, colours), *styles, *lines.band_key(run)]


def _mark_advice(axes: Axes, run: Run, tested: list[Curve], colours: Palette) -> Iterator[Any]:
    """The best model's advised sizes, or each model's best value. Yields the legend's entries."""
    place = lines.positions(run)
    advice = next((each["numbers"] for each in run.findings if each["code"] == "split_size"), {})
    if (advised := advice.get("recommended")) in place:
        ends = [advice.get(end) or advised for end in ("low", "high")]
        # A range of one size has no width but that of its edge.
        edge = 6 * (ends[0] == ends[1])
        mark = axes.axvspan(place[ends[0]], place[ends[1]], color=ADVISED, linewidth=edge, zorder=0)
        sizes = " to ".join(map(show_place, dict.fromkeys(ends)))
        yield Patch(color=mark.get_facecolor(), lw=0, label=f"advised size: {sizes}")
    if not run.study.param:
        return
    value_at, best = {x: value for value, x in place.items()}, []
    for curve in tested:
        if not np.isnan(curve.y).all():
            at = np.nanargmax(run.study.lead.sign * curve.y)
            look: dict[str, Any] = {"color": colours[curve.model], "ms": 15, "mec": "#222222"}
            axes.plot(curve.x[at], curve.y[at], "*", zorder=4, **look)
            best.append(text(show_place(value_at[curve.x[at]]), 16))
    label = f"best value: {best[0]}" if len(best) == 1 else "best value"
    yield key(label, marker="*", linestyle="", ms=12, fillstyle="none")


def _draw_baseline(axes: Axes, run: Run, metric: Metric) -> Iterator[Any]:
    """Only where it fits the range of the curves. Yields the legend's entry."""
    summary = run.tables["summary"]
    own = (summary["model"] == BASELINE) & (summary["metric"] == metric.name)
    level = summary["estimate"][own & (summary["subset"] == "test")].mean()
    if np.isnan(level):
        return
    low, high = axes.get_ylim()
    if fits := low <= level <= high:
        axes.axhline(level, color=style.GREY, linestyle=":")
    label = f"baseline: {number(level)}{'' if fits else ' (off the plot)'}"
    yield key(label, style.GREY, linestyle=":")
