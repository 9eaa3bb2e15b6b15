"""Which random forests run compiled, and their predictions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

from runner.engines import mirroring
from runner.engines.batch import Batch
from runner.engines.contract import Engine, is_stock_class, other_params
from runner.engines.inputs import inputs
from runner.engines.matrices import beyond_float32, input_width
from runner.engines.outputs import of_chances, of_numbers
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
from runner.models import Model
from runner.study import Study

SUPPORTED = {
    *("n_estimators", "max_depth", "max_features", "min_samples_split", "min_samples_leaf"),
    *("bootstrap", "n_jobs", "random_state"),
}
WITH_BOOTSTRAP = {"max_samples", "class_weight", "oob_score"}
# The last objection, so that it is made only where unpinning would help.
PINNED = "a regression forest's random_state is pinned"
LARGEST_OFFSET, LARGEST_OUTLIER = 1e4, 1e6  # in units of the target's spread


def decline(model: Model, study: Study) -> str | None:
    forest, is_regression = model.estimator, study.data.task == "regression"
    if not is_stock_class(forest, "RandomForestRegressor", "RandomForestClassifier"):
        return ""
    supported = SUPPORTED | WITH_BOOTSTRAP if forest.bootstrap else SUPPORTED
    if objection := mirroring.unsupported(forest, supported):
        return objection
    if objection := beyond_float32(model, study, sparse_too=True):  # which grows the same trees
        return objection
    if getattr(forest, "class_weight", None) == "balanced_subsample":
        return "class_weight=balanced_subsample is not supported"
    if study.data.weights is not None and not forest.bootstrap:
        return "sample weights need bootstrap"
    if is_regression and study.once("loses digits", lambda: _loses_digits(study.truth.y)):
        return "the target's differences are too small for its size: scikit-learn rounds them away"
    if is_regression and forest.random_state is not None:
        return PINNED
    from runner.engines.forest import check, ensemble, trees  # Numba is slow to import

    n_features = input_width(model, study)
    # Sorting every column pays off only if the trees look at about as many columns in all.
    if forest.n_estimators * ensemble.max_features(forest, n_features) * 4 < n_features:
        return "too few trees for so many columns"
    return mirroring.self_check(check.agrees, trees.grow_trees)


def _loses_digits(y: np.ndarray) -> bool:
    """Whether some of the target's values are too large for the differences that matter.

    scikit-learn takes a variance as a difference of squares, and a right child's squares as its
    parent's less the left one's. Its trees then stop early or cut at random, and ours would not.
    """
    values = np.unique(y).astype(float)
    step = max(len(values) // 10, 1)
    sizes, spreads = np.abs(values[step:]), 10 * (values[step:] - values[:-step])  # of each tenth
    return len(values) > 1 and bool(
        (sizes > LARGEST_OFFSET * spreads).any()
        or np.abs(values).max() > LARGEST_OUTLIER * np.median(spreads)
    )


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    """A smaller forest is the first trees of a larger one."""
    from runner.engines.forest.ensemble import mean_predictions

    forest, split, truth = models[0].estimator, batch.split, batch.truth
    counts = [int(model.estimator.n_estimators) for model in models]
    means = mean_predictions(
        forest,
        *inputs(models[0], batch, dense=True),
        truth.y[split.train],
        len(truth.classes),
        _weights(forest, batch),
        mirroring.random_state(forest, batch),
        counts,
        batch.threads,
    )
    if means is None:
        return (each for model in models for each in sklearn.fit([model], batch))
    convert = of_chances if len(truth.classes) else of_numbers
    return (convert(means[count], split, truth) for count in counts)


def _weights(forest: Any, batch: Batch) -> np.ndarray | None:
    """How likely each training row is to be drawn."""
    weights, by_class = batch.weights, getattr(forest, "class_weight", None)
    if by_class is None:
        return weights
    labels = batch.labels
    if by_class == "balanced":
        classes = np.unique(labels)
        balanced = compute_class_weight(by_class, classes=classes, y=labels, sample_weight=weights)
        by_class = dict(zip(classes, balanced, strict=True))
    return compute_sample_weight(by_class, labels) * (1 if weights is None else weights)


ENGINE = Engine(
    "forest",
    "compiled, with exact splits",
    fit,
    decline,
    family=lambda model: other_params(model, model.estimator, "n_estimators"),
    threaded=True,
)
