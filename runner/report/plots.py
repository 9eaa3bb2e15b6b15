"""Which plots a run gets. That follows from its tables and its axis, never from its name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from runner.analysis import Record
from runner.report import curves, mistakes, points, style
from runner.report.overview import overview
from runner.report.style import Palette, Plot
from runner.report.views import fitted_only

MOST_PAIRS_PLOTTED = 8  # models


class Drawing(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Record, Palette], Plot]


def drawings(record: Record) -> Iterator[Drawing]:
    tables = record.tables
    models = fitted_only(tables["summary"])["model"].nunique()
    if not models:
        return
    if record.is_multirun:
        yield Drawing("overview", "All jobs", overview)
        return
    layout = record.layout
    if len(layout.values) > 1:
        yield Drawing("curve", f"Train and test {layout.lead.label}", curves.lead_curve)
        if len(layout.metrics) > 1:
            yield Drawing("metrics", "The other metrics", curves.other_curves)
    else:
        if layout.axis == "folds" and not layout.leaves_one_out(0):
            draw = points.fold_scores if layout.points[0].repeats == 1 else points.score_spread
            yield Drawing("folds", f"Each fold's {layout.lead.label}", draw)
        yield Drawing("metrics", "Every metric, by model", points.model_scores)
        if 1 < models <= MOST_PAIRS_PLOTTED:
            yield Drawing("differences", "Each pair of models", points.differences)
    if "residual" in tables.get("predictions", ()):
        yield Drawing("predicted", "Predicted against actual", mistakes.predicted_against_actual)
        yield Drawing("residuals", "Residuals on test rows", mistakes.residuals)
    if "confusion" in tables:
        yield Drawing("confusion", "Test rows, shaded by share of their class", mistakes.confusion)
    if "curves" in tables and len(fitted_only(tables["curves"])):
        yield Drawing("roc", "ROC curves", mistakes.roc)
        yield Drawing("precision_recall", "Precision against recall", mistakes.precision_recall)


def colours_for(record: Record) -> Palette:
    """One palette for a run and all its parts."""
    whole = [*record.parts.values()] if record.is_multirun else [record]
    return style.palette(label for each in whole for label in each.layout.labels)
