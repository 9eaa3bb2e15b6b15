"""One plot over all jobs of a multirun: a panel for each dataset and metric."""

from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from runner.analysis import Record
from runner.report import style
from runner.report.curves import BAND, LINES, MOST_BANDS, draw_curves
from runner.report.points import ROW_INCHES, draw_intervals
from runner.report.style import Palette, Plot, key, text
from runner.report.views import fitted_only


def overview(record: Record, colours: Palette) -> Plot:
    panels: dict[tuple[Any, ...], list[tuple[str, str, str]]] = defaultdict(list)
    for job, part in record.parts.items():
        layout = part.layout
        axis = (layout.axis, layout.param) if len(layout.values) > 1 else None
        for model in fitted_only(part.tables["summary"])["model"].unique():
            panels[part.manifest["data"]["name"], layout.lead.label, axis].append((job, model, ""))
    # A model that several jobs of a panel share is told apart by those jobs' settings.
    labels = {str(job["job"]): job["label"] for job in record.manifest["jobs"]}
    for members in panels.values():
        uses = Counter(model for _, model, _ in members)
        shared = set.intersection(*(set(labels[job].split()) for job, _, _ in members))
        for index, (job, model, _) in enumerate(members):
            own = [w for w in labels[job].split() if w not in shared and w != f"model={model}"]
            brief = " ".join(word.rpartition(".params.")[2] for word in own)
            members[index] = job, model, model if uses[model] == 1 else f"{model} {brief}"
    names = {
        (name, bool(axis)) for (_, _, axis), members in panels.items() for _, _, name in members
    }
    shades = style.palette(name for members in panels.values() for _, _, name in members)
    shades |= {name: colours[name] for name in shades if name in colours}

    keys: list[Any] = [
        key(text(name, 44), shade) for name, shade in shades.items() if (name, True) in names
    ]
    keys += [key(subset, linestyle=line) for subset, line in LINES.items() if keys]
    keys += [BAND] if keys and min(map(len, panels.values())) <= MOST_BANDS else []
    dotted = [text(name, 44) for name, is_curve in names if not is_curve]
    tallest = ROW_INCHES * (1 + max(map(len, panels.values())))
    size = (4.2, max(tallest, 3.0) if keys else tallest)
    columns = 2 * min(len(panels), 2)
    left = style.label_margin(dotted) if dotted else 0.85
    figure, axes = style.panels(len(panels), 2, size, left, style.legend_rows(keys, columns))
    for each, ((dataset, metric, axis), members) in zip(axes, panels.items(), strict=True):
        parts = [(_only(record.parts[job], model), model, name) for job, model, name in members]
        if axis:
            for part, model, name in parts:
                draw_curves(
                    each,
                    part,
                    part.layout.lead,
                    {model: shades[name]},
                    banded=len(parts) <= MOST_BANDS,
                )
        else:
            leads = [(part.tables["summary"], part.layout.lead.name) for part, _, _ in parts]
            rows = pd.concat(
                s[(s["subset"] == "test") & (s["metric"] == lead)] for s, lead in leads
            )
            shown = [name for _, _, name in parts]
            draw_intervals(each, shown, rows["estimate"], rows, [colours[m] for _, m, _ in parts])
            each.set_xlabel(f"test {text(metric)}, with its 95% interval")
        each.set_title(text(dataset))
    if keys:
        style.legend_below(figure, keys, columns)
    return figure


def _only(part: Record, model: str) -> Record:
    summary = part.tables["summary"]
    return Record(part.manifest, {"summary": summary[summary["model"] == model]}, [])
