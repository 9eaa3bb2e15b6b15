"""Which plots a run gets. That follows from its tables and its axis, never from its name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from runner.report.plots import curves, diagnostics, points, style
from runner.report.plots.overview import overview
from runner.report.plots.style import Palette, Plot
from runner.report.run import Run
from runner.report.views import fitted_only

MOST_PAIRS_PLOTTED = 8  # models


class Drawing(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Run, Palette], Plot]


def drawings(run: Run) -> Iterator[Drawing]:
    tables = run.tables
    models = fitted_only(tables["summary"])["model"].nunique()
    if not models:
        return
    if run.is_multirun:
        yield Drawing("overview", "All jobs", overview)
        return
    study = run.study
    if len(study.values) > 1:
        yield Drawing("curve", f"Train and test {study.lead.label}", curves.lead_curve)
        if len(study.metrics) > 1:
            yield Drawing("metrics", "The other metrics", curves.other_curves)
    else:
        if study.axis == "folds" and not study.leaves_one_out(0):
            draw = points.fold_scores if study.points[0].repeats == 1 else points.score_spread
            yield Drawing("folds", f"Each fold's {study.lead.label}", draw)
        yield Drawing("metrics", "Every metric, by model", points.model_scores)
        if 1 < models <= MOST_PAIRS_PLOTTED:
            yield Drawing("differences", "Each pair of models", points.differences)
    if "residual" in tables.get("predictions", ()):
        yield Drawing("predicted", "Predicted against actual", diagnostics.predicted_against_actual)
        yield Drawing("residuals", "Residuals on test rows", diagnostics.residuals)
    if "confusion" in tables:
        yield Drawing(
            "confusion", "Test rows, shaded by share of their class", diagnostics.confusion
        )
    if "curves" in tables and len(fitted_only(tables["curves"])):
        yield Drawing("roc", "ROC curves", diagnostics.roc)
        yield Drawing("precision_recall", "Precision against recall", diagnostics.precision_recall)


def colours_for(run: Run) -> Palette:
    """One palette for a run and all its parts."""
    whole = [*run.parts.values()] if run.is_multirun else [run]
    return style.palette(label for each in whole for label in each.study.labels)
