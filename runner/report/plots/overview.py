"""One plot over all jobs of a multirun: a panel for each dataset, metric and axis."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from runner.report.multirun import job_settings
from runner.report.plots import style
from runner.report.plots.curves import BAND, LINES, MOST_BANDS, draw_curves
from runner.report.plots.points import ROW_INCHES, draw_intervals
from runner.report.plots.style import Palette, Plot, key, text
from runner.report.run import Run
from runner.report.view import axis_name, fitted_only

LONGEST_NAME = 44
MOST_PANELS, MOST_ENTRIES = 16, 24


class Panel(NamedTuple):
    dataset: str
    title: str  # the target where that is swept, else the dataset
    metric: str
    axis: str | None  # None where a job has a single score, not a curve


class Entry(NamedTuple):
    """One model of one job."""

    name: str
    model: str
    run: Run  # holding that model's summary alone


def overview(run: Run, colours: Palette) -> Plot:
    whole = _panels(run)
    panels = {panel: whole[panel][:MOST_ENTRIES] for panel in list(whole)[:MOST_PANELS]}
    curves = [entry.name for panel, entries in panels.items() if panel.axis for entry in entries]
    dots = [entry.name for panel, entries in panels.items() if not panel.axis for entry in entries]
    shades = {name: colours.get(name, shade) for name, shade in style.palette(curves).items()}
    most = max(map(len, panels.values()))

    keys: list[Any] = [key(text(name, LONGEST_NAME), shade) for name, shade in shades.items()]
    if curves:
        keys += [key(subset, linestyle=line) for subset, line in LINES.items()]
        keys += [BAND] if most <= MOST_BANDS else []
    columns = 2 * min(len(panels), 2)
    size = (4.2, max(ROW_INCHES * (most + 1) * bool(dots), 3.0 * bool(curves)))
    left = max(style.label_margin(text(name, LONGEST_NAME) for name in [*dots, ""]), 0.85)
    figure, axes = style.panels(len(panels), 2, size, left, style.legend_rows(keys, columns))
    for each, (panel, entries) in zip(axes, panels.items(), strict=True):
        for name, model, own in entries if panel.axis else ():
            draw_curves(each, own, own.study.lead, {model: shades[name]}, most <= MOST_BANDS)
        if not panel.axis:
            _draw_scores(each, entries, colours)
        part = f", first {len(entries)} of {len(whole[panel])}" * (len(whole[panel]) > MOST_ENTRIES)
        each.set_title(text(panel.title) + part)
    if len(panels) < len(whole):
        figure.text(0.005, 0.998, f"First {len(panels)} of {len(whole)} panels", va="top")
    if keys:
        style.legend_below(figure, keys, columns)
    return figure


def _panels(run: Run) -> dict[Panel, list[Entry]]:
    settings = {
        str(job["job"]): [f"{key}={value}" for key, value in job_settings(job["label"]).items()]
        for job in run.manifest["jobs"]
    }
    members = defaultdict(list)
    for job, part in run.parts.items():
        axis = axis_name(part) if len(part.study.values) > 1 else None
        name, target = part.manifest["data"]["name"], part.manifest["data"]["target"]
        title = (
            target if any(each.startswith("dataset.target=") for each in settings[job]) else name
        )
        panel = Panel(name, title, part.study.lead.label, axis)
        for model, summary in fitted_only(part.tables["summary"]).groupby("model", sort=False):
            own = Run(part.manifest, {"summary": summary}, [])
            members[panel].append((settings[job], Entry(model, model, own)))
    return {panel: _told_apart(entries) for panel, entries in members.items()}


def _told_apart(members: list[tuple[list[str], Entry]]) -> list[Entry]:
    """A model that several jobs share is named with the settings in which they differ."""
    uses = Counter(entry.model for _, entry in members)
    shared = set.intersection(*(set(words) for words, _ in members))
    named = []
    for words, entry in members:
        own = [word for word in words if word not in shared and word != f"model={entry.model}"]
        brief = [word.rpartition(".params.")[2] for word in own if uses[entry.model] > 1]
        named.append(entry._replace(name=" ".join([entry.model, *brief])))
    return named


def _draw_scores(axes: Axes, entries: list[Entry], colours: Palette) -> None:
    lead = entries[0].run.study.lead
    rows = pd.concat(entry.run.tables["summary"] for entry in entries)
    rows = rows[(rows["subset"] == "test") & (rows["metric"] == lead.name)]
    names, shades = [entry.name for entry in entries], [colours[entry.model] for entry in entries]
    draw_intervals(axes, names, rows["estimate"], rows, shades)
    axes.set_xlabel(f"test {text(lead.label)}, with its 95% interval")
