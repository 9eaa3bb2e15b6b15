"""Which histogram boosting runs compiled, and its predictions."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.utils.extmath import softmax

from runner.engines import mirroring
from runner.engines.batch import Batch
from runner.engines.contract import Engine, is_stock_class, other_params
from runner.engines.inputs import inputs
from runner.engines.matrices import SPARSE, beyond_numbers
from runner.engines.outputs import of_numbers, predict
from runner.engines.sklearn import engine as sklearn
from runner.metrics import Predictions
from runner.models import Model
from runner.study import Study

CLASSES = ("HistGradientBoostingRegressor", "HistGradientBoostingClassifier")
SUPPORTED = {
    *("learning_rate", "max_iter", "max_leaf_nodes", "max_depth", "min_samples_leaf"),
    *("l2_regularization", "max_bins", "random_state"),
    *("early_stopping", "validation_fraction", "n_iter_no_change", "tol"),
}


def decline(model: Model, study: Study) -> str | None:
    estimator = model.estimator
    if not is_stock_class(estimator, *CLASSES):
        return ""
    if objection := mirroring.unsupported(estimator, SUPPORTED):
        return objection
    if estimator.early_stopping and estimator.validation_fraction is None:
        return "early stopping on the training loss is not supported"
    if study.data.weights is not None:
        return "sample weights are not supported"
    # scikit-learn refuses sparse rows, so a pipeline that works at all gives dense ones.
    if (objection := beyond_numbers(model, study)) not in (None, SPARSE):
        return objection
    from runner.engines.boosting import check, grow  # Numba is slow to import

    return mirroring.self_check(check.agrees, grow.boost)


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    """Fewer rounds are the start of more."""
    from runner.engines.boosting.booster import raw_predictions

    estimator, y, classes = (
        models[0].estimator,
        batch.truth.y[batch.split.train],
        batch.truth.classes,
    )
    if len(classes):
        present = np.bincount(y, minlength=len(classes)) > 0
        y, classes = (np.cumsum(present) - 1)[y], classes[present]
    counts = [int(model.estimator.max_iter) for model in models]
    seed = mirroring.random_state(estimator, batch)
    (train, test), stages = inputs(models[0], batch), None
    if not issparse(train):
        stages = raw_predictions(estimator, train, test, y, seed, counts, batch.threads)
    if stages is None:
        return (each for model in models for each in sklearn.fit([model], batch))
    return (_predictions(stages[count], classes, batch) for count in counts)


def _predictions(raw: np.ndarray, classes: np.ndarray, batch: Batch) -> Predictions:
    if not len(classes):
        return of_numbers(raw, batch.split, batch.truth)
    fitted = as_classifier(raw, classes)
    return predict(fitted, lambda method: getattr(fitted, method)(), batch)


def as_classifier(raw: np.ndarray, classes: np.ndarray) -> Any:
    """A classifier's methods, for the rows that have these raw predictions."""
    binary = len(classes) == 2

    def probabilities() -> np.ndarray:
        if not binary:
            return softmax(np.asfortranarray(raw))  # the layout decides the order of its sums
        positive = expit(raw)
        return np.hstack([1 - positive, positive])

    return SimpleNamespace(
        classes_=classes,
        predict=lambda: classes[(raw[:, 0] > 0) * 1 if binary else raw.argmax(axis=1)],
        decision_function=lambda: raw[:, 0] if binary else raw,
        predict_proba=probabilities,
    )


ENGINE = Engine(
    "boosting",
    "compiled histogram boosting",
    fit,
    decline,
    family=lambda model: other_params(model, model.estimator, "max_iter"),
    threaded=True,
)
