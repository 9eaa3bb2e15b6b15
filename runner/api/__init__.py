"""The Python API: a function for each experiment. Nothing is written, or printed unless asked."""

from runner.api.any_preset import run
from runner.api.checks import ablation, audit, compare_models, permutation_test
from runner.api.curves import learning_curve, split_sweep, validation_curve
from runner.api.estimates import bootstrap, cross_validation, holdout, score_predictions

__all__ = [
    "ablation",
    "audit",
    "bootstrap",
    "compare_models",
    "cross_validation",
    "holdout",
    "learning_curve",
    "permutation_test",
    "run",
    "score_predictions",
    "split_sweep",
    "validation_curve",
]
