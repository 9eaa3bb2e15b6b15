"""splitlab: split-size and cross-validation studies for scikit-learn models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runner.errors import InputError

if TYPE_CHECKING:
    from runner.api import (
        audit,
        compare_models,
        cross_validation,
        holdout,
        learning_curve,
        run,
        score_predictions,
        split_sweep,
        validation_curve,
    )
    from runner.results import Results, load

__all__ = [
    "InputError",
    "Results",
    "audit",
    "compare_models",
    "cross_validation",
    "holdout",
    "learning_curve",
    "load",
    "run",
    "score_predictions",
    "split_sweep",
    "validation_curve",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'runner' has no attribute {name!r}")
    return getattr(
        import_module("runner.results" if name in ("Results", "load") else "runner.api"), name
    )


def __dir__() -> list[str]:
    return __all__
