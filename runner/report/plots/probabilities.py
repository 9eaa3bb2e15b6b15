"""For two classes: what each threshold gives, and whether the probabilities can be believed."""

from runner.report.plots import style
from runner.report.plots.diagnostics import panel_for_each_model
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run

MEASURES = {"precision": "precision", "recall": "recall", "f1": "F1", "cost": "cost per row"}
SIZE = (3.4, 2.8)


def thresholds(run: Run, colours: Palette) -> Plot:
    """A panel for each measure. Probabilities and decision scores get a line of panels each."""
    table = run.tables["thresholds"]
    measures = [name for name in MEASURES if name in table]
    scales = list(table.groupby("scale"))
    advised = {
        each["model"]: each["numbers"]["threshold"]
        for each in run.findings
        if each["code"] == "threshold" and each["numbers"]["threshold"] is not None
    }
    keys = [key(text(label, 20), colours[label]) for label in table["model"].unique()]
    keys += [key("advised threshold", linestyle=":")] if advised else []
    figure, drawn = style.panels(
        len(scales) * len(measures), len(measures), SIZE, legend_rows=style.legend_rows(keys, 5)
    )
    panels, positive = iter(drawn), text(run.manifest["data"]["positive"], 16)
    for scale, lines in scales:
        for measure, axes in zip(measures, panels, strict=False):
            for label, line in lines.groupby("model", sort=False):
                axes.plot(line["threshold"], line[measure], color=colours[str(label)])
                if label in advised:
                    axes.axvline(advised[str(label)], color=colours[str(label)], linestyle=":")
            axes.set(xlabel=f'threshold on the {scale} of "{positive}"', ylabel=MEASURES[measure])
            axes.set_ylim(*(0, None) if measure == "cost" else (-0.02, 1.02))
    style.legend_below(figure, keys, 5)
    return figure


def calibration(run: Run, colours: Palette) -> Plot:
    table, positive = run.tables["calibration"], text(run.manifest["data"]["positive"], 16)
    figure, models = panel_for_each_model(table, (3.6, 3.2), legend_rows=2)
    top = min(1.05 * max(table["probability"].max(), table["ci_high"].max()), 1.0)
    span = (-0.02 * top, 1.02 * top)
    for axes, label, own in models:
        axes.plot([0, top], [0, top], ":", color=style.GREY)
        axes.vlines(own["probability"], own["ci_low"], own["ci_high"], colours[label], alpha=0.5)
        axes.plot(own["probability"], own["observed"], "o-", color=colours[label], markersize=4)
        axes.set(xlabel=f'predicted probability of "{positive}"', ylabel="observed share")
        axes.set(xlim=span, ylim=span)
    keys = [
        key("a bin of test rows, with its 95% interval", marker="o", markersize=4),
        key("perfect calibration", style.GREY, linestyle=":"),
    ]
    style.legend_below(figure, keys, 1)
    return figure
