"""Unseeded random forests, on the compiled trees."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from runner.engines.batch import Batch
from runner.engines.contract import Engine, is_stock_class, other_params
from runner.engines.inputs import inputs
from runner.engines.matrices import beyond_float32, dense_matrix
from runner.engines.outputs import of_chances, of_numbers
from runner.metrics import Predictions, Truth
from runner.models import Model
from runner.splits import Split
from runner.study import Study

SUPPORTED = {
    "n_estimators",
    "max_depth",
    "max_features",
    "min_samples_split",
    "min_samples_leaf",
    "bootstrap",
    "n_jobs",
}
GROVE_ROWS, FEWEST_TREES = 50_000, 2  # trees × rows that are worth handing to a thread
Grove = dict[int, np.ndarray]  # its trees' summed predictions so far, by the size of the forest


def decline(model: Model, study: Study) -> str | None:
    forest = model.estimator
    if not is_stock_class(forest, "RandomForestRegressor", "RandomForestClassifier"):
        return ""
    if forest.random_state is not None:
        return "random_state is pinned"
    defaults = type(forest)().get_params()
    for name, value in forest.get_params().items():
        if name not in SUPPORTED and repr(value) != repr(defaults[name]):
            return f"{name} is not supported"
    if objection := beyond_float32(model, study):
        return objection
    matrix: Any = dense_matrix(model, study)
    # Sorting every column pays off only if the trees look at about as many columns in all.
    if forest.n_estimators * _max_features(forest, matrix.shape[1]) * 4 < matrix.shape[1]:
        return "too few trees for so many columns"
    return None


def fit(models: Sequence[Model], batch: Batch) -> Iterator[Predictions]:
    """A smaller forest is the first trees of a larger one."""
    counts = [int(model.estimator.n_estimators) for model in models]
    with _mapper(batch.threads) as spread:
        means = _means(_grow(models[0], set(counts), batch, spread), set(counts))
    return (_predictions(means[count], batch.split, batch.truth) for count in counts)


@contextmanager
def _mapper(threads: int) -> Iterator[Callable[..., Iterator[Grove]]]:
    executor = ThreadPoolExecutor(threads)  # which starts none until it is used
    try:
        yield executor.map if threads > 1 else map
    finally:
        executor.shutdown(cancel_futures=True)


def _grow(
    model: Model, counts: set[int], batch: Batch, spread: Callable[..., Iterator[Grove]]
) -> Iterator[Grove]:
    """One split's trees, in groves of a fixed size, so that the threads change no bit."""
    from runner.engines.forest import trees  # Numba is slow to import

    forest, split, truth = model.estimator, batch.split, batch.truth
    train, test = inputs(model, batch)
    table = trees.sort_table(train, test, truth.y[split.train])
    rules = trees.Rules(
        _max_features(forest, train.shape[1]),
        int(forest.max_depth or len(train)),
        max(_rows(forest.min_samples_split, len(train)), 2),
        _rows(forest.min_samples_leaf, len(train)),
    )
    shape = len(train) + len(test), len(truth.classes) if len(truth.classes) > 2 else 1
    size = max(GROVE_ROWS // len(train), FEWEST_TREES)
    seed = batch.seed

    def grove(start: int) -> Grove:
        random = np.array([start << 32 | seed], np.uint64)
        sums, stages = np.zeros(shape), {}
        end = min(start + size, max(counts))
        for stop in sorted(count for count in counts | {end} if start < count <= end):
            trees.add_trees(table, rules, stop - start, bool(forest.bootstrap), random, sums)
            stages[stop], start = sums if stop == end else sums.copy(), stop
        return stages

    # With no trees, this only compiles, and does it here, where Ctrl-C can stop that.
    trees.add_trees(table, rules, 0, True, np.zeros(1, np.uint64), np.zeros((1, 1)))
    return spread(grove, range(0, max(counts), size))


def _means(groves: Iterator[Grove], counts: set[int]) -> dict[int, np.ndarray]:
    means: dict[int, np.ndarray] = {}
    earlier = np.zeros(1)
    for stages in groves:
        means |= {count: (earlier + stages[count]) / count for count in counts & stages.keys()}
        earlier = earlier + stages[max(stages)]
    return means


def _predictions(mean: np.ndarray, split: Split, truth: Truth) -> Predictions:
    if not len(truth.classes):
        return of_numbers(mean, split, truth)
    return of_chances(np.hstack([1 - mean, mean]) if mean.shape[1] == 1 else mean, split, truth)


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
    threaded=True,
)
