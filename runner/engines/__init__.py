"""Engines turn a model and a batch of splits into predictions."""

from runner.engines import choice, tuning
from runner.engines.attempts import Attempt, fit_and_score, isolate
from runner.engines.batch import Batch
from runner.engines.choice import families
from runner.engines.contract import Engine
from runner.engines.matrices import unwrapped
from runner.models import Model
from runner.study import Study

__all__ = [
    "ENGINES",
    "Attempt",
    "Batch",
    "Engine",
    "choose_engine",
    "families",
    "fit_and_score",
    "isolate",
    "unwrapped",
]

ENGINES = {engine.name: engine for engine in (*choice.ENGINES, tuning.ENGINE)}


def choose_engine(model: Model, study: Study) -> tuple[Engine, str]:
    """The engine that will run this model, and why."""

    def choose() -> tuple[Engine, str]:
        if not model.grid:
            return choice.first_able(model, study)
        inner = dict.fromkeys(engine.name for engine in tuning.candidates(model, study)[1])
        return tuning.ENGINE, f"tuned inside each training set, on {' and '.join(inner)}"

    return study.once(("engine", model), choose)
