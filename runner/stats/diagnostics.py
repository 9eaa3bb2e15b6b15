"""Tables about the predictions themselves, from the first repeat."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from runner.data import Dataset
from runner.evaluate import ScoreTable
from runner.metrics import MOST_KEPT_CLASSES, Costs, Sample
from runner.metrics.classification import by_class
from runner.metrics.ranking import rank
from runner.metrics.sample import mean_where_defined
from runner.models import BASELINE
from runner.stats.intervals import quantile, wilson
from runner.stats.resampling import TestedRows
from runner.stats.thresholds import ScoredRows

CURVE_POINTS = 400
THRESHOLD_STEPS = 100
CALIBRATION_BINS = 10
MOST_CLASSES_IN_FULL = 30  # with more, the confusion table leaves out its empty cells
OUTCOMES = np.array([["TN", "FP"], ["FN", "TP"]], object)
SUBSETS = np.array(["train", "test"], object)
Columns = dict[str, np.ndarray]


def diagnostic_tables(table: ScoreTable, data: Dataset) -> dict[str, pd.DataFrame]:
    pieces = defaultdict(list)
    for model, (label, _) in enumerate(table.study.models):
        if kept := table.kept(model, 0):
            pieces["predictions"].append((label, _predictions(kept, table, data)))
            if data.task == "classification":
                sample = TestedRows.of(kept, data).sample
                with np.errstate(divide="ignore", invalid="ignore"):
                    for name, columns in _about_classes(sample, label, table.study.costs):
                        pieces[name].append((label, columns))
    return {name: _stacked(parts) for name, parts in pieces.items()}


def _stacked(parts: list[tuple[str, Columns]]) -> pd.DataFrame:
    """One frame for all models. A model that lacks a column of numbers has blanks there."""
    sizes = [len(next(iter(columns.values()))) for _, columns in parts]
    labels = pd.array([label for label, _ in parts], "str")
    stacked: dict[str, Any] = {"model": labels.repeat(sizes)}
    for name in dict.fromkeys(name for _, columns in parts for name in columns):
        stacked[name] = np.concatenate(
            [
                columns[name] if name in columns else np.full(size, np.nan)
                for (_, columns), size in zip(parts, sizes, strict=True)
            ]
        )
    return pd.DataFrame(stacked, copy=False)


def _predictions(kept: Columns, table: ScoreTable, data: Dataset) -> Columns:
    rows, predicted = kept["row"], kept["values"]
    columns = {"row": data.rows[rows], "subset": SUBSETS[kept["is_test"] * 1]}
    columns["actual"] = data.labels[rows]
    if data.task == "regression":
        residual = data.y[rows] - predicted
        columns |= {"predicted": predicted, "residual": residual}
        columns |= {"abs_error": np.abs(residual), "squared_error": residual**2}
    else:
        columns["predicted"] = data.classes[predicted]
    if table.study.axis == "folds":
        columns["fold"] = table.fold[kept["split"]]
    if 0 < len(data.classes) <= MOST_KEPT_CLASSES:
        columns |= _by_class_columns(kept, data)
    if data.weights is not None:
        columns["weight"] = data.weights[rows]
    return columns


def _by_class_columns(kept: Columns, data: Dataset) -> Columns:
    """Probabilities, and scores where those are missing or would give another ROC AUC."""
    probabilities, scores, positive = kept.get("probabilities"), kept.get("scores"), data.positive
    if scores is not None and positive is not None:  # ROC AUC goes by the later class's
        scores = np.column_stack([-scores[:, 1], scores[:, 1]])
    if (
        probabilities is not None
        and scores is not None
        and (positive is None or _rank_alike(scores[:, positive], probabilities[:, positive], kept))
    ):
        scores = None
    columns = {} if probabilities is None else class_columns("probability", probabilities, data)
    return columns | ({} if scores is None else class_columns("score", scores, data))


def class_columns(name: str, values: np.ndarray, data: Dataset) -> Columns:
    """The positive class's column under this name, or else a column for each class."""
    if data.positive is not None:
        return {name: values[:, data.positive]}
    return {f"{name}_{label}": values[:, k] for k, label in enumerate(data.classes)}


def _rank_alike(scores: np.ndarray, probabilities: np.ndarray, kept: Columns) -> bool:
    """Within each split. Probabilities that round to 1 tie where their scores do not."""
    order = np.lexsort((scores, kept["split"]))
    differ = np.sign(np.diff(scores[order])) != np.sign(np.diff(probabilities[order]))
    return not differ[np.diff(kept["split"][order]) == 0].any()


def _about_classes(
    sample: Sample, label: str, costs: Costs | None
) -> Iterator[tuple[str, Columns]]:
    truth, support = sample.rows.truth, sample.rows.support[0]
    yield "confusion", _confusion(sample)
    yield "classes", _classes(sample)
    if sample.predictions.scores is None or len(truth.classes) > MOST_KEPT_CLASSES:
        return
    for position in range(len(support)) if truth.positive is None else [truth.positive]:
        if 0 < support[position] < support.sum():
            yield from (("curves", curve) for curve in _curves(sample, position))
    if label != BASELINE and (rows := ScoredRows.of(sample)):
        yield "thresholds", _thresholds(rows, costs)
        if rows.are_probabilities:
            yield "calibration", _calibration(rows)


def _as_counts(totals: np.ndarray, sample: Sample) -> np.ndarray:
    """Whole numbers, unless they are sums of weights."""
    return totals.astype(int) if sample.rows.truth.weights is None else totals


def _confusion(sample: Sample) -> Columns:
    truth = sample.rows.truth
    n = len(truth.classes)
    of_row = sample.rows.actual[0] * n + sample.predicted[0]
    cells = np.arange(n * n) if n <= MOST_CLASSES_IN_FULL else np.unique(of_row)
    counts = np.bincount(np.searchsorted(cells, of_row), truth.weights, len(cells))
    actual, predicted = np.divmod(cells, n)
    columns = {"actual": truth.classes[actual], "predicted": truth.classes[predicted]}
    columns["count"] = _as_counts(counts, sample)
    if (positive := truth.positive) is not None:
        columns["outcome"] = OUTCOMES[(actual == positive) * 1, (predicted == positive) * 1]
    return columns


def _classes(sample: Sample) -> Columns:
    support = sample.rows.support[0]
    names = [*map(str, sample.rows.truth.classes), "macro mean", "weighted mean"]
    columns = {"class": np.array(names, object)}
    for name, values in by_class(sample).items():
        weighted = np.nansum(values[0] * support) / support[~np.isnan(values[0])].sum()
        columns[name] = np.append(values[0], [mean_where_defined(values)[0], weighted])
    return columns | {"support": _as_counts(np.append(support, [support.sum()] * 2), sample)}


def _curves(sample: Sample, label: int) -> list[Columns]:
    """One set of points, or one for each curve where their metrics rank rows differently."""
    roc = _curve(sample, label, by_probabilities=True)
    given = sample.predictions
    if given.truth.positive is not None or given.probabilities is None or not given.has_decisions:
        return [roc]
    precision_recall = _curve(sample, label, by_probabilities=False)
    roc["precision"][:] = precision_recall["false_positive_rate"][:] = np.nan
    return [roc, precision_recall]


def _curve(sample: Sample, label: int, by_probabilities: bool) -> Columns:
    """Points of the ROC and precision-recall curves, thinned to what a plot can show."""
    ranking = rank(sample, label, by_probabilities)
    true, false = (np.cumsum(part[0])[ranking.ends_tie[0]] for part in ranking[:2])
    travelled = np.floor((true / true[-1] + false / false[-1]) * CURVE_POINTS / 2)
    shown = np.append(np.diff(travelled) > 0, True) & (true + false > 0)
    true, false = true[shown], false[shown]
    return {
        "class": sample.rows.truth.classes[[label]].repeat(len(true)),
        "false_positive_rate": false / false[-1],
        "recall": true / true[-1],
        "precision": true / (true + false),
    }


def _thresholds(rows: ScoredRows, costs: Costs | None) -> Columns:
    """At each percentile of the scores, and for probabilities at each hundredth too."""
    steps = np.arange(THRESHOLD_STEPS + 1) / THRESHOLD_STEPS
    percentiles = rows.scores[(steps * (len(rows.scores) - 1)).astype(int)]
    thresholds = np.union1d(percentiles, steps if rows.are_probabilities else [])
    cuts = np.searchsorted(rows.scores, thresholds)
    positives, negatives = rows.below
    true, false = positives[-1] - positives[cuts], negatives[-1] - negatives[cuts]
    total = positives[-1] + negatives[-1]
    columns = {
        "scale": np.full(len(cuts), "probability" if rows.are_probabilities else "score", object),
        "threshold": thresholds,
        "positive_rate": (true + false) / total,
        "precision": true / (true + false),
        "recall": true / positives[-1],
        "f1": 2 * true / (true + false + positives[-1]),
    }
    return columns | ({"cost": rows.total_costs(costs)[cuts] / total} if costs else {})


def _calibration(rows: ScoredRows) -> Columns:
    """In bins of equally many rows, as `calibration_curve(strategy="quantile")` has them."""
    n = len(rows.scores)
    edges = np.interp(np.linspace(0, n - 1, CALIBRATION_BINS + 1)[1:-1], np.arange(n), rows.scores)
    bins, weights = np.searchsorted(edges, rows.scores), rows.weights
    terms = (None, weights, weights**2, weights * rows.scores, weights * rows.is_positive)
    sums = np.array([np.bincount(bins, term) for term in terms])
    count, total, squares, expected, observed = sums[:, sums[0] > 0]
    shares, trials, z = observed / total, total**2 / squares, quantile(np.inf)
    low, high = np.array([wilson(*each, z) for each in zip(shares, trials, strict=True)]).T
    columns = {"probability": expected / total, "observed": shares, "ci_low": low, "ci_high": high}
    return columns | {"count": count.astype(int)}
