"""Questions about any scikit-learn-compatible estimator."""

from collections.abc import Iterable, Iterator
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from runner.data import Task
from runner.errors import InputError

COMMITTEES = ("StackingClassifier", "StackingRegressor", "VotingClassifier", "VotingRegressor")
READ_COLUMN_NAMES = ("ColumnTransformer", "FrozenEstimator", "FunctionTransformer")
MAY_NAME_COLUMNS = ("categorical_features", "monotonic_cst", "param_grid", "param_distributions")


def from_sklearn(estimator: Any) -> bool:
    return library(estimator) == "sklearn"


def library(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def is_frozen(estimator: Any) -> bool:
    """A FrozenEstimator is fitted already, and its clones are itself: nothing in it may change."""
    return type(estimator).__name__ == "FrozenEstimator"


def children(estimator: Any) -> Iterator[Any]:
    """The estimators among its parameters, such as a pipeline's steps."""
    if is_frozen(estimator) or not hasattr(estimator, "get_params"):
        return
    for value in estimator.get_params(deep=False).values():
        named = value if isinstance(value, list | tuple) else ()
        for part in [value, *(each[1] for each in named if isinstance(each, tuple) and each[1:])]:
            if hasattr(part, "fit") and not isinstance(part, type):
                yield part


def nested_estimators(estimator: Any) -> list[Any]:
    """An estimator and every estimator inside it."""
    return [
        estimator,
        *(part for child in children(estimator) for part in nested_estimators(child)),
    ]


def readers(estimator: Any) -> Iterator[Any]:
    """The estimator, and those inside it that get its X with the columns unchanged."""
    yield estimator
    if isinstance(estimator, ColumnTransformer):
        return
    later = [getattr(estimator, name, None) for name in ("final_estimator", "transformer")]
    inside = [child for child in children(estimator) if not any(child is each for each in later)]
    for child in inside[:1] if isinstance(estimator, Pipeline) else inside:
        yield from readers(child)


def last_step(estimator: Any) -> Any:
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def lost_class(fitted: Any) -> bool:
    """libsvm drops a class whose weights are all 0, and its decision function then fails."""
    svm = last_step(fitted)
    if type(svm).__name__ not in ("SVC", "NuSVC"):
        return False
    return svm.dual_coef_.shape[0] < len(svm.classes_) - 1


def is_stock(estimator: Any) -> bool:
    """Whether it is scikit-learn's own throughout, and blind to column names."""
    return all(
        from_sklearn(part)
        and type(part).__name__ not in READ_COLUMN_NAMES
        and not hasattr(part, "_sklearn_output_config")
        and all(isinstance(getattr(part, name, None), str | None) for name in MAY_NAME_COLUMNS)
        for part in nested_estimators(estimator)
    )


def is_pairwise(estimator: Any) -> bool:
    """Whether it takes a kernel or distances, with a column for each training row."""
    return _has_tags(estimator) and bool(get_tags(estimator).input_tags.pairwise)


def settled_task(estimators: Iterable[Any]) -> Task | None:
    """The one task that these estimators can do, if they say."""
    tasks: set[Task] = set()
    for estimator in filter(_has_tags, estimators):
        if is_classifier(estimator):
            tasks.add("classification")
        elif is_regressor(estimator):
            tasks.add("regression")
    if len(tasks) > 1:
        raise InputError("model: regressors and classifiers cannot share a study. Keep one kind.")
    return tasks.pop() if tasks else None


def _has_tags(estimator: Any) -> bool:
    return not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
