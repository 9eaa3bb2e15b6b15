"""Which shortcuts the generic engine may take with a model, worked out once."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from runner.engines.matrices import dense_matrix
from runner.engines.sklearn import svm
from runner.engines.sklearn.inner_cv import splits_inside
from runner.models import Model, from_sklearn, nested_estimators
from runner.study import Study

READ_COLUMN_NAMES = ("ColumnTransformer", "FunctionTransformer")
TREES, PRODUCTS = ("ensemble", "tree"), ("linear_model", "neural_network")  # packages
MAY_NAME_COLUMNS = ("categorical_features", "monotonic_cst", "param_grid", "param_distributions")


@dataclass(frozen=True)
class Traits:
    stock: bool  # scikit-learn's own throughout, and blind to column names
    overwrites: bool  # could change the prepared rows, which models share
    pairwise: bool  # takes a kernel or distances, with a column for each row
    row_by_row: bool  # may be asked about training and test rows in one call
    shortcut: Callable[..., dict[str, np.ndarray]] | None  # a quicker way to its outputs
    splits_inside: bool
    skipped_checks: dict[str, bool]  # for `sklearn.config_context`

    def exposed(self, rows: Any) -> Any:
        """The rows to hand to one call of the estimator."""
        return deepcopy(rows) if self.overwrites else rows


def traits(model: Model, study: Study) -> Traits:
    return study.once(("traits", model), lambda: _work_out(model, study))


def _work_out(model: Model, study: Study) -> Traits:
    estimator, parts = model.estimator, nested_estimators(model.estimator)
    stock = all(map(_is_stock, parts))
    params = estimator.get_params().items()
    in_place = any("copy" in name and value is False for name, value in params)
    has_tags = hasattr(estimator, "__sklearn_tags__")
    # Parameters were checked when the model was built, and a lone estimator gets our finite rows.
    lone, finite = stock and len(parts) == 1, dense_matrix(model, study) is not None
    skipped_checks = {"skip_parameter_validation": True, "assume_finite": finite} if lone else {}
    quick = finite and stock and study.engine != "sklearn" and svm.applies(estimator)
    return Traits(
        stock=stock,
        overwrites=bool(model.preprocess or model.scaler) and (in_place or not stock),
        row_by_row=lone and finite and _answers_row_by_row(estimator),
        pairwise=has_tags and estimator.__sklearn_tags__().input_tags.pairwise,
        shortcut=svm.outputs if quick else None,
        splits_inside=bool(splits_inside(estimator)),
        skipped_checks=skipped_checks,
    )


def _answers_row_by_row(estimator: Any) -> bool:
    """A matrix product's last bits depend on a row's place, and for classes they break ties."""
    package = type(estimator).__module__.split(".")[1]
    return package in TREES or (package in PRODUCTS and is_regressor(estimator))


def _is_stock(part: Any) -> bool:
    return (
        from_sklearn(part)
        and type(part).__name__ not in READ_COLUMN_NAMES
        and not hasattr(part, "_sklearn_output_config")
        and all(isinstance(getattr(part, name, None), str | None) for name in MAY_NAME_COLUMNS)
    )
