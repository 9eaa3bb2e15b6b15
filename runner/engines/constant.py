"""The baseline, for many splits at once."""

from collections.abc import Iterator, Sequence

from runner.engines.engine import Batch, Engine, Fitted
from runner.models import BASELINE, Model


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    rows = batch.train
    for _ in models:
        yield Fitted(rows.own_shares if len(rows.truth.classes) else rows.own_mean)


ENGINE = Engine(
    "constant",
    "the training mean or commonest class",
    fit,
    decline=lambda model, workspace: None if model.label == BASELINE else "",
    family=lambda model: BASELINE,
    batched=True,
)
