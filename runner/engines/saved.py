"""Predictions that the user already has."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.metrics import Predictions, Truth
from runner.models import Model, Saved


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    return (as_predictions(model.estimator, batch.truth) for model in models)


def as_predictions(saved: Saved, truth: Truth) -> Predictions:
    """For two classes, fractions are probabilities of the positive one, or else decision scores."""
    values = saved.values[None]
    if truth.positive is None or values.dtype.kind != "f":
        return Predictions(truth, values)
    is_positive, column = np.arange(2) == truth.positive, values[..., None]
    labels = np.array([1 - truth.positive, truth.positive])
    if values.min() < 0 or values.max() > 1:
        return Predictions(truth, labels[(values > 0) * 1], np.where(is_positive, column, -column))
    probabilities = np.where(is_positive, column, 1 - column)
    return Predictions(truth, labels[(values >= 0.5) * 1], probabilities, probabilities)


ENGINE = Engine(
    "saved",
    "nothing to fit",
    fit,
    decline=lambda model, study: None if isinstance(model.estimator, Saved) else "",
    batched=True,
)
