"""The splits that an estimator makes inside its own fit, as GridSearchCV does."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import is_stock_class
from runner.models import nested_estimators
from runner.models.estimators import children, is_frozen
from runner.splits import Structure, inner_folds
from runner.splits.timeline import is_panel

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
Folds = list[tuple[np.ndarray, np.ndarray]]


def splits_inside(estimator: Any) -> list[Any]:
    """The parts that have a `cv`, and fit something on its folds."""
    return [
        part
        for part in nested_estimators(estimator)
        if hasattr(part, "cv")
        and not isinstance(part.cv, str)
        and not (is_frozen(part) or is_frozen(getattr(part, "estimator", None)))
    ]


def govern(estimator: Any, batch: Batch) -> None:
    """Seed those splits and, if the study has groups or time, see that they respect that."""
    study, data, parts = batch.study, batch.study.data, splits_inside(estimator)
    for part in parts:
        if getattr(part.cv, "random_state", 0) is None:
            part.cv.random_state = batch.seed
    if data.groups is None and data.time is None:
        return
    rows = study.structure.subset(batch.split.train)
    reached = set(map(id, _reachable(estimator)))
    what = "the groups" if rows.time is None else "the time"
    for part in parts:
        name = type(part).__name__
        if id(part) in reached and (own := _own_folds(part.cv, rows, batch)):
            part.set_params(cv=own)
        elif id(part) in reached and _takes_folds(part, rows):
            count = getattr(part.cv, "n_splits", part.cv)
            wanted = count if type(count) is int else None
            inner = inner_folds(study.structure, batch.split, study.seed, wanted)
            shown = part.cv if isinstance(part.cv, int | float | None) else type(part.cv).__name__
            message = f"{name}'s cv={shown} was replaced by folds that respect {what}"
            warnings.warn(message, stacklevel=1)
            part.set_params(cv=inner)
        else:
            message = f"{name} makes inner splits that cannot be made to respect {what}"
            warnings.warn(message, stacklevel=1)


def _own_folds(cv: Any, rows: Structure, batch: Batch) -> Folds | None:
    """The folds of the user's splitter, if they respect the time and the groups."""
    if isinstance(cv, list | tuple):
        folds = [(np.asarray(train), np.asarray(test)) for train, test in cv]
    elif hasattr(cv, "split"):
        order = np.arange(rows.n) if rows.time is None else np.argsort(rows.time, kind="stable")
        groups = None if rows.groups is None else rows.groups[order]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            try:
                drawn = cv.split(np.empty((rows.n, 1)), batch.labels[order], groups)
                folds = [(order[train], order[test]) for train, test in drawn]
            except ValueError:
                if groups is not None or "Group" not in type(cv).__name__:
                    raise
                return None  # it wants groups, and the study has only time
    else:
        return None
    time, groups = rows.time, rows.groups
    if time is not None and any(time[train].max() > time[test].min() for train, test in folds):
        return None
    # In a panel that is split by time, the study's own splits share their groups.
    if groups is None or is_panel(batch.study.structure):
        return folds
    shared = (np.isin(groups[test], groups[train]).any() for train, test in folds)
    return None if any(shared) else folds


def _takes_folds(part: Any, rows: Structure) -> bool:
    # These need every row tested once, which forward folds cannot give.
    calibrates_once = is_stock_class(part, "CalibratedClassifierCV") and part.ensemble is False
    if calibrates_once or is_stock_class(part, *STACKS):
        return rows.time is None
    return type(part).__name__.endswith("CV") or is_stock_class(part, "SequentialFeatureSelector")


def _reachable(estimator: Any) -> Iterator[Any]:
    yield estimator
    if is_stock_class(estimator, *SAME_ROWS):
        for part in children(estimator):
            yield from _reachable(part)
