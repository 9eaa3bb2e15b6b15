"""For the engines that mirror scikit-learn's internals: what they take, and their self-check."""

import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn

from runner.engines.batch import Batch
from runner.errors import one_line


def unsupported(estimator: Any, supported: Collection[str]) -> str | None:
    """An objection to the first other parameter that is not at its default."""
    defaults = _defaults(estimator.__class__)
    for name, value in estimator.get_params(deep=False).items():
        if name not in supported and repr(value) != repr(defaults[name]):
            return f"{name} is not supported"
    return None


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return kind().get_params()


def random_state(estimator: Any, batch: Batch) -> Any:
    """What a clone of the estimator would have in this split."""
    return batch.seed if estimator.random_state is None else deepcopy(estimator.random_state)


@cache
def self_check(agrees: Callable[[], bool], kernel: Any) -> str | None:
    """An objection, unless the engine `agrees` with scikit-learn.

    A pass is remembered beside the kernel's cache, for this code and these libraries.
    """
    try:
        folder = kernel.stats.cache_path
        versions = "-".join(library.__version__ for library in (sklearn, np, scipy))
        passed = Path(folder, f"{kernel.__qualname__}-{versions}.passed") if folder else None
        if passed and passed.exists():
            return None
        with warnings.catch_warnings(action="ignore"):
            if not agrees():
                return f"its results differ from those of scikit-learn {sklearn.__version__}"
    except Exception as error:
        return f"its check against scikit-learn {sklearn.__version__} failed: {one_line(error)}"
    if passed:
        with suppress(OSError):
            passed.touch()
    return None
