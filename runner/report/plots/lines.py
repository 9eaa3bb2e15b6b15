"""Estimates along a study's axis, on one pair of axes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from runner.metrics import Metric
from runner.models import BASELINE
from runner.report.plots.style import Palette, key, text
from runner.report.run import Run
from runner.report.view import axis_name, has_moved_sizes

LINES = {"train": "--", "test": "-"}
MARKERS = "os^DvPX"
MOST_MARKERS = 30
WILD = 5  # times the usual error
COINCIDE = 0.015  # of the panel's height
MOST_EXTRA_WIDTH = 4.5
MARGIN = 0.06


class Curve(NamedTuple):
    model: str
    subset: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray  # of the band
    high: np.ndarray


def positions(run: Run) -> dict[Any, float]:
    """Where each value of the study's axis stands."""
    values, summary = run.study.values, run.tables["summary"]
    if has_moved_sizes(run):
        return dict(summary.groupby("train_size")["train_fraction"].mean())
    if _scale(run) == "category":
        return {value: index for index, value in enumerate(values)}
    return {value: value for value in values}


def set_axis(axes: Axes, run: Run) -> None:
    study, name = run.study, axis_name(run)
    if has_moved_sizes(run):
        axes.set_xlabel("share of rows in training")
        return
    if study.axis == "train_size":
        name += " (rows)" if study.values[0] > 1 else " (share of rows)"
    axes.set_xlabel(text(name))
    if _scale(run) == "category":
        axes.set_xticks(range(len(study.values)), [text(value, 12) for value in study.values])
    elif _scale(run) == "log":
        axes.set_xscale("log")


def _scale(run: Run) -> str:
    values = run.study.values
    numeric = all(type(value) in (int, float) and np.isfinite(value) for value in values)
    positive = [value for value in values if numeric and value > 0]
    vast = bool(positive) and max(positive) >= 50 * min(positive)
    if run.study.axis == "folds" or not numeric or (vast and min(values) <= 0):
        return "category"
    return "log" if vast else "linear"


def _bands(run: Run) -> tuple[str, np.ndarray, np.ndarray]:
    """What the bands show, and their ends for each row of the summary."""
    summary = run.tables["summary"]
    y, sd, count, low, high = (
        summary[name].to_numpy(float)
        for name in ("estimate", "sd", "n_splits", "ci_low", "ci_high")
    )
    error = np.full(len(y), np.nan)
    if "mc_error" in summary:
        error = summary["mc_error"].to_numpy(float)
    elif run.study.axis == "train_size":  # format 1, whose estimates are plain means
        error = sd / np.sqrt(count)
    if not np.isnan(error).all():
        return "luck of the splits (±2 SE)", y - 2 * error, y + 2 * error
    # Folds of different sizes have spreads that cannot be compared.
    if run.study.axis != "folds" and not np.isnan(sd).all():
        return "±1 sd over splits", y - sd, y + sd
    return "95% interval", low, high


def band_key(run: Run) -> list[Patch]:
    """The legend's entry for the bands, if there are any."""
    name, low, _ = _bands(run)
    entry = Patch(color="#333333", alpha=0.18, lw=0, label=f"band: {name}")
    return [] if np.isnan(low).all() else [entry]


def curves(run: Run, metrics: Sequence[Metric]) -> list[list[Curve]]:
    """For each metric, the training and test curves of every model but the baseline."""
    summary, place = run.tables["summary"], positions(run)
    x = np.array([place[value] for value in summary[run.study.axis]], float)
    y, (_, low, high) = summary["estimate"].to_numpy(float), _bands(run)
    members: dict[tuple[str, str, str], list[int]] = {}
    names = summary[["metric", "model", "subset"]].to_numpy(object).tolist()
    for row, (metric, model, subset) in enumerate(names):
        if model != BASELINE:
            members.setdefault((metric, model, subset), []).append(row)
    found: dict[str, list[Curve]] = {}
    for (metric, model, subset), rows in members.items():
        rows.sort(key=x.__getitem__)
        curve = Curve(model, subset, x[rows], y[rows], low[rows], high[rows])
        if subset == "train":
            curve = curve._replace(low=curve.y * np.nan, high=curve.y * np.nan)
        found.setdefault(metric, []).append(curve)
    return [found.get(metric.name, []) for metric in metrics]


def limits(shown: Sequence[Curve], metric: Metric) -> tuple[float, float] | None:
    """The range of the curves. One wild size or band may not flatten them."""
    if not shown or not np.isfinite(values := np.concatenate([c.y for c in shown])).any():
        return None
    values = values[np.isfinite(values)]
    if metric.perfect is not None and (metric.lowest is None or metric.highest is None):
        errors = [np.abs(c.y[np.isfinite(c.y)] - metric.perfect) for c in shown]
        if reach := WILD * max(np.median(each) for each in errors if len(each)):
            values = np.clip(values, metric.perfect - reach, metric.perfect + reach)
    low, high = values.min(), values.max()
    bands = np.concatenate([values, *(end for c in shown for end in (c.low, c.high))])
    # Some room for a band of the usual width: to zoom in on it would pass noise off as shape.
    widths = np.concatenate([c.high - c.low for c in shown])
    usual = np.median(widths[widths >= 0]) if (widths >= 0).any() else 0
    room = float(np.clip(0.6 * usual, (high - low) / 2, 2 * (high - low)))
    low, high = max(np.nanmin(bands), low - room), min(np.nanmax(bands), high + room)
    return (low, high) if high - low > 1e-9 * abs(high) else None


def draw_lines(
    axes: Axes, run: Run, shown: Sequence[Curve], metric: Metric, colours: Palette
) -> None:
    span = limits(shown, metric)
    for curve, extra in zip(shown, extra_widths(shown, metric), strict=True):
        marked = curve.subset == "test" and len(curve.x) <= MOST_MARKERS
        axes.plot(
            curve.x,
            curve.y,
            LINES[curve.subset],
            color=colours[curve.model],
            linewidth=1.5 + extra,
            marker=_marker(run, curve.model) if marked else "",
            markersize=3.5 + 1.4 * extra,
        )
        if curve.subset == "test":
            band = np.clip([curve.low, curve.high], metric.lowest, metric.highest)
            axes.fill_between(curve.x, *band, color=colours[curve.model], alpha=0.18, linewidth=0)
    set_axis(axes, run)
    axes.set_ylabel(text(metric.label))
    if span:
        margin = MARGIN * (span[1] - span[0])
        axes.set_ylim(span[0] - margin, span[1] + margin)


def extra_widths(shown: Sequence[Curve], metric: Metric) -> list[float]:
    """Extra width for each line, so that it shows around the later ones that cover it."""
    span = limits(shown, metric)
    close = COINCIDE * (span[1] - span[0]) if span else np.inf
    counts = [
        sum(_coincide(curve, later, close) for later in shown[index + 1 :])
        for index, curve in enumerate(shown)
    ]
    return [count * min(2, MOST_EXTRA_WIDTH / max(*counts, 1)) for count in counts]


def model_keys(run: Run, colours: Palette) -> list[Any]:
    labels = (label for label in run.study.labels if label != BASELINE)
    return [key(text(label), colours[label], marker=_marker(run, label), ms=4) for label in labels]


def _marker(run: Run, model: str) -> str:
    return MARKERS[run.study.labels.index(model) % len(MARKERS)]


def _coincide(curve: Curve, other: Curve, close: float) -> bool:
    if curve.subset != other.subset or len(curve.y) != len(other.y):
        return False
    return bool(np.mean(np.abs(curve.y - other.y) <= close) >= 0.5)
