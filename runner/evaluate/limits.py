"""Studies that are too large are refused before any work."""

import math
from dataclasses import dataclass

from scipy import sparse

from runner.data import DEFAULT_MAX_BYTES
from runner.errors import InputError
from runner.models import encoded_width
from runner.splits import INNER_FOLDS
from runner.study import Study


@dataclass
class Limits:
    """The `limits.*` keys."""

    file_bytes: int = DEFAULT_MAX_BYTES
    columns: int = 50_000
    fits: int = 2_000_000


def check_limits(study: Study, limits: Limits) -> None:
    fits = study.plan.n_splits * sum(
        1 + INNER_FOLDS * math.prod(map(len, model.grid.values())) if model.grid else 1
        for model in study.models
    )
    if fits > limits.fits:
        raise InputError(
            f"This study needs {fits:,} fits, and limits.fits is {limits.fits:,}. "
            "Lower study.repeats, or raise limits.fits."
        )
    if any(model.preprocess for model in study.models) and not sparse.issparse(study.data.matrix):
        width = encoded_width(study.data)
        if width > limits.columns:
            raise InputError(
                f"The table encodes to {width:,} columns, and limits.columns is "
                f"{limits.columns:,}. Leave some out with dataset.drop, or raise limits.columns."
            )
