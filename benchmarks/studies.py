"""Weights, permutations and ablation beside what scikit-learn offers for them."""

from functools import partial

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_validate, permutation_test_score
from threadpoolctl import threadpool_limits

import runner
from benchmarks import peers, tables
from benchmarks.measure import race, row
from benchmarks.races import CROSS_VALIDATE, PERCENTS, compared, preprocessed

FOLDS = KFold(5, shuffle=True, random_state=0)


def studies(options):
    yield _weighted("Boston", *tables.boston(), 100)
    yield _weighted("20,000 × 50", *tables.linear(20_000, 50), 30)
    with threadpool_limits(1):
        yield _permutations()
        yield _ablation(*tables.ames(options.ames))


def _weighted(name, X, y, repeats):
    weights = np.random.default_rng(0).uniform(0.2, 5, len(y))

    def rse(actual, predicted, sample_weight=None):
        return 1 - metrics.r2_score(actual, predicted, sample_weight=sample_weight)

    def rae(actual, predicted, sample_weight=None):
        deviations = actual - np.average(actual, weights=sample_weight)
        return sample_weight @ np.abs(actual - predicted) / (sample_weight @ np.abs(deviations))

    functions = {"mse": metrics.mean_squared_error, "rmse": metrics.root_mean_squared_error}
    functions |= {
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "rae": rae,
        "rse": rse,
    }

    @sklearn.config_context(enable_metadata_routing=True)
    def theirs():
        scores = cross_validate(
            LinearRegression().set_fit_request(sample_weight=True),
            X,
            y,
            cv=peers.sweep_splits(y, PERCENTS, repeats),
            scoring={
                key: metrics.make_scorer(function).set_score_request(sample_weight=True)
                for key, function in functions.items()
            },
            params={"sample_weight": weights},
            return_train_score=True,
        )
        return {
            (side, key): scores[f"{side}_{key}"] for side in ("train", "test") for key in functions
        }

    ours = partial(
        runner.split_sweep,
        LinearRegression(),
        X,
        y,
        repeats=repeats,
        sample_weight=weights,
        n_jobs=1,
    )
    work = f"Weighted least squares, {name}, {10 * repeats:,} fits"
    return compared(work, CROSS_VALIDATE, ours, theirs, 30)


def _permutations():
    X, y = tables.boston()
    ours = partial(runner.permutation_test, Ridge(), X, y, permutations=1000, n_jobs=1)
    theirs = partial(permutation_test_score, Ridge(), X, y, cv=FOLDS, n_permutations=1000)
    (seconds, results), (peer, (_, _, p_value)) = race(ours, theirs)
    (found,) = (each for each in results.findings if each["code"] == "permutation")
    assert found["numbers"]["p_value"] == p_value
    work = "1,000 permutations of ridge, Boston"
    return row(work, "`permutation_test_score`", seconds, peer, 50, "same p value")


def _ablation(name, table):
    X, y = table

    def theirs():
        scoring = "neg_mean_squared_error"
        without = (X.drop(columns=columns) for columns in [[], *X])
        runs = (
            cross_validate(preprocessed(Ridge()), x, y, cv=FOLDS, scoring=scoring) for x in without
        )
        return -np.concatenate([scores["test_score"] for scores in runs])

    ours = partial(runner.ablation, "ridge", X, y, folds=5, repeats=1, n_jobs=1)
    (seconds, results), (peer, expected) = race(ours, theirs)
    scores = results.scores.query("model != 'baseline' and subset == 'test'")["mse"]
    # Ours goes on to leave out correlated columns together.
    worst = np.abs(scores[: len(expected)] / expected - 1).max()
    assert worst < 1e-9, f"the scores differ by {worst:.1e}"
    work = f"Ablation of ridge, {name}"
    return row(work, "a `cross_validate` loop", seconds, peer, 10, f"within {worst:.0e}")
