"""Metrics. Each is written once, over a batch of splits, and is NaN where it is undefined."""

from runner.metrics import classification, ranking, regression  # imported to register their metrics
from runner.metrics.choice import TRAINING_SUPPORT, choose_metrics, supporting_metrics
from runner.metrics.metric import METRICS, Metric, metric, score
from runner.metrics.predictions import LinearPredictions, Predictions, Truth, entries
from runner.metrics.rows import AllBut, Rows
from runner.metrics.sample import Sample

__all__ = [
    "METRICS",
    "TRAINING_SUPPORT",
    "AllBut",
    "LinearPredictions",
    "Metric",
    "Predictions",
    "Rows",
    "Sample",
    "Truth",
    "choose_metrics",
    "classification",
    "entries",
    "metric",
    "ranking",
    "regression",
    "score",
    "supporting_metrics",
]
