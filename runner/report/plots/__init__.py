"""Which plots a run gets. That follows from its tables and its axis, never from its name."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.errors import InputError, suggest
from runner.report import fonts
from runner.report.plots import curves, diagnostics, points, probabilities, studies, style
from runner.report.plots.overview import overview
from runner.report.plots.ranking import critical_difference
from runner.report.plots.rows import hardest_rows
from runner.report.plots.style import Palette, Plot
from runner.report.row_views import has_hard_rows
from runner.report.run import Run
from runner.report.view import MANY_MODELS, fitted_only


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
        if "ranking" in tables:
            yield Drawing("ranking", "Ranks across data sets", critical_difference)
        return
    study = run.study
    if "permutations" in tables:
        yield Drawing("permutations", "Against permuted targets", studies.null_distribution)
    if "bootstrap" in tables:
        yield Drawing("bootstrap", "The bootstrap's estimates", studies.bootstrap_samples)
    if "ablation" in tables:
        yield Drawing("ablation", "What each column is worth", studies.column_losses)
    elif len(study.values) > 1:
        yield Drawing("curve", f"Train and test {study.lead.label}", curves.lead_curve)
        if len(study.metrics) > 1:
            yield Drawing("metrics", "The other metrics", curves.other_curves)
    else:
        if study.axis == "folds" and not study.leaves_one_out(0):
            by_fold = study.points[0].repeats == 1 and models <= MANY_MODELS
            draw = points.fold_scores if by_fold else points.score_spread
            yield Drawing("folds", f"Each fold's {study.lead.label}", draw)
        yield Drawing("metrics", "Every metric, by model", points.model_scores)
        if 1 < models <= MANY_MODELS:
            yield Drawing("differences", "Each pair of models", points.differences)
    if len(tables.get("splits", ())):
        yield Drawing("splits", "The splits along time", studies.splits_in_time)
    if "residual" in tables.get("predictions", ()):
        yield Drawing("predicted", "Predicted against actual", diagnostics.predicted_against_actual)
        yield Drawing("residuals", "Residuals on test rows", diagnostics.residuals)
    if has_hard_rows(run):
        yield Drawing("rows", "The hardest rows", hardest_rows)
    if "confusion" in tables:
        yield Drawing(
            "confusion", "Test rows, shaded by share of their class", diagnostics.confusion
        )
    if "curves" in tables and len(fitted_only(tables["curves"])):
        yield Drawing("roc", "ROC curves", diagnostics.roc)
        yield Drawing("precision_recall", "Precision against recall", diagnostics.precision_recall)
    if "thresholds" in tables:
        yield Drawing("thresholds", "Test rows at each threshold", probabilities.thresholds)
    if "calibration" in tables:
        yield Drawing("calibration", "Calibration of the probabilities", probabilities.calibration)


def draw(run: Run, name: str | None = None, ax: Any = None) -> Figure:
    """The main plot or a named one. Its first panels go on `ax`: one axes, or several."""
    available = {drawing.name: drawing for drawing in drawings(run)}
    if not available:
        raise InputError("There is nothing to plot: no model has a score.")
    if name is not None and name not in available:
        raise InputError(f'There is no plot "{name}". {suggest(name, available)}')
    given = [] if ax is None else list(np.ravel(ax))
    if not all(isinstance(each, Axes) for each in given):
        raise InputError(f"ax: {ax!r} is not a matplotlib Axes, or a list of them.")
    with style.drawing_on(given):
        drawn = figure(available[name or next(iter(available))], run, colours_for(run))
    return given[0].get_figure(root=True) if given else drawn


def figure(drawing: Drawing, run: Run, colours: Palette) -> Plot:
    with rc_context({"font.family": [*rcParams["font.family"], *fonts.families(run)]}):
        return drawing.draw(run, colours)


def colours_for(run: Run) -> Palette:
    """One palette for a run and all its parts."""
    whole = [*run.parts.values()] if run.is_multirun else [run]
    return style.palette(label for each in whole for label in each.study.labels)
