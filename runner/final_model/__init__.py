"""The final model: a study's best model, or a named one, fitted on all rows."""

from runner.final_model.fitting import refit
from runner.final_model.outputs import Request, deliver, requested

__all__ = ["Request", "deliver", "refit", "requested"]
