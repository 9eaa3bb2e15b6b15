"""Each tested row's losses, which are summed over the splits that test it.

A term depends on its own split alone, so the sums do not depend on how splits are batched.
"""

import numpy as np

from runner.metrics.predictions import Truth
from runner.metrics.rows import EPSILON

# With more classes than this, the terms that take a pass or a column for each are left out.
MOST_CLASSES = 12


def row_terms(
    truth: Truth,
    split: np.ndarray,
    row: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray | None,
    probabilities: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """The arrays have an entry for each tested row of a batch, in rising order of `split`."""
    actual, n_classes = truth.y[row], len(truth.classes)
    if not n_classes:
        residual = actual - predicted
        return {"residual": residual, "mae": np.abs(residual), "mse": residual * residual}
    terms = {"accuracy": (predicted == actual) * 1.0}
    if probabilities is not None:
        terms |= _probability_terms(actual, np.asarray(probabilities, float))
    if n_classes > MOST_CLASSES:
        return terms
    if n_classes > 2:
        terms |= {f"predicted_{label}": (predicted == label) * 1.0 for label in range(n_classes)}
    if scores is not None:
        # As in roc_auc, more than two classes are ranked by probability.
        ranked_by = probabilities if n_classes > 2 and probabilities is not None else scores
        terms |= _ranking_terms(truth, split, row, ranked_by)
    return terms


def placement_weights(shares: np.ndarray) -> np.ndarray:
    """How much a row of each class (first axis) counts in each class's one-against-rest AUC."""
    sides = np.where(np.eye(len(shares), dtype=bool), shares, 1 - shares)
    return np.divide(1, sides, out=np.zeros_like(sides), where=(shares > 0) & (sides > 0))


def _probability_terms(actual: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    own = probabilities[np.arange(len(actual)), actual]
    brier = np.einsum("ij,ij->i", probabilities, probabilities) - own**2 + (1 - own) ** 2
    return {
        "probability": own,
        "probability_squared": own**2,
        "log_loss": -np.log(np.clip(own, EPSILON, 1 - EPSILON)),
        "brier": brier / 2 if probabilities.shape[1] == 2 else brier,
    }


def _ranking_terms(
    truth: Truth, split: np.ndarray, row: np.ndarray, scores: np.ndarray
) -> dict[str, np.ndarray]:
    """A row's placement: the share of its pairs with other classes' rows that are in order.

    `placed` is 0 where the split holds one class, so that there are no such pairs.
    """
    actual, n_classes = truth.y[row], len(truth.classes)
    weights, totals = truth.row_weights[row], np.bincount(truth.y, truth.weights, n_classes)
    importance = placement_weights(totals / totals.sum())
    sizes = np.bincount(split)
    used = np.arange(sizes.max()) < sizes[:, None]
    weighted, total = np.zeros((2, len(row)))
    for label in range(n_classes) if truth.positive is None else [1]:
        placements = _placements(used, scores[:, label], actual == label, weights)
        weight = importance[actual, label] * ~np.isnan(placements)
        weighted += weight * np.nan_to_num(placements)
        total += weight
    placed = total > 0
    return {"placement": weighted / np.where(placed, total, 1), "placed": placed * 1.0}


def _placements(
    used: np.ndarray, scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For one class against the rest. `used` lays the entries out with a line for each split."""
    padded = np.full(used.shape, np.inf)
    padded[used] = scores
    order = np.argsort(padded, axis=1, kind="stable")
    order += used.shape[1] * np.arange(len(used))[:, None]
    ordered = padded.ravel()[order]
    new_score = np.ones((len(used), used.shape[1] + 1), bool)
    new_score[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]

    def share_below(members: np.ndarray) -> np.ndarray:
        """Of the members' weight in a row's split, with ties counted half."""
        padded[:] = 0
        padded[used] = weights * members
        running = np.zeros(new_score.shape)
        np.cumsum(padded.ravel()[order], axis=1, out=running[:, 1:])
        before = np.maximum.accumulate(running * new_score, axis=1)[:, :-1]
        after = np.minimum.accumulate(np.where(new_score, running, np.inf)[:, :0:-1], axis=1)
        with np.errstate(invalid="ignore"):
            padded.ravel()[order] = (before + after[:, ::-1]) / (2 * running[:, -1:])
        return padded[used]

    negatives_below, positives_below = share_below(~is_positive), share_below(is_positive)
    return np.where(is_positive, negatives_below, 1 - positives_below)
