"""Nested cross-validation: pick the parameters inside the training rows, then fit with them."""

import warnings
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from runner.engines.choice import first_able
from runner.engines.engine import Batch, Engine, Fitted, Workspace
from runner.engines.inputs import unwrapped
from runner.errors import one_line
from runner.metrics import Sample, score
from runner.metrics.sample import mean_where_defined
from runner.models import Model
from runner.splits import Structure, inner_splits


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    (model,), workspace = models, batch.workspace
    lead = workspace.metrics[0]
    splits = inner_splits(Structure.of(workspace.data), batch.split, workspace.seed)
    together = Batch(workspace, splits, batch.threads)
    scores = np.full((len(model.candidates), len(splits)), np.nan)
    failed = np.zeros(len(scores), bool)
    waiting = deque(families(model, workspace))
    while waiting:
        engine, candidates = waiting.popleft()
        members = list(candidates)
        try:
            by_batch = [
                [
                    score([lead], Sample(inner.test, fitted.predictions))[:, 0]
                    for fitted in engine.fit(list(candidates.values()), inner)
                ]
                for inner in ([together] if engine.batched else together.singles)
            ]
        except Exception as error:
            if len(members) > 1:
                waiting += [(engine, {member: candidates[member]}) for member in members]
                continue
            # As in GridSearchCV, a setting that cannot be fitted loses, and the others go on.
            failed[members] = True
            if failed.all():
                raise
            warnings.warn(f"a setting of the grid failed. {one_line(error)}", stacklevel=1)
        else:
            scores[members] = np.hstack(by_batch)
    with np.errstate(invalid="ignore"):
        merit = lead.sign * mean_where_defined(scores)
    if np.isnan(merit).all():
        raise ValueError(f"{lead.name} is undefined on every inner fold, so it cannot tune")
    winner = int(np.nanargmax(merit))
    engine, candidates = next(each for each in families(model, workspace) if winner in each[1])
    chosen = {name: str(value) for name, value in model.candidates[winner][0].items()}
    yield Fitted(next(engine.fit([candidates[winner]], batch)).predictions, chosen)


def families(model: Model, workspace: Workspace) -> list[tuple[Engine, dict[int, Model]]]:
    """Each engine with candidates that it fits in one call, by their place in the grid."""
    return workspace.once(("candidates", model), lambda: _families(model, workspace))


def _families(model: Model, workspace: Workspace) -> list[tuple[Engine, dict[int, Model]]]:
    members: dict[tuple[Engine, Hashable], dict[int, Model]] = defaultdict(dict)
    for place, (_, wrapped) in enumerate(model.candidates):
        candidate = unwrapped(wrapped, workspace)
        engine = first_able(candidate, workspace)[0]
        members[engine, engine.family(candidate)][place] = candidate
    return [(engine, candidates) for (engine, _), candidates in members.items()]


ENGINE = Engine("tuning", "nested cross-validation", fit)
