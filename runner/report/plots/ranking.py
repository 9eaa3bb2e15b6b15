"""The critical-difference diagram: mean ranks, with bars over models that no test tells apart."""

from itertools import combinations

from matplotlib.ticker import MaxNLocator

from runner.report.plots import style
from runner.report.plots.points import ROW_INCHES
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.stats.comparisons import SIGNIFICANT

INK = "#333333"


def critical_difference(run: Run, colours: Palette) -> Plot:
    table = run.tables["ranking"]
    names, ranks = list(table["model"]), list(table["mean_rank"])
    shades = {name: colours.get(name, shade) for name, shade in style.palette(names).items()}
    bars = _alike(run, names)
    keys = [key("no test tells these apart", linewidth=4)] if bars else []
    height = ROW_INCHES * (len(names) + 0.6 * len(bars) + 1)
    margin = style.label_margin(map(text, names))
    figure, (axes,) = style.panels(1, 1, (5.6, height), margin, len(keys))
    top = -0.6 * len(bars) - 0.6
    for row, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        axes.plot([rank, rank], [top, row], color=shades[name], linewidth=1)
        axes.plot(rank, row, "o", color=shades[name])
        axes.annotate(f"{rank:.2f}", (rank, row), (7, 0), textcoords="offset points", va="center")
    for level, (first, last) in enumerate(bars):
        ends = [ranks[first] - 0.03, ranks[last] + 0.03]
        axes.plot(ends, [top + 0.6 * (level + 1) - 0.1] * 2, color=INK, linewidth=4)
    axes.set_yticks(range(len(names)), [text(name) for name in names])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    count = int(table.loc[0, ["wins", "ties", "losses"]].sum())
    axes.set(xlim=(0.85, len(names) * 1.1), ylim=(len(names) - 0.5, top))
    axes.set_xlabel(f"mean rank over {count} data sets (1 is best)")
    if keys:
        style.legend_below(figure, keys, 1)
    return figure


def _alike(run: Run, names: list[str]) -> list[tuple[int, int]]:
    """The longest runs of neighbours in which no pair differs, by first and last position."""
    pairs, apart = run.tables.get("ranking_pairs"), set()
    overall = next(each["numbers"]["p_value"] for each in run.findings if each["code"] == "ranking")
    if pairs is not None and overall is not None and overall < SIGNIFICANT:
        clear = pairs[pairs["p_adjusted"] < SIGNIFICANT]
        apart = set(zip(clear["model_a"], clear["model_b"], strict=True))
    bars: list[tuple[int, int]] = []
    last = 0
    for first in range(len(names)):
        last = max(last, first)
        while last + 1 < len(names) and apart.isdisjoint(combinations(names[first : last + 2], 2)):
            last += 1
        if last > first and not (bars and bars[-1][1] == last):
            bars.append((first, last))
    return bars
