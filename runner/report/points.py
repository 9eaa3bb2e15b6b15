"""Scores at one value of the axis: by model, by fold, and as differences."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from runner.analysis import Record
from runner.models import BASELINE
from runner.report import style
from runner.report.style import Palette, Plot, key, text
from runner.report.views import fitted_only

ROW_INCHES = 0.34


def model_scores(record: Record, colours: Palette) -> Plot:
    """Every metric's estimate and interval for each model."""
    layout, summary = record.layout, fitted_only(record.tables["summary"])
    labels = list(summary["model"].unique())
    keys = [key("test, with its 95% interval", marker="o")]
    if layout.axis:
        keys.append(key("train", marker="o", fillstyle="none", linestyle=""))
    margin, height = style.label_margin(map(text, labels)), ROW_INCHES * (len(labels) + 1)
    figure, axes = style.panels(len(layout.metrics), 2, (3.6, height), margin, legend_rows=1)
    for each, metric in zip(axes, layout.metrics, strict=True):
        own = summary[summary["metric"] == metric.name]
        tested, trained = own[own["subset"] == "test"], own[own["subset"] == "train"]
        shades = [colours[label] for label in labels]
        draw_intervals(
            each,
            [label[: style.LONGEST_LABEL] for label in labels],
            tested["estimate"],
            tested,
            shades,
        )
        if len(trained):
            each.scatter(
                trained["estimate"], range(len(labels)), facecolors="none", edgecolors=shades
            )
        each.set_xlabel(text(metric.label))
    style.legend_below(figure, keys, 2)
    return figure


def fold_scores(record: Record, colours: Palette) -> Plot:
    layout, scores = record.layout, fitted_only(record.tables["scores"])
    labels = list(scores["model"].unique())
    keys = [key(text(label), colours[label], marker="o", linestyle="") for label in labels]
    keys += [key("train", marker="o", fillstyle="none", linestyle=""), key("mean of test folds")]
    figure, (axes,) = style.panels(1, 1, (6.2, 3.2), legend_rows=style.legend_rows(keys, 4))
    size = 36 if len(scores) < 200 else 10
    for index, label in enumerate(labels):
        shift = 0.5 * ((index + 0.5) / len(labels) - 0.5)
        for subset, own in scores[scores["model"] == label].groupby("subset"):
            values, fill = own[layout.lead.name], colours[label] if subset == "test" else "none"
            axes.scatter(
                own["fold"] + shift,
                values,
                size,
                facecolors=fill,
                edgecolors=colours[label],
                linewidths=0.8,
            )
            if subset == "test":
                axes.axhline(values.mean(), color=colours[label], linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="fold", ylabel=text(layout.lead.label), title="Each fold's score")
    style.legend_below(figure, keys, 4)
    return figure


def differences(record: Record, colours: Palette) -> Plot:
    lead, comparison = record.layout.lead, record.tables["comparison"]
    pairs = comparison[(comparison["metric"] == lead.name) & (comparison["model_b"] != BASELINE)]
    names = [
        f"{a[:20]} − {b[:20]}" for a, b in zip(pairs["model_a"], pairs["model_b"], strict=True)
    ]
    decided = pairs["p_adjusted"] < 0.05
    size = (5.0, ROW_INCHES * (len(pairs) + 1))
    figure, (axes,) = style.panels(1, 1, size, style.label_margin(names), legend_rows=1)
    draw_intervals(axes, names, pairs["difference"], pairs, np.where(decided, "#222222", "#aaaaaa"))
    axes.axvline(0, color="#222222", linewidth=0.8)
    side = "right" if lead.higher_is_better else "left"
    axes.set_xlabel(f"difference in {text(lead.label)} ({side} of 0: the first is better)")
    axes.set_title("Differences, with 95% intervals")
    keys = [
        key("a real difference", "#222222", marker="o"),
        key("cannot tell", "#aaaaaa", marker="o"),
    ]
    style.legend_below(figure, keys, 2)
    return figure


def draw_intervals(
    axes: Axes, names: list[str], centres: pd.Series, bounds: pd.DataFrame, colours: Any
) -> None:
    rows = np.arange(len(names))
    axes.hlines(rows, bounds["ci_low"], bounds["ci_high"], colors=colours)
    axes.scatter(centres, rows, c=colours, zorder=3, plotnonfinite=False)
    axes.set_yticks(rows, [text(name, 44) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(visible=False, axis="y")
