"""Small problems on which any change in scikit-learn's forests should show."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from runner.engines.forest.ensemble import mean_predictions


def agrees() -> bool:
    random = np.random.RandomState(0)
    X = random.normal(size=(200, 6))
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=200)
    X[:, 3], X[:, 4], X[:, 5] = X[:, 1].round(), X[:, 2] > 1, X[:, 0] * 1e-7
    shallow = {"min_samples_leaf": 3, "max_depth": 6, "max_samples": 0.8}
    return (
        _same(RandomForestClassifier(5), X, (y > 0) * 1, None)
        and _same(
            RandomForestClassifier(5, **shallow), X, np.digitize(y, [-1, 1]), random.rand(150)
        )
        # With one feature and no bootstrap, nothing is left to chance.
        and _same(RandomForestRegressor(1, min_samples_leaf=4, bootstrap=False), X[:, :1], y, None)
    )


def _same(estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> bool:
    train, test, y = X[:150], X[150:], y[:150]
    n_classes, count = int(y.max()) + 1 if is_classifier(estimator) else 0, estimator.n_estimators
    ours = mean_predictions(estimator, train, test, y, n_classes, weights, 1, [count])
    estimator.set_params(random_state=1).fit(train, y, weights)
    if n_classes:
        return ours is not None and np.array_equal(ours[count], estimator.predict_proba(X))
    return ours is not None and np.allclose(ours[count][:, 0], estimator.predict(X), 0, 1e-12)
