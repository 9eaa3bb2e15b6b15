"""Small problems on which any change in scikit-learn's boosting should show."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from runner.engines.boosting.booster import BINNING_SAMPLE, raw_predictions


def agrees() -> bool:
    random = np.random.RandomState(0)
    X = random.normal(size=(300, 5))
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=300)
    X[:, 3], X[:, 4] = X[:, 1].round(), -X[:, 0]  # ties within a feature, and between two
    X[::7, 2] = X[-20:, 0] = np.nan
    small = {"max_iter": 6, "max_leaf_nodes": 9, "min_samples_leaf": 3, "max_bins": 40}
    stopping = {"early_stopping": True, "n_iter_no_change": 2, "learning_rate": 0.9}
    tall = random.normal(size=(BINNING_SAMPLE * 3 // 2, 1))
    return (
        _same(HistGradientBoostingRegressor(l2_regularization=0.5, **small), X, y)
        and _same(HistGradientBoostingClassifier(**small, **stopping), X, (y > 0) * 1)
        and _same(HistGradientBoostingClassifier(max_iter=3), X, np.digitize(y, [-1, 1]))
        and _same(HistGradientBoostingRegressor(max_iter=1), tall, tall[:, 0])
    )


def _same(estimator: Any, X: np.ndarray, y: np.ndarray) -> bool:
    n_train, rounds = len(y) * 4 // 5, estimator.max_iter
    ours = raw_predictions(estimator, X[:n_train], X[n_train:], y[:n_train], 1, [rounds])
    estimator.set_params(random_state=1).fit(X[:n_train], y[:n_train])
    theirs = getattr(estimator, "decision_function", estimator.predict)(X)
    return ours is not None and np.array_equal(ours[rounds].squeeze(), theirs)
