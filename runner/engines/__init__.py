"""Engines turn a model and a batch of splits into predictions."""

from runner.engines import tuning
from runner.engines.choice import first_able
from runner.engines.engine import Batch, Engine, Fitted, Stack, Workspace
from runner.models import Model

__all__ = ["Batch", "Engine", "Fitted", "Stack", "Workspace", "choose_engine"]


def choose_engine(model: Model, workspace: Workspace) -> tuple[Engine, str]:
    """The engine that will run this model, and why."""
    if not model.grid:
        return first_able(model, workspace)
    inner = dict.fromkeys(first_able(each, workspace)[0].name for _, each in model.candidates)
    return tuning.ENGINE, f"tuned inside each training set, on {' and '.join(inner)}"
