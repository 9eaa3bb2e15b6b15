"""Fitting and scoring so that a failure costs one model one split."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import Engine
from runner.errors import one_line
from runner.metrics import Predictions
from runner.models import Model

Work = Callable[[Sequence[int], Sequence[int]], Iterable[Any]]


class Attempt(NamedTuple):
    """One model on some splits. Each list has an entry for each of these."""

    model: int
    splits: Sequence[int]
    result: Any  # None after an error
    error: BaseException | None
    seconds: list[float]
    warnings: list[list[str]]
    chosen: list[dict[str, Any] | None]


def isolate(
    work: Work,
    models: Sequence[int],
    splits: Sequence[int],
    errors: tuple[type[BaseException], ...] = (Exception, SystemExit),
) -> Iterator[Attempt]:
    """Call `work`, which gives a result for each model, on less and less until it succeeds.

    A warning is traced to its split in the same way.
    """
    began, results, failure = time.perf_counter(), [], None
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert caught is not None
        try:
            for result in work(models, splits):
                results.append((result, list(dict.fromkeys(one_line(w.message) for w in caught))))
        except errors as error:
            failure = error
    if failure is not None and len(models) > 1:
        yield from chain.from_iterable(isolate(work, [model], splits, errors) for model in models)
    elif (failure is not None or caught) and len(splits) > 1:
        yield from chain.from_iterable(isolate(work, models, [split], errors) for split in splits)
    elif failure is not None:
        yield Attempt(models[0], splits, None, failure, [0.0], [[]], [None])
    else:
        n = len(splits)
        seconds = [(time.perf_counter() - began) / len(models) / n] * n
        for model, (result, said) in zip(models, results, strict=True):
            yield Attempt(model, splits, result, None, seconds, [said] * n, [None] * n)


def fit_and_score(
    engine: Engine,
    models: Sequence[Model],
    batch: Batch,
    score: Callable[[Batch, Predictions], Any],
) -> Iterator[Attempt]:
    """Attempts that cover each model and split once, by their positions in the arguments."""
    every_model, every_split = range(len(models)), range(len(batch.splits))

    def fit(some: Sequence[int], splits: Sequence[int]) -> Iterator[Predictions]:
        return engine.fit([models[model] for model in some], batch.part(splits))

    def fit_then_score(some: Sequence[int], splits: Sequence[int]) -> Iterator[Any]:
        return (score(batch.part(splits), predictions) for predictions in fit(some, splits))

    if engine.batched:
        yield from isolate(fit_then_score, every_model, every_split)
        return
    fits: list[dict[int, Attempt]] = [{} for _ in models]
    for split in every_split:
        for attempt in isolate(fit, every_model, [split]):
            if attempt.error is None:
                fits[attempt.model][split] = attempt
            else:
                yield attempt

    def score_together(some: Sequence[int], splits: Sequence[int]) -> list[Any]:
        part = batch.part(splits)
        return [score(part, _joined(part, [fits[some[0]][split].result for split in splits]))]

    for model in filter(fits.__getitem__, every_model):
        for scored in isolate(score_together, [model], list(fits[model])):
            own = [fits[model][split] for split in scored.splits]
            yield scored._replace(
                seconds=[each.seconds[0] for each in own],
                warnings=[a.warnings[0] + b for a, b in zip(own, scored.warnings, strict=True)],
                chosen=[getattr(each.result, "chosen", None) for each in own],
            )


def _joined(batch: Batch, parts: Sequence[Predictions]) -> Predictions:
    """Fails if only some splits have scores, and these are then scored one by one."""
    if len(parts) == 1:
        return parts[0]
    kinds = zip(*((each.values, each.scores, each.probabilities) for each in parts), strict=True)
    stacked: list[Any] = [
        None if all(array is None for array in kind) else np.concatenate(kind) for kind in kinds
    ]
    return Predictions(batch.truth, *stacked)
