"""Which shortcuts the generic engine may take with a model, worked out once."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_regressor

from runner.engines.matrices import beyond_float64, beyond_numbers, is_finite
from runner.engines.sklearn import svm
from runner.models import Model, is_pairwise, nested_estimators
from runner.models.estimators import is_stock
from runner.study import Study

TREES, PRODUCTS = ("ensemble", "tree"), ("linear_model", "neural_network")  # packages


@dataclass(frozen=True)
class Traits:
    stock: bool  # scikit-learn's own throughout, and blind to column names
    plain_rows: bool  # may get the user's X as an array that is converted once
    takes_codes: bool  # may be fitted on the classes' positions, which sort faster than text
    overwrites: bool  # could change the encoded rows, which models share
    row_by_row: bool  # may be asked about training and test rows in one call
    shortcut: Callable[..., dict[str, np.ndarray]] | None  # a quicker way to its outputs
    skipped_checks: dict[str, bool]  # for `sklearn.config_context`

    def exposed(self, rows: Any) -> Any:
        """The rows to hand to one call of the estimator."""
        return deepcopy(rows) if self.overwrites else rows


def traits(model: Model, study: Study) -> Traits:
    return study.once(("traits", model), lambda: _work_out(model, study))


def _work_out(model: Model, study: Study) -> Traits:
    estimator = model.estimator
    stock, params = is_stock(estimator), estimator.get_params().items()
    in_place = any("copy" in name and value is False for name, value in params)
    # Parameters were checked when the model was built, and a lone estimator gets our finite rows.
    lone, finite = stock and len(nested_estimators(estimator)) == 1, is_finite(model, study)
    skipped_checks = {"skip_parameter_validation": True, "assume_finite": finite} if lone else {}
    arrays = stock and finite and not (is_pairwise(estimator) or beyond_numbers(model, study))
    return Traits(
        stock=stock,
        plain_rows=arrays and sklearn.get_config()["transform_output"] == "default",
        takes_codes=lone and not _knows_labels(estimator),
        overwrites=bool(model.steps) and (in_place or not stock),
        row_by_row=lone and arrays and _answers_row_by_row(model, study),
        shortcut=svm.outputs if arrays and svm.applies(estimator) else None,
        skipped_checks=skipped_checks,
    )


def _knows_labels(estimator: Any) -> bool:
    by_label = isinstance(getattr(estimator, "class_weight", None), dict)
    return by_label or any(hasattr(estimator, name) for name in ("constant", "cv", "scoring"))


def _answers_row_by_row(model: Model, study: Study) -> bool:
    """A matrix product's last bits depend on a row's place, and for classes they break ties."""
    package = type(model.estimator).__module__.split(".")[1]
    precise = package in PRODUCTS and is_regressor(model.estimator)
    return package in TREES or (precise and not beyond_float64(model, study))
