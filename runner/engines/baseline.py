"""The baseline, for many splits at once."""

from collections.abc import Iterator, Sequence

from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.metrics import Predictions
from runner.models import BASELINE, Model


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    rows = batch.train
    for _ in models:
        yield rows.own_shares if len(rows.truth.classes) else rows.own_mean


ENGINE = Engine(
    "constant",
    "the training mean or commonest class",
    fit,
    decline=lambda model, study: None if model.label == BASELINE else "",
    family=lambda model: BASELINE,
    batched=True,
)
