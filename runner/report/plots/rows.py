"""The rows that a model gets most wrong, over all the splits that tested them."""

import numpy as np

from runner.report.plots import style
from runner.report.plots.points import name_rows
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.row_views import HARDEST_ROWS, hardest
from runner.report.run import Run


def hardest_rows(run: Run, colours: Palette) -> Plot:
    model, rows, share = hardest(run, HARDEST_ROWS)
    regression, colour = run.study.task == "regression", colours[model]
    names = [f"row {row}" for row in rows["row"]]
    if not regression:
        names = [
            f"{n} (class {text(own, 14)})" for n, own in zip(names, rows["actual"], strict=True)
        ]
    size, places = (5.4, 0.24 * (len(rows) + 1)), np.arange(len(rows))
    figure, (axes,) = style.panels(1, 1, size, style.label_margin(names), legend_rows=1)
    if regression:
        mean, spread = rows["mean_prediction"], rows["sd_prediction"]
        axes.hlines(places, rows["actual"], mean, color="#bbbbbb", linewidth=1)
        axes.hlines(places, mean - spread, mean + spread, color=colour, linewidth=3)
        axes.plot(mean, places, "o", color=colour, markersize=5)
        axes.plot(rows["actual"], places, "D", color="#222222", markersize=4)
        axes.set_xlabel(text(run.manifest["data"]["target"]))
        keys = [
            key("actual", "#222222", marker="D", ms=4, linestyle=""),
            key("mean prediction, ±1 sd over splits", colour, marker="o"),
        ]
    else:
        axes.barh(places, rows["n_tested"], color="#cccccc")
        axes.barh(places, rows["n_tested"] * rows["mean_loss"], color=colour)
        axes.set_xlabel("splits that tested the row")
        axes.locator_params(axis="x", integer=True)
        keys = [key("wrong", colour, linewidth=8), key("right", "#cccccc", linewidth=8)]
    style.legend_below(figure, keys, 2)
    name_rows(axes, names)
    axes.set_title(f"{len(rows)} rows hold {share:.0%} of {text(model, 20)}'s error")
    return figure
