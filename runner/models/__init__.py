"""Models, unfitted: a scikit-learn pipeline and its tuning grid."""

from runner.models.encoding.numbers import range_scale, standard_scale
from runner.models.estimators import from_sklearn, is_pairwise, nested_estimators, settled_task
from runner.models.model import BASELINE, Model, Saved, baseline
from runner.models.pipelines import check_models
from runner.models.preprocess import encoded_width, pooling_notes

__all__ = [
    "BASELINE",
    "Model",
    "Saved",
    "baseline",
    "check_models",
    "encoded_width",
    "from_sklearn",
    "is_pairwise",
    "nested_estimators",
    "pooling_notes",
    "range_scale",
    "settled_task",
    "standard_scale",
]
