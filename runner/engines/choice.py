"""Which engine runs a model without a grid."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from runner.engines import baseline, knn, saved
from runner.engines.boosting import engine as boosting
from runner.engines.contract import Engine
from runner.engines.forest import engine as forest
from runner.engines.linear import dual, least_squares
from runner.engines.sklearn import engine as sklearn
from runner.engines.sklearn import unchecked
from runner.models import Model
from runner.study import Study

# In order of preference. The last takes whatever the others decline.
NEED_NO_FIT = (saved.ENGINE, baseline.ENGINE)
ENGINES = (
    *NEED_NO_FIT,
    least_squares.ENGINE,
    dual.ENGINE,
    forest.ENGINE,
    boosting.ENGINE,
    knn.ENGINE,
    unchecked.ENGINE,
    sklearn.ENGINE,
)


def first_able(model: Model, study: Study) -> tuple[Engine, str]:
    for metric in study.metrics:
        if metric.needs == "estimator":
            return sklearn.ENGINE, f"the scorer {metric.name} needs the fitted estimator"
    why = sklearn.ENGINE.summary
    for engine in ENGINES[:-1]:
        if study.engine == "sklearn" and engine not in NEED_NO_FIT:
            return sklearn.ENGINE, "engine=sklearn was asked for"
        objection = engine.decline(model, study)
        if objection is None:
            return engine, engine.summary
        if objection:
            why = f"{engine.name} declined: {objection}"
    return sklearn.ENGINE, model.stopped_by or why


def families(models: Sequence[Model], engines: Sequence[Engine]) -> list[tuple[Engine, list[int]]]:
    """Each engine with the positions of models that it fits in one call."""
    members: dict[tuple[Engine, Hashable], list[int]] = defaultdict(list)
    for position, (model, engine) in enumerate(zip(models, engines, strict=True)):
        members[engine, engine.family(model)].append(position)
    return [(engine, positions) for (engine, _), positions in members.items()]
