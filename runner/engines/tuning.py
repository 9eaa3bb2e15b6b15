"""Nested cross-validation: pick the parameters inside the training rows, then fit with them."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from runner.engines.attempts import fit_and_score
from runner.engines.batch import Batch
from runner.engines.choice import families, first_able
from runner.engines.contract import Engine
from runner.engines.matrices import unwrapped
from runner.errors import one_line
from runner.metrics import Predictions, Sample, score
from runner.metrics.sample import mean_where_defined
from runner.models import Model
from runner.splits import inner_splits
from runner.study import Study


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    (model,) = models
    winner = best_candidate(model, batch)
    settings, engines = candidates(model, batch.study)
    predictions = next(engines[winner].fit([settings[winner]], batch))
    chosen = {name: str(value) for name, value in model.candidates[winner][0].items()}
    predictions.chosen = (predictions.chosen or {}) | chosen
    yield predictions


def best_candidate(model: Model, batch: Batch) -> int:
    """The place in `model.candidates` of the setting that does best within the training rows."""
    study, lead = batch.study, batch.study.metrics[0]
    splits = inner_splits(study.structure, batch.split, study.seed)
    inner, (settings, engines) = Batch(study, splits, batch.threads), candidates(model, study)

    def lead_score(part: Batch, predictions: Predictions) -> np.ndarray:
        return score([lead], Sample(part.test, predictions))[:, 0]

    scores = np.full((len(settings), len(splits)), np.nan)
    errors: dict[int, Any] = {}
    for engine, members in families(settings, engines):
        models, folds = [settings[member] for member in members], range(len(splits))
        for some in [folds] if engine.batched else [[fold] for fold in folds]:
            for each in fit_and_score(engine, models, inner.part(some), lead_score):
                if each.error is None:
                    scores[members[each.model], [some[s] for s in each.splits]] = each.result
                else:
                    errors[members[each.model]] = each.error
                for message in chain.from_iterable(each.warnings):
                    warnings.warn(f"in tuning, {message}", stacklevel=1)
    if len(errors) == len(settings):
        raise errors[0]
    # As in GridSearchCV, a setting that cannot be fitted loses, and the others go on.
    for setting, error in errors.items():
        scores[setting] = np.nan
        warnings.warn(f"a setting of the grid failed. {one_line(error)}", stacklevel=1)
    with np.errstate(invalid="ignore"):
        merit = lead.sign * mean_where_defined(scores)
    if np.isnan(merit).all():
        raise ValueError(f"{lead.name} is undefined on every inner fold, so it cannot tune")
    return int(np.nanargmax(merit))


def candidates(model: Model, study: Study) -> tuple[list[Model], list[Engine]]:
    """The model at each setting of its grid, and the engine for each."""

    def choose() -> tuple[list[Model], list[Engine]]:
        settings = [unwrapped(each, study) for _, each in model.candidates]
        return settings, [first_able(each, study)[0] for each in settings]

    return study.once(("candidates", model), choose)


ENGINE = Engine("tuning", "nested cross-validation", fit)
