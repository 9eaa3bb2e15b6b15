"""Coefficients for permuted targets. The splits of a fold share all but their products with y."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse

from runner.engines.batch import Batch
from runner.engines.linear.design import Design
from runner.engines.linear.gram import Moments, training_moments
from runner.engines.linear.predictions import predicted
from runner.engines.linear.solve import Solver, solve


def permuted_coefficients(
    design: Design, batch: Batch, how: np.ndarray, solvers: list[Solver]
) -> np.ndarray:
    """By model, split and column of the design; NaN where scikit-learn must fit the split."""
    coefficients = np.empty((len(solvers), len(batch.splits), design.matrix.shape[1]))
    folds = defaultdict(list)
    for member, split in enumerate(batch.splits):
        folds[id(split.train_rows), id(split.test)].append(member)
    for members in folds.values():
        split = batch.splits[members[0]]
        ((_, moments),) = training_moments(design, [split], how, 1)
        means, products = _with_targets(moments, batch.truth.by_split[members] - design.y_centre)
        for of_model, solver in zip(coefficients, solvers, strict=True):
            own = replace(moments, means=means).coefficients(solve(moments, solver, products)[0])
            of_model[members] = own
    return coefficients


def _with_targets(moments: Moments, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each target, the means and its centred products with the imputed inputs."""
    design, train = moments.design, moments.splits[0].train
    p, weights = design.n_inputs, np.bincount(train, minlength=targets.shape[1]) * 1.0
    weights *= 1.0 if design.weights is None else design.weights
    targets *= weights
    if sparse.issparse(design.matrix):
        sums = targets @ design.matrix
    else:
        sums = predicted(targets, design.for_predicting.T)
    products = sums[:, :p] - sums[:, -1:] * moments.means[:, :p]
    products[:, design.gappy] += moments.fills * sums[:, p + 1 : -1]
    means = np.repeat(moments.means, len(targets), axis=0)
    means[:, -1] = sums[:, -1] / weights.sum()
    return means, products
