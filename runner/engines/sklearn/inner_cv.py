"""The splits that an estimator makes inside its own fit, as GridSearchCV does."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import is_stock_class
from runner.models import nested_estimators
from runner.splits import Split, Structure, inner_splits

# These fit their parts on the very rows that they get, so positions in those rows still hold.
SAME_ROWS = (
    "ColumnTransformer",
    "FeatureUnion",
    "Pipeline",
    "TransformedTargetRegressor",
    "VotingClassifier",
    "VotingRegressor",
)
STACKS = ("StackingClassifier", "StackingRegressor")


def splits_inside(estimator: Any) -> list[Any]:
    return [part for part in nested_estimators(estimator) if hasattr(part, "cv")]


def govern(estimator: Any, batch: Batch) -> None:
    """Seed those splits and, if the study has groups or time, make them respect that."""
    study, split = batch.study, batch.split
    data, parts = study.data, splits_inside(estimator)
    for part in parts:
        if getattr(part.cv, "random_state", 0) is None:
            part.cv.random_state = batch.seed
    if data.groups is None and data.time is None:
        return
    rows, reached = Structure.of(data).subset(split.train), set(map(id, _reachable(estimator)))
    for part in parts:
        # A stack needs every row tested once, which forward folds cannot give.
        takes_folds = type(part).__name__.endswith("CV") or (
            is_stock_class(part, *STACKS) and data.time is None
        )
        if id(part) in reached and takes_folds:
            folds = getattr(part.cv, "n_splits", part.cv)
            own = Split(np.arange(rows.n), np.arange(0))
            inner = inner_splits(rows, own, study.seed, folds if type(folds) is int else None)
            part.set_params(cv=[(fold.train, fold.test) for fold in inner])
        else:
            message = "makes inner splits that cannot be made to respect the groups or the time"
            warnings.warn(f"{type(part).__name__} {message}", stacklevel=1)


def _reachable(estimator: Any) -> Iterator[Any]:
    yield estimator
    if is_stock_class(estimator, *SAME_ROWS):
        for name, part in estimator.get_params().items():
            if "__" not in name and hasattr(part, "fit"):
                yield from _reachable(part)
