"""Unseeded random forests, on the compiled trees."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from runner.engines.engine import Batch, Engine, Fitted, Workspace, is_stock_class, other_params
from runner.engines.inputs import inputs
from runner.engines.outputs import of_chances, of_numbers
from runner.models import Model

SUPPORTED = {
    "n_estimators",
    "max_depth",
    "max_features",
    "min_samples_split",
    "min_samples_leaf",
    "bootstrap",
    "n_jobs",
}


def decline(model: Model, workspace: Workspace) -> str | None:
    forest = model.estimator
    if not is_stock_class(forest, "RandomForestRegressor", "RandomForestClassifier"):
        return ""
    if forest.random_state is not None:
        return "random_state is pinned"
    defaults = type(forest)().get_params()
    for name, value in forest.get_params().items():
        if name not in SUPPORTED and repr(value) != repr(defaults[name]):
            return f"{name} is not supported"
    if objection := workspace.beyond_float32(model):
        return objection
    matrix: Any = workspace.dense_matrix(model)
    # Sorting every column pays off only if the trees look at about as many columns in all.
    if forest.n_estimators * _max_features(forest, matrix.shape[1]) * 4 < matrix.shape[1]:
        return "too few trees for so many columns"
    return None


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Fitted]:
    from runner.models import trees  # Numba is slow to import

    forest, split, truth = models[0].estimator, batch.split, batch.workspace.truth
    train, test = inputs(models[0], batch)
    table = trees.sort_table(train, test, truth.y[split.train])
    rules = trees.Rules(
        _max_features(forest, train.shape[1]),
        int(forest.max_depth or len(train)),
        max(_rows(forest.min_samples_split, len(train)), 2),
        _rows(forest.min_samples_leaf, len(train)),
    )
    n_classes = len(truth.classes)
    sums = np.zeros((len(train) + len(test), n_classes if n_classes > 2 else 1))
    random = np.array([batch.workspace.split_seed(split)], np.uint64)

    # A smaller forest is the first trees of a larger one.
    counts = [int(model.estimator.n_estimators) for model in models]
    means, grown = {}, 0
    for count in sorted(set(counts)):
        trees.add_trees(table, rules, count - grown, bool(forest.bootstrap), random, sums)
        means[count], grown = sums / count, count
    for count in counts:
        mean = means[count]
        if n_classes == 2:
            mean = np.hstack([1 - mean, mean])
        yield Fitted((of_chances if n_classes else of_numbers)(mean, split, truth))


def _max_features(forest: Any, n_features: int) -> int:
    wanted = forest.max_features
    if isinstance(wanted, Integral):
        return int(wanted)
    named = {"sqrt": np.sqrt(n_features), "log2": np.log2(n_features), None: n_features}
    return max(int(named[wanted] if wanted in named else wanted * n_features), 1)


def _rows(setting: Any, n_train: int) -> int:
    return int(setting if isinstance(setting, Integral) else np.ceil(setting * n_train))


ENGINE = Engine(
    "forest",
    "compiled, with exact splits",
    fit,
    decline,
    family=lambda model: other_params(model, model.estimator, "n_estimators"),
)
