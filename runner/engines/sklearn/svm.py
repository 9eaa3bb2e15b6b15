"""A fitted SVM's outputs from matrix products, where libsvm takes each pair of rows in turn."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np

from runner.engines.contract import is_stock_class
from runner.models.estimators import lost_class

BLOCK_CELLS = 2**16
ROUNDING = 16 * np.finfo(float).eps
TOLERANCE = 1e-9  # for the worst case of rounding, beside the outputs' range


def applies(estimator: Any) -> bool:
    if is_stock_class(estimator, "SVC", "NuSVC"):
        usual = estimator.decision_function_shape == "ovr" and not estimator.break_ties
        return usual and estimator.kernel == "rbf"
    return is_stock_class(estimator, "SVR", "NuSVR") and estimator.kernel == "rbf"


def outputs(svm: Any, rows: np.ndarray, n_train: int) -> dict[str, np.ndarray]:
    """By the name of the method that would give them; none if rounding could show in a score."""
    if not len(svm.support_) or lost_class(svm):
        return {}
    rows = rows.astype(float, copy=False)
    gamma, centre = _gamma(svm, rows[:n_train]), svm.support_vectors_.mean(axis=0)
    vectors = (svm.support_vectors_ - centre) * np.sqrt(gamma)
    sums = _kernel_sums((rows - centre) * np.sqrt(gamma), vectors, svm) + svm.intercept_
    doubt = ROUNDING * (1 + np.vecdot(vectors, vectors).max()) * np.abs(svm.dual_coef_).sum(1).max()
    if not doubt < TOLERANCE * np.ptp(sums):
        return {}
    # Rounding must neither make nor break a tie, so libsvm decides those.
    if hasattr(svm, "classes_"):
        decision, winner = _vote(sums, len(svm.classes_))
        found = {"predict": svm.classes_[winner], "decision_function": decision}
        unsure = (np.abs(sums) <= doubt).any(axis=1) | _nearly_tied(decision, doubt * sums.shape[1])
    else:
        found, unsure = {"predict": sums[:, 0]}, _nearly_tied(sums, doubt)
    if unsure.any():
        distinct, copies = np.unique(rows[unsure], axis=0, return_inverse=True)
        for method, values in found.items():
            values[unsure] = getattr(svm, method)(distinct)[copies]
    return found


def _gamma(svm: Any, train: np.ndarray) -> float:
    if svm.gamma == "scale":
        return 1 / (train.shape[1] * train.var() or 1.0)
    return 1 / train.shape[1] if svm.gamma == "auto" else svm.gamma


def _kernel_sums(rows: np.ndarray, vectors: np.ndarray, svm: Any) -> np.ndarray:
    """A column for each pair of classes, or one for numbers."""
    # One product of these gives minus the squared distances.
    left = np.column_stack([2 * rows, -np.vecdot(rows, rows), np.ones(len(rows))])
    right = np.column_stack([vectors, np.ones(len(vectors)), -np.vecdot(vectors, vectors)])
    ends = [0, *np.cumsum(svm.n_support_)] if len(svm.dual_coef_) > 1 else [0, len(vectors)]
    owned, step, blocks = [slice(*each) for each in pairwise(ends)], BLOCK_CELLS // len(vectors), []
    for block in np.array_split(left, len(rows) // max(step, 16) + 1):
        kernel = block @ right.T
        np.exp(kernel, out=kernel)
        # A class's vectors have a weight against each of the other classes.
        own = [kernel[:, part] @ svm.dual_coef_[:, part].T for part in owned]
        pairs = [own[a][:, b - 1] + own[b][:, a] for a, b in combinations(range(len(own)), 2)]
        blocks.append(np.column_stack(pairs) if pairs else own[0])
    return np.vstack(blocks)


def _vote(sums: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The decision function, and the first class with the most votes."""
    if n_classes == 2:
        return sums[:, 0], (sums[:, 0] > 0) * 1
    first, second = (np.eye(n_classes)[side] for side in np.triu_indices(n_classes, 1))
    votes, confidence = (sums > 0) @ first + (sums <= 0) @ second, sums @ (first - second)
    return votes + confidence / (3 * (np.abs(confidence) + 1)), votes.argmax(axis=1)


def _nearly_tied(decision: np.ndarray, doubt: float) -> np.ndarray:
    tied = np.zeros(len(decision), bool)
    for column in decision.reshape(len(decision), -1).T:
        order = np.argsort(column)
        close = np.diff(column[order]) <= 2 * doubt
        tied[order[1:][close]] = tied[order[:-1][close]] = True
    return tied
