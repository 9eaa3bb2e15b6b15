"""Which engine runs an untuned model."""

from runner.engines import (
    constant,
    dual,
    forest,
    generic,
    least_squares,
    neighbours,
    saved,
    unchecked,
)
from runner.engines.engine import Engine, Workspace
from runner.models import Model

# In order of preference. The generic engine takes whatever they all decline.
NEED_NO_FIT = (saved.ENGINE, constant.ENGINE)
ENGINES = (
    *NEED_NO_FIT,
    least_squares.ENGINE,
    least_squares.POOLED,
    dual.ENGINE,
    forest.ENGINE,
    neighbours.ENGINE,
    unchecked.ENGINE,
)


def first_able(model: Model, workspace: Workspace) -> tuple[Engine, str]:
    why = generic.ENGINE.summary
    for engine in ENGINES:
        if workspace.sklearn_only and engine not in NEED_NO_FIT:
            return generic.ENGINE, "engine=sklearn was asked for"
        objection = engine.decline(model, workspace)
        if objection is None:
            return engine, engine.summary
        if objection:
            why = f"{engine.name} declined: {objection}"
    return generic.ENGINE, why
