"""The same work done by splitlab and by a peer, at one thread each, with equal answers."""

from functools import partial

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import runner
from benchmarks import peers
from benchmarks.measure import race, row

PERCENTS, TWO = range(50, 100, 5), (60, 80)
CROSS_VALIDATE = "`cross_validate`"


def agreement(results, theirs, exact=True):
    """Raise unless the answers agree: to 1e-9, or for unseeded forests within Monte Carlo error."""
    if exact is None:  # another algorithm
        return "its own"
    scores = results.scores[results.scores["model"] != "baseline"]
    ours = {key: scores.loc[scores["subset"] == key[0], key[1]].to_numpy() for key in theirs}
    if exact:
        defined = {key: np.isfinite(ours[key]) for key in ours}
        gaps = (
            abs(ours[k] - theirs[k])[d] / np.maximum(abs(theirs[k][d]), 1e-3)
            for k, d in defined.items()
        )
        worst = max(gap.max(initial=0) for gap in gaps)
        assert worst < 1e-9, f"the scores differ by {worst:.1e}"
        return f"within {worst:.0e}" if worst else "identical"
    key = ("test", "mse" if ("test", "mse") in theirs else "roc_auc")
    differences = ours[key] - theirs[key]
    z = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    assert abs(z) < 4, f"the mean scores differ by {z:.1f} standard errors"
    return f"z = {z:.1f}"


def sweep(work, model, table, repeats, target=None, peer=None, percents=PERCENTS, exact=True):
    """`peer` is the scikit-learn pipeline that a named model stands for."""
    (X, y), peer = table, peer or model
    sizes = [percent / 100 for percent in percents]
    ours = partial(runner.split_sweep, model, X, y, sizes=sizes, repeats=repeats, n_jobs=1)
    ours(sizes=sizes[:1], repeats=1)  # imports and compiles
    fits = len(sizes) * repeats
    work = f"{work}, {fits:,} fit{'s' * (fits > 1)}"

    def against(name, run, target, exact=exact):
        def theirs():
            return run(X, y, peers.sweep_splits(y, percents, repeats, is_classifier(peer)))

        return compared(work, name, ours, theirs, target, exact)

    return against(CROSS_VALIDATE, partial(peers.by_cross_validate, peer), target), against


def compared(work, name, ours, theirs, target, exact=True, threads=1):
    with threadpool_limits(threads):
        (seconds, results), (peer, scores) = race(ours, theirs)
    return row(work, name, seconds, peer, target, agreement(results, scores, exact))


def preprocessed(estimator):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, estimator)
