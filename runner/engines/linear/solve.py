"""Slopes from moments, only where they are sure to be scikit-learn's. Elsewhere they are NaN."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from runner.engines.linear.gram import Moments
from runner.engines.linear.predictions import predicted

# A Gram matrix squares the condition number; past this, too few digits would be left.
MAX_CONDITION = 1e7
FEW_INPUTS = 24
NULL_PIVOT = 1e-9
# Singular values must be this far from LinearRegression's cut-off, on either side.
MARGIN = 3
# With a cut-off below this, scikit-learn's own rounding decides the rank.
SMALLEST_CUT_OFF = 1e-13
# An SVD of the unscaled columns loses digits of singular values below this share of the largest.
SVD_ACCURATE = 1e-7


class Solver(NamedTuple):
    """How scikit-learn solves for an estimator."""

    alpha: float
    tol: float  # the share of the largest singular value below which it drops one
    by_svd: bool
    uses: Any  # whether it gets each of the inputs

    @classmethod
    def of(cls, linear: Any, uses: Any = True) -> "Solver":
        """Ridge cuts off no singular value, so any doubt about the rank goes to scikit-learn."""
        if hasattr(linear, "alpha"):
            return cls(float(linear.alpha), 0.0, linear.solver == "svd", uses)
        return cls(0.0, linear.tol, True, uses)


def solve(moments: Moments, solver: Solver, products: np.ndarray | None = None) -> np.ndarray:
    """Slopes that minimise the squared error plus alpha × |scaled slopes|².

    They are by split, target and input. `products` are those of other targets with the inputs.
    """
    alpha, tol, by_svd, uses = solver
    varies, penalty = moments.varies & uses, alpha * moments.scales**2
    diagonal = np.arange(varies.shape[1])
    squares = moments.scatter[:, diagonal, diagonal] + penalty
    # Scaled to a unit diagonal, where constant inputs drop out.
    unit = np.where(varies, 1 / np.sqrt(np.where(varies, squares, 1.0)), 0.0)
    systems = moments.scatter[:, :-1, :-1] * unit[:, :, None]
    systems *= unit[:, None]
    systems[:, diagonal, diagonal] = 1.0
    # For many targets, the system is inverted, so that each one's slopes round alike in any batch.
    sides = moments.scatter[:, -1:, :-1] if products is None else np.eye(len(diagonal))[None]
    targets = (sides * unit[:, None]).mT

    # The smallest eigenvalue of a system at which no singular value is near the cut-off.
    in_model = squares / moments.scales**2
    largest, smallest = in_model.sum(1, where=varies), in_model.min(1, where=varies, initial=np.inf)
    resolved = max(tol, SVD_ACCURATE * by_svd)
    floors = np.maximum((MARGIN * resolved) ** 2 * largest / smallest, 1 / MAX_CONDITION)
    sound = moments.sound.copy()
    # With more columns than rows, Ridge solves from products of rows, which nothing rescales.
    for member in () if by_svd else np.flatnonzero(largest > MAX_CONDITION * alpha).tolist():
        sound[member] &= moments.splits[member].n_train >= len(diagonal)
    assured = np.where(varies, penalty * unit**2, 1.0).min(axis=1) > floors

    slopes = np.full(targets.shape, np.nan)
    at_once = np.zeros(len(systems), bool)
    if len(diagonal) <= FEW_INPUTS:  # small systems cost less to solve than to loop over
        assured[~assured] = _above(systems[~assured], floors[~assured])
        at_once = assured & sound
    slopes[at_once] = np.linalg.solve(systems[at_once], targets[at_once])
    for member in np.flatnonzero(sound & ~at_once).tolist():
        factor, solution, failed = lapack.dposv(systems[member].T, targets[member])
        # With a norm of 1 given, dpocon estimates 1 / |inverse|: about the smallest eigenvalue.
        if not failed and (assured[member] or lapack.dpocon(factor, 1.0)[0] > floors[member]):
            slopes[member] = solution
        elif tol >= SMALLEST_CUT_OFF:
            slopes[member] = _shortest(
                moments, member, systems[member], targets[member], unit[member], floors[member], tol
            )
    slopes = slopes.mT * unit[:, None]
    return slopes if products is None else predicted(products, slopes[0].T)[None]


def _above(systems: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Whether each system's eigenvalues are all above its floor."""
    try:
        np.linalg.cholesky(systems - floors[:, None, None] * np.eye(systems.shape[1]))
    except np.linalg.LinAlgError:
        return np.linalg.eigvalsh(systems)[:, 0] > floors
    return np.ones(len(systems), bool)


def _shortest(
    moments: Moments,
    member: int,
    system: np.ndarray,
    target: np.ndarray,
    unit: np.ndarray,
    floor: float,
    tol: float,
) -> np.ndarray | float:
    """The minimum-norm solution, if the inputs are exactly collinear and not merely nearly so."""
    factor, order, rank, _ = lapack.dpstrf(system.T, tol=NULL_PIVOT)
    if rank == len(system):
        return np.nan
    null = np.empty((len(system), len(system) - rank))
    null[order[:rank] - 1] = -solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
    null[order[rank:] - 1] = np.eye(len(system) - rank)
    null = np.linalg.qr(null)[0]
    # Filling in those directions leaves the other eigenvalues, and solving for them refines them.
    filled = system + null @ null.T
    factor, solved, failed = lapack.dposv(filled.T, np.column_stack([target, null]))
    if failed or lapack.dpocon(factor, 1.0)[0] <= floor:
        return np.nan
    solution, null = np.hsplit(solved, [target.shape[1]])
    scales = moments.scales[member]
    to_model = np.where(unit > 0, unit * scales, 1.0)
    basis = np.linalg.qr(null * to_model[:, None])[0]
    # A Gram matrix cannot see singular values as small as the cut-off, but the rows can.
    leftover = moments.project(member, basis / scales[:, None])
    largest_at_least = 1 / to_model[unit > 0].min()
    if np.linalg.norm(leftover, 2) * MARGIN > tol * largest_at_least:
        return np.nan
    in_model = solution * to_model[:, None]
    return (in_model - basis @ (basis.T @ in_model)) / to_model[:, None]
