"""Scores at one value of the axis: by model, by fold, and as differences."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from runner.models import BASELINE
from runner.report.plots import style
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.view import fitted_only
from runner.stats.comparisons import SIGNIFICANT

ROW_INCHES = 0.34


def model_scores(run: Run, colours: Palette) -> Plot:
    """Every metric's estimate and interval for each model."""
    study, summary = run.study, fitted_only(run.tables["summary"])
    labels = list(summary["model"].unique())
    keys = [key("test, with its 95% interval", marker="o")]
    if study.axis:
        keys.append(key("train", marker="o", fillstyle="none", linestyle=""))
    margin, height = style.label_margin(map(text, labels)), ROW_INCHES * (len(labels) + 1)
    figure, axes = style.panels(len(study.metrics), 3, (2.5, height), margin, legend_rows=1)
    for each, metric in zip(axes, study.metrics, strict=True):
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


def fold_scores(run: Run, colours: Palette) -> Plot:
    study, scores = run.study, fitted_only(run.tables["scores"])
    labels = list(scores["model"].unique())
    keys = [key(text(label), colours[label], marker="o", linestyle="") for label in labels]
    keys += [key("train", marker="o", fillstyle="none", linestyle=""), key("mean of test folds")]
    columns = style.legend_columns(keys, 4, 7.0)
    figure, (axes,) = style.panels(1, 1, (6.2, 3.2), legend_rows=style.legend_rows(keys, columns))
    size = 36 if len(scores) < 100 else 12
    for index, label in enumerate(labels):
        shift = 0.5 * ((index + 0.5) / len(labels) - 0.5)
        for subset, own in scores[scores["model"] == label].groupby("subset"):
            values, fill = own[study.lead.name], colours[label] if subset == "test" else "none"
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
    axes.set(xlabel="fold", ylabel=text(study.lead.label), title="Each fold's score")
    style.legend_below(figure, keys, columns)
    return figure


def score_spread(run: Run, colours: Palette) -> Plot:
    """With repeats, a fold's number means nothing, so all scores are shown by model."""
    lead, scores = run.study.lead, fitted_only(run.tables["scores"])
    models = list(scores[scores["subset"] == "test"].groupby("model", sort=False)[lead.name])
    names = [text(label) for label, _ in models]
    size = (5.6, 0.5 * (len(names) + 1))
    figure, (axes,) = style.panels(1, 1, size, style.label_margin(names), legend_rows=1)
    random = np.random.default_rng(0)
    for row, (label, values) in enumerate(models):
        scattered = row + random.uniform(-0.28, 0.28, len(values))
        axes.plot(values, scattered, "o", color=colours[label], markersize=4, alpha=0.5, mew=0)
        axes.vlines(values.mean(), row - 0.38, row + 0.38, color="#222222", zorder=3)
    name_rows(axes, names)
    axes.set(xlabel=f"test {text(lead.label)}", title="Each fold's score")
    keys = [key("one fold", marker="o", linestyle=""), key("mean", marker="|", linestyle="", ms=12)]
    style.legend_below(figure, keys, 2)
    return figure


def differences(run: Run, colours: Palette) -> Plot:
    lead, comparison = run.study.lead, run.tables["comparison"]
    pairs = comparison[(comparison["metric"] == lead.name) & (comparison["model_b"] != BASELINE)]
    names = [
        f"{a[:20]} − {b[:20]}" for a, b in zip(pairs["model_a"], pairs["model_b"], strict=True)
    ]
    decided = pairs["p_adjusted"] < SIGNIFICANT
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
    name_rows(axes, [text(name, 44) for name in names])


def name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(visible=False, axis="y")
