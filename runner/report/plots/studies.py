"""Plots of an ablation, the bootstrap, a permutation test, and splits along time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patches import Patch

from runner.findings.finding import number
from runner.report.plots import style
from runner.report.plots.points import ROW_INCHES, draw_intervals, name_rows
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.view import fitted_only, show_place
from runner.stats.comparisons import SIGNIFICANT

MOST_COLUMNS, MOST_SPLITS, MOST_MODELS = 25, 60, 9
DARK, PALE = "#222222", "#aaaaaa"
TRAIN_COLOUR, TEST_COLOUR = "#9ecae1", "#D55E00"


def column_losses(run: Run, colours: Palette) -> Plot:
    lead, table = run.study.lead, run.tables["ablation"]
    models = list(table[table["metric"] == lead.name].groupby("model", sort=False))[:MOST_MODELS]
    count = min(max(len(own) for _, own in models), MOST_COLUMNS)
    margin = style.label_margin(text(name, 44) for name in table["without"].unique())
    figure, axes = style.panels(len(models), 2, (4.6, 0.24 * count + 0.6), margin, legend_rows=1)
    for each, (label, own) in zip(axes, models, strict=True):
        shown = own.head(MOST_COLUMNS)
        shades = np.where(shown["p_adjusted"] < SIGNIFICANT, colours[str(label)], PALE)
        draw_intervals(each, list(shown["without"]), shown["loss"], shown, shades)
        each.axvline(0, color=DARK, linewidth=0.8)
        part = f": the top {len(shown)} of {len(own)}" if len(shown) < len(own) else ""
        each.set(xlabel=f"{text(lead.label)} is worse by", title=f"{text(label)} without…{part}")
    colour = colours[str(models[0][0])]
    keys = [key("needed, with its 95% interval", colour, marker="o")]
    style.legend_below(figure, [*keys, key("not clearly needed", PALE, marker="o")], 2)
    return figure


def null_distribution(run: Run, colours: Palette) -> Plot:
    lead, permuted, tests = (
        run.study.lead,
        run.tables["permutations"],
        run.tables["permutation_test"],
    )
    results = tests[tests["metric"] == lead.name].head(MOST_MODELS).to_dict("records")
    figure, axes = style.panels(len(results), 2, (4.8, 3.0), legend_rows=1)
    for each, result in zip(axes, results, strict=True):
        label = result["model"]
        scores = permuted.loc[permuted["model"] == label, lead.name].dropna()
        _histogram(each, scores, 30, color=PALE)
        each.axvline(result["score"], color=colours[label], linewidth=2)
        each.set(xlabel=f"mean test {text(lead.label)}", ylabel="permutations")
        each.set_title(f"{text(label)}: p = {number(result['p_value'], 2)}")
    keys = [Patch(color=PALE, label="permuted targets")]
    style.legend_below(figure, [*keys, key("the true target", colours[results[0]["model"]])], 2)
    return figure


def bootstrap_samples(run: Run, colours: Palette) -> Plot:
    lead, scores, table = run.study.lead, run.tables["scores"], fitted_only(run.tables["bootstrap"])
    results = table[table["metric"] == lead.name].head(MOST_MODELS).to_dict("records")
    lines = {
        "resubstitution": ("on all rows", "--"),
        "estimate_632_plus": (".632+", "-"),
        "out_of_bag": ("out of bag", ":"),
    }
    figure, axes = style.panels(len(results), 2, (5.4, 3.0), legend_rows=1)
    for each, result in zip(axes, results, strict=True):
        label = result["model"]
        own = scores.loc[(scores["model"] == label) & (scores["subset"] == "test"), lead.name]
        _histogram(each, own.dropna(), 25, color=colours[label], alpha=0.4)
        for column, (_, dashes) in lines.items():
            each.axvline(result[column], color=DARK, linestyle=dashes)
        each.set(xlabel=text(lead.label), ylabel="samples", title=text(label))
    bars = Patch(color=colours[results[0]["model"]], alpha=0.4, label="one sample's test rows")
    keys = [key(name, DARK, linestyle=dashes) for name, dashes in lines.values()]
    style.legend_below(figure, [bars, *keys], 4)
    return figure


def _histogram(axes: Axes, scores: pd.Series, most_bins: int, **look: Any) -> None:
    distinct = scores.round(9).nunique()
    if distinct == 1:  # a bin would have no width, or a width of 1
        axes.vlines(scores.iloc[0], 0, len(scores), linewidth=12, **look)
    elif distinct:
        axes.hist(scores, min(distinct, most_bins), **look)


def splits_in_time(run: Run, colours: Palette) -> Plot:
    table = run.tables["splits"]
    axis, title = table.columns[0], "When each split trains and tests"
    table = table.assign(number=table.groupby(axis).cumcount())
    if len(table) > MOST_SPLITS:
        values = table[axis].unique()
        values = values[np.unique(np.linspace(0, len(values) - 1, 3).round().astype(int))]
        step = -(-(table["number"].max() + 1) * len(values) // MOST_SPLITS)
        shown = table[table[axis].isin(values) & (table["number"] % step == 0)]
        title, table = f"{title} ({len(shown)} of {len(table):,})", shown
    height = min(ROW_INCHES * (len(table) + 1), 4.6)
    figure, (axes,) = style.panels(1, 1, (6.4, height), legend_rows=1)
    rows, width = np.arange(len(table)), min(0.6 * 72 * height / (len(table) + 1), 12)
    for side, colour in (("train", TRAIN_COLOUR), ("test", TEST_COLOUR)):
        start, end = table[f"{side}_start"], table[f"{side}_end"]
        axes.hlines(rows, start, end, colour, linewidth=width)
        axes.plot(end, rows, "|", color=colour, markersize=width)  # a single time has no length
    if table["test_end"].dtype.kind == "M":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=8))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    several = table[axis].nunique() > 1
    names = table[axis].map(show_place) if several else table["number"].astype(str)
    labelled = table["number"] == 0 if several else rows % -(-len(rows) // 15) == 0
    name_rows(axes, list(np.where(labelled, names, "")))
    axes.tick_params(axis="y", length=0)
    by_size = axis == "train_size"
    ylabel = (
        ("training size" if by_size else "folds") if several else "origin" if by_size else "fold"
    )
    axes.set(xlabel=text(run.manifest["data"]["time"] or "time"), ylabel=ylabel, title=title)
    keys = [Patch(color=TRAIN_COLOUR, label="train"), Patch(color=TEST_COLOUR, label="test")]
    style.legend_below(figure, keys, 2)
    return figure
