"""The baseline, for many splits at once."""

from collections.abc import Iterator, Sequence

from runner.engines.engine import Batch, Engine, Fitted
from runner.metrics import Predictions
from runner.models import BASELINE, Model


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    rows = batch.train
    if len(rows.truth.classes):
        shares = (rows.support / rows.count[:, None])[:, None]
        predictions = Predictions(rows.truth, shares.argmax(axis=2), shares, shares)
    else:
        predictions = rows.own_mean
    for _ in models:
        yield Fitted(predictions)


ENGINE = Engine(
    "constant",
    "the training mean or commonest class",
    fit,
    decline=lambda model, workspace: None if model.label == BASELINE else "",
    family=lambda model: BASELINE,
    batched=True,
)
