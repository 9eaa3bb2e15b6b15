"""Predictions that the user already has."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner.engines.engine import Batch, Engine, Fitted
from runner.metrics import Predictions
from runner.models import Model, Saved


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    truth = batch.workspace.truth
    for model in models:
        values = model.estimator.values[None]
        if truth.positive is None or values.dtype.kind != "f":
            yield Fitted(Predictions(truth, values))
            continue
        is_positive = np.arange(2) == truth.positive
        chances = np.where(is_positive, values[..., None], 1 - values[..., None])
        classes = np.where(values >= 0.5, truth.positive, 1 - truth.positive)
        yield Fitted(Predictions(truth, classes, chances, chances))


ENGINE = Engine(
    "saved",
    "nothing to fit",
    fit,
    decline=lambda model, workspace: None if isinstance(model.estimator, Saved) else "",
    batched=True,
)
