"""Scores along a study's axis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from runner.findings.finding import number
from runner.metrics import Metric
from runner.models import BASELINE
from runner.report.plots import style
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.view import axis_name, fitted_only

LINES = {"train": "--", "test": "-"}
MOST_BANDS = 3
WILD = 5  # times the usual error
BAND = Patch(color="#333333", alpha=0.15, lw=0, label="test ±1 sd over splits")


def lead_curve(run: Run, colours: Palette) -> Plot:
    """The lead metric averaged with its spread and, beside it, what one repeat alone shows."""
    study, lead = run.study, run.study.lead
    repeats = sorted({point.repeats for point in study.points})
    beside = study.axis == "train_size" and repeats[-1] > 1
    keys, banded = _keys(run, colours), _has_bands(run)
    keys.append(key("", style.GREY, linestyle=":"))
    columns = 5 if beside else 3
    size = (4.4, 3.3) if beside else (6.2, 3.5)
    figure, axes = style.panels(1 + beside, 2, size, legend_rows=style.legend_rows(keys, columns))

    draw_curves(axes[0], run, lead, colours, banded)
    counted = " to ".join(map(str, dict.fromkeys([repeats[0], repeats[-1]])))
    axes[0].set_title(
        f"Averaged over {counted} repeats" if beside else f"By {text(axis_name(run))}"
    )
    if beside:
        scores = fitted_only(run.tables["scores"])
        first = scores[scores["repeat"] == 0].rename(columns={lead.name: "estimate"})
        _draw_lines(axes[1], run, first, lead, colours, banded=False)
        axes[1].set_title("One repeat")
        limits = [limit for each in axes for limit in each.get_ylim()]
        for each in axes:
            each.set_ylim(min(limits), max(limits))
    keys[-1].set_label(_draw_baseline(axes[0], run, lead))
    style.legend_below(figure, keys if keys[-1].get_label() else keys[:-1], columns)
    return figure


def other_curves(run: Run, colours: Palette) -> Plot:
    metrics, keys = run.study.metrics[1:], _keys(run, colours)
    columns = min(len(metrics), 3) + 1
    figure, axes = style.panels(len(metrics), 3, (2.7, 1.9), 0.8, style.legend_rows(keys, columns))
    for each, metric in zip(axes, metrics, strict=True):
        draw_curves(each, run, metric, colours, _has_bands(run))
    style.legend_below(figure, keys, columns)
    return figure


def draw_curves(axes: Axes, run: Run, metric: Metric, colours: Palette, banded: bool) -> None:
    summary = fitted_only(run.tables["summary"])
    _draw_lines(axes, run, summary[summary["metric"] == metric.name], metric, colours, banded)


def _has_bands(run: Run) -> bool:
    few_models = len(run.study.labels) - 1 <= MOST_BANDS
    return few_models and run.tables["summary"]["n_splits"].max() > 1


def _keys(run: Run, colours: Palette) -> list[Any]:
    labels = (label for label in run.study.labels if label != BASELINE)
    keys: list[Any] = [key(text(label), colours[label]) for label in labels]
    keys += [key(subset, linestyle=line) for subset, line in LINES.items()]
    return [*keys, BAND] if _has_bands(run) else keys


def _draw_lines(
    axes: Axes, run: Run, table: pd.DataFrame, metric: Metric, colours: Palette, banded: bool
) -> None:
    places = _places(axes, run)
    for (model, subset), line in table.groupby(["model", "subset"], sort=False):
        x = np.array([places[value] for value in line[run.study.axis]])
        order, colour = np.argsort(x), colours[model]
        x, y = x[order], line["estimate"].to_numpy()[order]
        marker = "o" if subset == "test" and len(x) <= 30 else ""
        axes.plot(x, y, LINES[subset], color=colour, marker=marker, markersize=3.5)
        if banded and subset == "test":
            # The spread of single rows is no match for that of whole folds.
            sd = line["sd"].mask(line[run.study.axis] == "loo").to_numpy()[order]
            low, high = np.clip([y - sd, y + sd], metric.lowest, metric.highest)
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set_ylabel(text(metric.label))
    _tame_outliers(axes, table[table["subset"] == "test"], metric)


def _tame_outliers(axes: Axes, tested: pd.DataFrame, metric: Metric) -> None:
    """One wild size, as when rows barely outnumber columns, must not flatten the others."""
    if metric.perfect is None:
        return
    distances = (tested["estimate"] - metric.perfect).abs()
    reach = WILD * distances.groupby(tested["model"]).median().max()
    if 0 < reach < distances.max() and (metric.lowest is None or metric.highest is None):
        axes.set_ylim(*sorted(metric.perfect - metric.sign * reach * np.array([-0.03, 1])))


def _places(axes: Axes, run: Run) -> dict[Any, float]:
    """Set up the horizontal axis, and give each value's position on it."""
    study, name = run.study, axis_name(run)
    values, summary = study.values, run.tables["summary"]
    if "train_fraction" in summary:
        axes.set_xlabel("share of rows in training")
        return dict(summary.groupby("train_size")["train_fraction"].mean())
    if study.axis == "train_size":
        name += " (rows)" if values[0] > 1 else " (share of rows)"
    axes.set_xlabel(text(name))
    numeric = all(type(value) in (int, float) and np.isfinite(value) for value in values)
    positive = [value for value in values if numeric and value > 0]
    vast = bool(positive) and max(positive) >= 50 * min(positive)
    if study.axis == "folds" or not numeric or (vast and min(values) <= 0):
        axes.set_xticks(range(len(values)), [text(value, 12) for value in values])
        return {value: index for index, value in enumerate(values)}
    if vast:
        axes.set_xscale("log")
    return {value: value for value in values}


def _draw_baseline(axes: Axes, run: Run, metric: Metric) -> str:
    """Draw it only where it fits the range of the curves, and return its legend."""
    summary = run.tables["summary"]
    own = (summary["model"] == BASELINE) & (summary["metric"] == metric.name)
    level = summary.loc[own & (summary["subset"] == "test"), "estimate"].mean()
    if np.isnan(level):
        return ""
    low, high = axes.get_ylim()
    if low <= level <= high:
        axes.axhline(level, color=style.GREY, linestyle=":")
        return f"baseline, {number(level)}"
    return f"baseline, {number(level)} (off the plot)"
