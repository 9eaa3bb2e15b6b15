"""The same work, done with other tools. Each returns scores by subset and metric."""

import warnings

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit, cross_validate


def rae(actual, predicted):
    return np.abs(actual - predicted).sum() / np.abs(actual - actual.mean()).sum()


def rse(actual, predicted):
    return ((actual - predicted) ** 2).sum() / ((actual - actual.mean()) ** 2).sum()


REGRESSION = {
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "r2": "r2",
    "rae": make_scorer(rae),
    "rse": make_scorer(rse),
}


def classification(y):
    many = len(np.unique(y)) > 2
    return {name: name + "_macro" * many for name in ("precision", "recall", "f1")} | {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced_accuracy",
        "mcc": "matthews_corrcoef",
        "roc_auc": "roc_auc" + "_ovr" * many,
    }


def sweep_splits(y, percents, repeats, stratified=False):
    splitter = StratifiedShuffleSplit if stratified else ShuffleSplit
    for percent in percents:
        n_train = percent * len(y) // 100
        draw = splitter(repeats, train_size=n_train, test_size=len(y) - n_train, random_state=0)
        yield from draw.split(y, y)


def by_cross_validate(estimator, X, y, splits, n_jobs=1):
    scoring = classification(y) if is_classifier(estimator) else REGRESSION
    with warnings.catch_warnings(action="ignore"):
        scores = cross_validate(
            estimator, X, y, cv=splits, scoring=scoring, return_train_score=True, n_jobs=n_jobs
        )
    return {
        (subset, name): scores[f"{subset}_{name}"] * (-1 if str(scorer).startswith("neg_") else 1)
        for subset in ("train", "test")
        for name, scorer in scoring.items()
    }


def by_cvmatrix(X, y, splits):
    """Least squares from cvmatrix's training matrices, scored in plain NumPy."""
    from cvmatrix import CVMatrix

    matrices, scores = CVMatrix(scale_X=False, scale_Y=False), {}
    matrices.fit(X, y[:, None])
    for train, test in splits:
        (XTX, XTY), (x_mean, _, y_mean, _) = matrices.training_XTX_XTY(test)
        slopes = np.linalg.solve(XTX, XTY)[:, 0]
        residuals = y - (X @ slopes + (y_mean - x_mean @ slopes).item())
        for subset, rows in (("train", train), ("test", test)):
            errors, deviations = residuals[rows], y[rows]
            deviations -= deviations.mean()
            mse, mae = errors @ errors / len(rows), np.abs(errors).mean()
            relative = mse * len(rows) / (deviations @ deviations)
            values = mse, mse**0.5, mae, 1 - relative, mae / np.abs(deviations).mean(), relative
            for name, value in zip(REGRESSION, values, strict=True):
                scores.setdefault((subset, name), []).append(value)
    return {key: np.array(values) for key, values in scores.items()}
