"""Metrics. Each is written once, over a batch of splits, and is NaN where it is undefined."""

from runner.metrics import classification, ranking, regression  # imported to register their metrics
from runner.metrics.choice import choose_metrics, supporting_metrics
from runner.metrics.metric import METRICS, Metric, metric, score
from runner.metrics.sample import Predictions, Rows, Sample, Truth

__all__ = [
    "METRICS",
    "Metric",
    "Predictions",
    "Rows",
    "Sample",
    "Truth",
    "choose_metrics",
    "classification",
    "metric",
    "ranking",
    "regression",
    "score",
    "supporting_metrics",
]
