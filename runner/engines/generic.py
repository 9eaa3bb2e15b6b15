"""Any scikit-learn-compatible estimator, fitted split by split without the repeated checks."""

from collections.abc import Hashable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from runner.data import take_rows
from runner.engines import inner
from runner.engines.engine import Batch, Engine, Fitted, Workspace, other_params
from runner.engines.outputs import predict
from runner.models import Model, from_sklearn, nested_estimators
from runner.splits import Split

# Growing these further with `warm_start` gives exactly the model that a fresh fit would.
GROWN_BY = {
    "RandomForestRegressor": "n_estimators",
    "RandomForestClassifier": "n_estimators",
    "ExtraTreesRegressor": "n_estimators",
    "ExtraTreesClassifier": "n_estimators",
    "GradientBoostingRegressor": "n_estimators",
    "GradientBoostingClassifier": "n_estimators",
    "HistGradientBoostingRegressor": "max_iter",
    "HistGradientBoostingClassifier": "max_iter",
}
READ_COLUMN_NAMES = ("ColumnTransformer", "FunctionTransformer")


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    workspace, split, first = batch.workspace, batch.split, models[0]
    estimator = _fresh(first, workspace, split)
    counter = _grown_by(first) if len(models) > 1 else None
    counts = [getattr(model.estimator, counter) if counter else 0 for model in models]
    train, test = inputs(first, batch)
    if _may_overwrite(first, workspace):
        train, test = train.copy(), test.copy()
    results = {}
    with sklearn.config_context(
        **workspace.once(("checks", first), lambda: _checks(first, workspace))
    ):
        for count in sorted(set(counts)):
            if counter:
                estimator.set_params(warm_start=True, **{counter: count})
            exposed = train.copy() if _may_overwrite(first, workspace) else train
            estimator.fit(exposed, workspace.data.labels[split.train])
            results[count] = Fitted(predict(estimator, train, test, split, workspace))
    return (results[count] for count in counts)


def inputs(model: Model, batch: Batch) -> tuple[Any, Any]:
    """A split's training and test rows, as this model's estimator gets them."""
    if model.preprocess:
        return batch.prepared(model.scale)
    workspace, split = batch.workspace, batch.split
    matrix = workspace.plain_matrix if _is_stock(model, workspace) else None
    if matrix is None:
        train, test = (
            take_rows(workspace.data.original, rows) for rows in (split.train, split.test)
        )
    else:
        # Sums differ in their last bits between layouts, which can flip a tie between neighbours.
        order = workspace.once("layout", lambda: _layout(workspace.data.original))
        train, test = (np.asarray(matrix[rows], order=order) for rows in (split.train, split.test))
    if workspace.once(("pairwise", model), lambda: _is_pairwise(model.estimator)):
        return np.asarray(train)[:, split.train], np.asarray(test)[:, split.train]
    return train, test


def family(model: Model) -> Hashable:
    counter = _grown_by(model)
    return other_params(model, model.estimator, counter) if counter else id(model)


def _grown_by(model: Model) -> str | None:
    estimator = model.estimator
    if not from_sklearn(estimator):
        return None
    counter = GROWN_BY.get(type(estimator).__name__)
    stops_early = getattr(estimator, "n_iter_no_change", None) is not None
    if counter == "max_iter":
        stops_early = estimator.early_stopping is not False or estimator.max_features != 1
    return None if stops_early else counter


def _fresh(model: Model, workspace: Workspace, split: Split) -> Any:
    # The model holds an unfitted clone, and for scikit-learn's own a plain copy is quicker.
    estimator = (deepcopy if _is_stock(model, workspace) else clone)(model.estimator)
    if model.unseeded:
        estimator.set_params(**dict.fromkeys(model.unseeded, workspace.split_seed(split)))
    if workspace.once(("inner", model), lambda: inner.splits_inside(model.estimator)):
        inner.govern(estimator, workspace, split)
    return estimator


def _is_stock(model: Model, workspace: Workspace) -> bool:
    """Whether it is scikit-learn's own throughout, and blind to column names."""

    def check() -> bool:
        return all(
            from_sklearn(part)
            and type(part).__name__ not in READ_COLUMN_NAMES
            and not hasattr(part, "_sklearn_output_config")
            and _columns_by_position(part)
            for part in nested_estimators(model.estimator)
        )

    return workspace.once(("stock", model), check)


def _columns_by_position(estimator: Any) -> bool:
    params = estimator.get_params(deep=False)
    listed = ("categorical_features", "monotonic_cst", "param_grid", "param_distributions")
    return all(isinstance(params.get(name), str | None) for name in listed)


def _may_overwrite(model: Model, workspace: Workspace) -> bool:
    """Prepared rows are shared between models, so one that could change them gets a copy."""

    def check() -> bool:
        params = model.estimator.get_params().items()
        in_place = any("copy" in name and value is False for name, value in params)
        return model.preprocess and (in_place or not _is_stock(model, workspace))

    return workspace.once(("overwrites", model), check)


def _checks(model: Model, workspace: Workspace) -> dict[str, bool]:
    """Parameters were checked when the model was built; a lone estimator gets finite rows."""
    if not _is_stock(model, workspace) or len(nested_estimators(model.estimator)) > 1:
        return {}
    finite = model.preprocess or workspace.plain_matrix is not None
    return {"skip_parameter_validation": True, "assume_finite": finite}


def _is_pairwise(estimator: Any) -> bool:
    return (
        hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().input_tags.pairwise
    )


def _layout(table: Any) -> Any:
    some_rows = np.asarray(take_rows(table, np.array([1, 0, 0])))
    return "C" if some_rows.flags.c_contiguous else "F"


ENGINE = Engine("sklearn", "no faster engine applies", fit, family=family)
