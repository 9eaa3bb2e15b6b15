"""Metrics. Each is written once, over a batch of splits, and is NaN where it is undefined."""

from runner.metrics import classification, ranking, regression  # imported to register their metrics
from runner.metrics.choice import TRAINING_SUPPORT, choose_metrics, supporting_metrics
from runner.metrics.costs import Costs, checked_costs
from runner.metrics.metric import METRICS, Metric, metric, score
from runner.metrics.predictions import (
    MOST_KEPT_CLASSES,
    FittedModel,
    Predictions,
    Truth,
    entries,
)
from runner.metrics.rows import AllBut, Rows
from runner.metrics.sample import Sample

__all__ = [
    "METRICS",
    "MOST_KEPT_CLASSES",
    "TRAINING_SUPPORT",
    "AllBut",
    "Costs",
    "FittedModel",
    "Metric",
    "Predictions",
    "Rows",
    "Sample",
    "Truth",
    "checked_costs",
    "choose_metrics",
    "classification",
    "entries",
    "metric",
    "ranking",
    "regression",
    "score",
    "supporting_metrics",
]
