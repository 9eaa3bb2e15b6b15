"""Where the predictions for test rows go wrong."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from runner.findings.finding import number
from runner.report.plots import style
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.views import fitted_only

MOST_POINTS = 4000
MOST_NUMBERED_CLASSES, MOST_NAMED_CLASSES = 12, 30


def predicted_against_actual(run: Run, colours: Palette) -> Plot:
    figure, drawn = _scatters(run, colours, "actual", "predicted")
    for axes in drawn:
        limits = [*axes.get_xlim(), *axes.get_ylim()]
        span = min(limits), max(limits)
        axes.plot(span, span, color=style.GREY, linewidth=1)
        axes.set(xlim=span, ylim=span)
    return figure


def residuals(run: Run, colours: Palette) -> Plot:
    figure, drawn = _scatters(run, colours, "predicted", "residual")
    # On scales of their own, the worse model's residuals can look the smaller.
    ends = [end for axes in drawn for end in axes.get_ylim()]
    for axes in drawn:
        axes.axhline(0, color=style.GREY, linewidth=1)
        axes.set(ylabel="residual (actual − predicted)", ylim=(min(ends), max(ends)))
    return figure


def confusion(run: Run, colours: Palette) -> Plot:
    names = [text(label, 14) for label in run.manifest["data"]["classes"]]
    n, side = len(names), min(2.4 + 0.14 * len(names), 5.0)
    slanted = n * max(map(len, names)) > 30
    figure, models = panel_for_each_model(
        run.tables["confusion"], (side, side), 0.3 + style.label_margin(names), 3 * slanted
    )
    for axes, _, own in models:
        counts = _counts(own, run.manifest["data"]["classes"])
        totals = counts.sum(axis=1, keepdims=True)
        shares = counts / np.where(totals > 0, totals, 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.grid(False)
        if n <= MOST_NAMED_CLASSES:
            tilt: dict[str, Any] = {"rotation": 35, "ha": "right"} if slanted else {}
            axes.set_xticks(range(n), names, **tilt)
            axes.set_yticks(range(n), names)
        for actual, predicted in (
            np.argwhere((counts > 0) | (n == 2)) if n <= MOST_NUMBERED_CLASSES else ()
        ):
            count = counts[actual, predicted]
            label = f"{count:,.0f}" if count.is_integer() else number(count)
            if n == 2:
                label = f"{own['outcome'].iloc[actual * n + predicted]}\n{label}"
            colour = "white" if shares[actual, predicted] > 0.55 else "black"
            axes.text(
                predicted, actual, label, ha="center", va="center", color=colour, size=11 - n / 4
            )
        axes.set(xlabel="predicted", ylabel="actual")
    return figure


def roc(run: Run, colours: Palette) -> Plot:
    figure, drawn = _class_curves(run, colours, "false_positive_rate", "recall")
    for axes in drawn:
        axes.plot([0, 1], [0, 1], ":", color=style.GREY)
        axes.set(xlabel="false positive rate", ylabel="true positive rate")
    return figure


def precision_recall(run: Run, colours: Palette) -> Plot:
    return _class_curves(run, colours, "recall", "precision")[0]


def panel_for_each_model(
    table: pd.DataFrame, size: tuple[float, float], left: float = 0.95, legend_rows: int = 0
) -> tuple[Plot, list[tuple[Axes, str, pd.DataFrame]]]:
    models = list(fitted_only(table).groupby("model", sort=False))
    figure, axes = style.panels(len(models), 2 if len(models) == 4 else 3, size, left, legend_rows)
    for each, (label, _) in zip(axes, models, strict=True):
        each.set_title(text(label))
    return figure, [(each, label, own) for each, (label, own) in zip(axes, models, strict=True)]


def _counts(cells: pd.DataFrame, classes: list[Any]) -> np.ndarray:
    """The confusion matrix, from a table that may leave out its empty cells."""
    counts, places = np.zeros((len(classes),) * 2), pd.Index(classes)
    actual, predicted = (places.get_indexer(pd.Index(cells[n])) for n in ("actual", "predicted"))
    counts[actual, predicted] = cells["count"]
    return counts


def _scatters(run: Run, colours: Palette, x: str, y: str) -> tuple[Plot, list[Axes]]:
    predictions = run.tables["predictions"]
    figure, models = panel_for_each_model(predictions[predictions["subset"] == "test"], (3.6, 3.2))
    for axes, label, own in models:
        if len(own) > MOST_POINTS:
            axes.set_title(f"{text(label, 20)} ({MOST_POINTS:,} of the rows)")
            own = own.sample(MOST_POINTS, random_state=0)
        faint = 0.6 if len(own) < 600 else 0.25
        axes.plot(own[x], own[y], "o", color=colours[label], markersize=3.5, alpha=faint, mew=0)
        axes.set(xlabel=x, ylabel=y)
    return figure, [axes for axes, _, _ in models]


def _class_curves(run: Run, colours: Palette, x: str, y: str) -> tuple[Plot, list[Axes]]:
    """Two classes: a line for each model. More: a panel for each model, a line for each class."""
    curves = fitted_only(run.tables["curves"]).dropna(subset=[x, y])
    by = "model" if run.manifest["data"]["positive"] is not None else "class"
    names = list(curves[by].unique())
    shades = [colours[name] for name in names] if by == "model" else cycle(style.COLOURS)
    keys = {
        name: key(text(name, 20), shade, linestyle="-" if index < len(style.COLOURS) else "-.")
        for index, (name, shade) in enumerate(zip(names, shades, strict=False))
    }
    columns = max(40 // (6 + max(len(str(each.get_label())) for each in keys.values())), 1)
    panelled = (
        curves.assign(model=f"Positive class: {curves['class'].iloc[0]}", line=curves[by])
        if by == "model"
        else curves.assign(line=curves[by])
    )
    figure, drawn = panel_for_each_model(
        panelled, (3.6, 3.2), legend_rows=style.legend_rows(names, columns)
    )
    for axes, _, own in drawn:
        for name, line in own.groupby("line", sort=False):
            xs, ys = line[x].to_numpy(), line[y].to_numpy()
            look: dict[str, Any] = {
                "color": keys[name].get_color(),
                "linestyle": keys[name].get_linestyle(),
            }
            if y == "precision":
                axes.step(np.append(0, xs), np.append(ys[0], ys), where="pre", **look)
            else:
                axes.plot(np.append(0, xs), np.append(0, ys), **look)
        axes.set(xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    style.legend_below(figure, list(keys.values()), columns)
    return figure, [axes for axes, _, _ in drawn]
