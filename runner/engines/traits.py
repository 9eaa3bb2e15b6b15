"""Which shortcuts the generic engine may take with a model, worked out once."""

from dataclasses import dataclass
from typing import Any

from runner.engines.engine import Workspace
from runner.engines.inner import splits_inside
from runner.models import Model, from_sklearn, nested_estimators

READ_COLUMN_NAMES = ("ColumnTransformer", "FunctionTransformer")
MAY_NAME_COLUMNS = ("categorical_features", "monotonic_cst", "param_grid", "param_distributions")


@dataclass(frozen=True)
class Traits:
    stock: bool  # scikit-learn's own throughout, and blind to column names
    overwrites: bool  # could change the prepared rows, which models share
    pairwise: bool  # takes a kernel or distances, with a column for each row
    splits_inside: bool
    skipped_checks: dict[str, bool]  # for `sklearn.config_context`


def traits(model: Model, workspace: Workspace) -> Traits:
    return workspace.once(("traits", model), lambda: _work_out(model, workspace))


def _work_out(model: Model, workspace: Workspace) -> Traits:
    estimator, parts = model.estimator, nested_estimators(model.estimator)
    stock = all(map(_is_stock, parts))
    params = estimator.get_params().items()
    in_place = any("copy" in name and value is False for name, value in params)
    has_tags = hasattr(estimator, "__sklearn_tags__")
    skipped_checks = {}
    # Parameters were checked when the model was built, and a lone estimator gets our finite rows.
    if stock and len(parts) == 1:
        finite = workspace.dense_matrix(model) is not None
        skipped_checks = {"skip_parameter_validation": True, "assume_finite": finite}
    return Traits(
        stock=stock,
        overwrites=model.preprocess and (in_place or not stock),
        pairwise=has_tags and estimator.__sklearn_tags__().input_tags.pairwise,
        splits_inside=bool(splits_inside(estimator)),
        skipped_checks=skipped_checks,
    )


def _is_stock(part: Any) -> bool:
    return (
        from_sklearn(part)
        and type(part).__name__ not in READ_COLUMN_NAMES
        and not hasattr(part, "_sklearn_output_config")
        and all(isinstance(getattr(part, name, None), str | None) for name in MAY_NAME_COLUMNS)
    )
