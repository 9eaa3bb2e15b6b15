"""One fit of a fresh estimator on a split's training rows, with its seed and weights."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.base import clone

from runner.engines.batch import Batch
from runner.engines.inputs import source_rows
from runner.engines.sklearn import inner_cv
from runner.models import Model, nested_estimators
from runner.models.boosters import THREADS, limit_threads, with_coded_labels
from runner.models.estimators import is_frozen, is_stock, library
from runner.models.weights import WEIGHT, is_routed, request_weights, weight_keywords

THREADED_ROWS = 50_000  # with fewer, a booster's threads mostly wait for each other


class Needs(NamedTuple):
    """What an estimator needs besides its rows, worked out once."""

    estimator: Any  # held, so that its id stays its own
    stock: bool
    unseeded: list[str]  # the `random_state` parameters that each split fills
    splits_inside: bool
    libraries: set[str]
    routed: bool  # by the user's own requests
    weights: list[str] | None  # keywords of `fit`; None for metadata routing


def fit_pipeline(model: Model, batch: Batch) -> Any:
    """A clone of the model's whole pipeline, fitted. It predicts the user's labels."""
    rows = source_rows(model, batch, batch.split.train)
    return fit_copy(fresh(model.pipeline, batch, clone), model.pipeline, rows, batch.labels, batch)


def fresh(original: Any, batch: Batch, copy: Any = None) -> Any:
    """An unfitted copy for this split."""
    needs = _needs(original, batch)
    # A model holds an unfitted clone, and for scikit-learn's own a plain copy is quicker.
    estimator = (copy or (deepcopy if needs.stock else clone))(original)
    if needs.unseeded:
        estimator.set_params(**dict.fromkeys(needs.unseeded, batch.seed))
    if needs.splits_inside:
        inner_cv.govern(estimator, batch)
    if needs.libraries & THREADS.keys():
        limit_threads(estimator, booster_threads(batch))
    if batch.study.data.weights is not None and needs.weights is None and not needs.routed:
        with sklearn.config_context(enable_metadata_routing=True):
            request_weights(estimator)
    return estimator


def fit_copy(estimator: Any, original: Any, rows: Any, labels: np.ndarray, batch: Batch) -> Any:
    """Fit what `fresh` made of `original`. The result may be a wrapper around it."""
    needs = _needs(original, batch)
    if "xgboost" in needs.libraries and len(batch.truth.classes):
        seen = np.unique(labels)
        if seen.dtype.kind not in "iu" or not np.array_equal(seen, np.arange(len(seen))):
            estimator = with_coded_labels(estimator)
    if batch.study.data.weights is None:
        estimator.fit(rows, labels)
        return estimator
    with sklearn.config_context(enable_metadata_routing=needs.weights is None):
        keywords = [WEIGHT] if needs.weights is None else needs.weights
        estimator.fit(rows, labels, **dict.fromkeys(keywords, batch.weights))
    return estimator


def booster_threads(batch: Batch) -> int:
    return batch.threads if batch.split.n_train >= THREADED_ROWS else 1


def _needs(estimator: Any, batch: Batch) -> Needs:
    def work_out() -> Needs:
        parts, params = nested_estimators(estimator), estimator.get_params()
        weighted = batch.study.data.weights is not None
        routed = weighted and is_routed(estimator)
        return Needs(
            estimator,
            stock=is_stock(estimator),
            unseeded=[
                name
                for name, value in params.items()
                if name.rpartition("__")[2] == "random_state" and value is None
            ],
            splits_inside=bool(inner_cv.splits_inside(estimator)),
            libraries={library(part) for part in parts if not is_frozen(part)},
            routed=routed,
            weights=weight_keywords(estimator) if weighted and not routed else None,
        )

    return batch.study.once(("needs", id(estimator)), work_out)
