"""Models, unfitted: an estimator with its preprocessing and its tuning grid."""

from runner.models.model import (
    BASELINE,
    Model,
    Saved,
    baseline,
    from_sklearn,
    nested_estimators,
    settled_task,
)
from runner.models.preprocess import (
    MAX_LEVELS,
    encoded_width,
    level_columns,
    prepare,
    range_scale,
    rescale,
    scalings,
    standard_scale,
)

__all__ = [
    "BASELINE",
    "MAX_LEVELS",
    "Model",
    "Saved",
    "baseline",
    "encoded_width",
    "from_sklearn",
    "level_columns",
    "nested_estimators",
    "prepare",
    "range_scale",
    "rescale",
    "scalings",
    "settled_task",
    "standard_scale",
]
