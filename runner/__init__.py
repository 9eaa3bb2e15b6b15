"""splitlab: split-size and cross-validation studies for scikit-learn models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runner.errors import InputError

if TYPE_CHECKING:
    from runner.api import (
        ablation,
        audit,
        bootstrap,
        compare_models,
        cross_validation,
        holdout,
        learning_curve,
        permutation_test,
        run,
        score_predictions,
        split_sweep,
        validation_curve,
    )
    from runner.results import Results, load, runs

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Results",
    "__version__",
    "ablation",
    "audit",
    "bootstrap",
    "compare_models",
    "cross_validation",
    "holdout",
    "learning_curve",
    "load",
    "permutation_test",
    "run",
    "runs",
    "score_predictions",
    "split_sweep",
    "validation_curve",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'runner' has no attribute {name!r}")
    module = "runner.results" if name in ("Results", "load", "runs") else "runner.api"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
