"""One fit around the kernels: scikit-learn's validation rows, baseline and stopping rule."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import sklearn
from numpy import ndarray
from scipy.special import logit
from scipy.stats import gmean
from sklearn.base import is_classifier
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state

from runner.engines.boosting import binning, state
from runner.engines.boosting.grow import boost

# scikit-learn's own: more rows stop early by default, and more still are binned from a sample.
STOPS_EARLY_ABOVE, BINNING_SAMPLE = 10_000, 200_000
THREAD_CELLS = 250_000  # rows × features that keep one thread busy
CALL_CELLS = 50_000_000  # rows × features × trees in one call of the kernel, while Ctrl-C waits


def raw_predictions(
    estimator: Any,
    train: ndarray,
    test: ndarray,
    y: ndarray,
    random_state: Any,
    counts: Collection[int],
    threads: int = 1,
) -> dict[int, ndarray] | None:
    """By `max_iter`, for the training and then the test rows. None leaves the fit to scikit-learn.

    A classifier's `y` numbers the classes of the training rows from 0.
    """
    train, test = (np.ascontiguousarray(part, float) for part in (train, test))
    y, n_classes = y.astype(float), int(y.max()) + 1 if is_classifier(estimator) else 0
    if n_classes == 1:
        return None
    fitted, validation = _hold_out(estimator, y, random_state)
    sample = fitted
    if len(fitted) > BINNING_SAMPLE:
        sample = np.random.RandomState(_inner_seed(random_state)).choice(fitted, BINNING_SAMPLE)
    threads = max(1, min(threads, train.shape[1], train.size // THREAD_CELLS))
    settings = _settings(estimator, n_classes, len(fitted), threads)
    edges = binning.find_edges(train.take(sample, axis=0), settings.max_bins)
    if edges is None or not state.fits_memory(edges, settings):
        return None

    order = np.concatenate([fitted, validation])
    bins = np.empty((train.shape[1], len(train) + len(test)), np.uint8)
    binning.assign_bins(train, order, edges, bins, 0)
    binning.assign_bins(test, np.arange(len(test)), edges, bins, len(train))
    rows = state.lay_out_rows(
        bins, y[order], len(fitted), _baseline(y[fitted], n_classes), settings
    )
    histograms = state.lay_out_histograms(bins[:, : len(fitted)], settings)
    tree = state.lay_out_tree(settings, max(len(rows.spans), len(histograms.blocks)))
    add_rounds = partial(boost, settings, rows, histograms, tree)
    add_rounds(0, 0)

    place = np.arange(bins.shape[1])
    place[order] = np.arange(len(train))
    step = 1 if len(validation) else max(1, CALL_CELLS // (bins.size * len(rows.raw)))
    stages, n_rounds, scores = {}, 0, [-rows.losses.sum() / max(len(validation), 1)]
    with _helpers(threads - 1, add_rounds, tree):
        for count in sorted(counts):
            while n_rounds < count and not _has_stalled(scores, estimator):
                add_rounds(min(step, count - n_rounds), 0)
                n_rounds = min(n_rounds + step, count)
                if len(validation):
                    scores.append(-rows.losses.sum() / len(validation))
            stages[count] = rows.raw.take(place, axis=1).T
    return stages


def _hold_out(estimator: Any, y: ndarray, random_state: Any) -> tuple[ndarray, ndarray]:
    """The rows to fit on, and those that decide when to stop."""
    rows, choice = np.arange(len(y)), estimator.early_stopping
    if not (len(y) > STOPS_EARLY_ABOVE if choice == "auto" else choice):
        return rows, rows[:0]
    fitted, validation = train_test_split(
        rows,
        test_size=estimator.validation_fraction,
        stratify=y if is_classifier(estimator) else None,
        random_state=_inner_seed(random_state),
    )
    return fitted, validation


def _inner_seed(random_state: Any) -> Any:
    """The seed that scikit-learn draws first, for both the validation rows and the binning."""
    return check_random_state(deepcopy(random_state)).randint(2**32 - 1, dtype=np.uint64)


def _settings(estimator: Any, n_classes: int, n_rows: int, threads: int) -> state.Settings:
    most_leaves = max(n_rows // estimator.min_samples_leaf, 2)
    depth = min(estimator.max_depth or n_rows, n_rows)
    return state.Settings(
        {0: state.SQUARED_ERROR, 2: state.BINOMIAL}.get(n_classes, state.MULTINOMIAL),
        float(estimator.learning_rate),
        int(min(estimator.max_leaf_nodes or most_leaves, most_leaves, 2 ** min(int(depth), 32))),
        int(depth),
        int(min(estimator.min_samples_leaf, n_rows)),
        float(estimator.l2_regularization),
        int(estimator.max_bins),
        int(threads),
        tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10),
    )


def _baseline(y: ndarray, n_classes: int) -> ndarray:
    """The best constant prediction."""
    eps = np.finfo(float).eps
    if n_classes > 2:
        shares = np.clip(np.bincount(y.astype(int), minlength=n_classes) / len(y), eps, 1 - eps)
        return np.log(shares / gmean(shares))
    return np.array([logit(np.clip(y.mean(), 10 * eps, 1 - 10 * eps)) if n_classes else y.mean()])


def _has_stalled(scores: list[float], estimator: Any) -> bool:
    patience = estimator.n_iter_no_change
    return len(scores) > patience and not any(
        score > scores[-patience - 1] + estimator.tol for score in scores[-patience:]
    )


@contextmanager
def _helpers(count: int, add_rounds: Callable[..., None], tree: state.Tree) -> Iterator[None]:
    with ThreadPoolExecutor(max(count, 1)) as executor:
        try:
            for thread in range(1, count + 1):
                executor.submit(add_rounds, 0, thread)
            yield
        finally:
            tree.counters[state.FINISHED] = 1
