"""The tables of a run."""

from typing import Any

import numpy as np
import pandas as pd

from runner.analysis.cells import Cells
from runner.analysis.compare import compare_all
from runner.analysis.diagnostics import diagnostic_tables
from runner.analysis.intervals import NO_INTERVAL
from runner.evaluate import TEST, TRAIN, Layout

SUBSETS = np.array(["train", "test"], object)
STATISTICS = ["mean", "sd", "estimate", "ci_low", "ci_high", "n_splits", "n_undefined"]
COMPARED = ["difference", "ci_low", "ci_high", "t", "p_value", "p_adjusted", "prob_a_better"]


def make_tables(cells: Cells) -> dict[str, pd.DataFrame]:
    tables = {"scores": _scores(cells), "summary": _summary(cells)}
    if len(cells.layout.labels) > 1:
        tables["comparison"] = _comparison(cells)
    if cells.ledger.chosen:
        tables["tuning"] = _tuning(cells)
    if cells.layout.diagnostics and cells.data is not None:
        tables |= diagnostic_tables(cells.ledger, cells.data)
    return tables


def _with_axis(columns: dict[str, Any], layout: Layout) -> pd.DataFrame:
    """A frame in which the column `place`, of positions on the axis, gives way to the axis."""
    kinds = {type(value) for value in layout.values}
    values = pd.Series(
        layout.values, dtype=object if len(kinds) > 1 and kinds - {int, float} else None
    )
    named = {}
    for name, column in columns.items():
        if name != "place":
            named[name] = column
        elif layout.axis:
            named[layout.axis] = values.array.take(np.asarray(column, int))
    return pd.DataFrame(named, copy=False)


def _from_rows(rows: list[tuple[Any, ...]], names: list[str], layout: Layout) -> pd.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return _with_axis(dict(zip(names, map(list, columns), strict=True)), layout)


def _split_columns(cells: Cells, model: np.ndarray, split: np.ndarray) -> dict[str, Any]:
    ledger, models = cells.ledger, cells.layout.models
    own_place = np.array([-1 if place is None else place for _, place in models])[model]
    return {
        "model": pd.array([label for label, _ in models], dtype="str").take(model),
        "place": np.where(own_place < 0, ledger.point[split], own_place),
        "repeat": ledger.repeat[split],
        "fold": ledger.fold[split],
    }


def _scores(cells: Cells) -> pd.DataFrame:
    ledger, layout = cells.ledger, cells.layout
    by_point = np.argsort(ledger.point, kind="stable")
    model, position, subset = np.nonzero((ledger.done[..., None] & (ledger.sizes > 0))[:, by_point])
    split = by_point[position]
    columns = _split_columns(cells, model, split) | {
        "n_train": ledger.sizes[split, TRAIN],
        "n_test": ledger.sizes[split, TEST],
        "subset": pd.array(SUBSETS, dtype="str").take(subset),
    }
    for column, metric in enumerate(layout.metrics):
        columns[metric.name] = ledger.values[model, split, subset, column]
    return _with_axis(columns, layout)


def _summary(cells: Cells) -> pd.DataFrame:
    layout, rows = cells.layout, []
    for cell in cells.cells.values():
        count, mean, sd = (array.tolist() for array in cell.moments)
        n_splits, share = len(cell.splits), cell.sizes[TRAIN] / layout.n_rows
        for subset in np.flatnonzero(cell.sizes):
            for column, metric in enumerate(layout.metrics):
                rows.append(
                    (
                        *(cell.label, cell.place, SUBSETS[subset], metric.name),
                        *(mean[subset][column], sd[subset][column], cell.estimates[subset, column]),
                        *(cell.intervals[column] if subset == TEST else NO_INTERVAL),
                        *(n_splits, n_splits - count[subset][column], share),
                    )
                )
    names = ["model", "place", "subset", "metric", *STATISTICS]
    # Only groups and equal times keep a split from reaching the size that was asked for.
    if layout.axis == "train_size" and (layout.grouped or layout.timed):
        names.append("train_fraction")
    return _from_rows([row[: len(names)] for row in rows], names, layout)


def _comparison(cells: Cells) -> pd.DataFrame:
    layout = cells.layout
    rows = [
        (pair.a.label, pair.b.label, place, metric.name, *values)
        for place in range(len(layout.values))
        for pair in compare_all(cells.at(place))
        for metric, *values in zip(
            layout.metrics, *(getattr(pair, n) for n in COMPARED), strict=True
        )
    ]
    return _from_rows(rows, ["model_a", "model_b", "place", "metric", *COMPARED], layout)


def _tuning(cells: Cells) -> pd.DataFrame:
    chosen = [
        (model, split, param, str(value))
        for (model, split), params in sorted(cells.ledger.chosen.items())
        for param, value in params.items()
    ]
    model, split, param, value = zip(*chosen, strict=True)
    columns = _split_columns(cells, np.array(model), np.array(split))
    return _with_axis(columns | {"param": list(param), "value": list(value)}, cells.layout)
