"""Engines turn a model and a batch of splits into predictions."""

from runner.engines import tuning
from runner.engines.choice import first_able
from runner.engines.engine import Batch, Engine, Fitted, Stack, Workspace
from runner.engines.inputs import unwrapped
from runner.models import Model

__all__ = ["Batch", "Engine", "Fitted", "Stack", "Workspace", "choose_engine", "unwrapped"]


def choose_engine(model: Model, workspace: Workspace) -> tuple[Engine, str]:
    """The engine that will run this model, and why."""
    if not model.grid:
        return first_able(model, workspace)
    inner = dict.fromkeys(engine.name for engine, _ in tuning.families(model, workspace))
    return tuning.ENGINE, f"tuned inside each training set, on {' and '.join(inner)}"
