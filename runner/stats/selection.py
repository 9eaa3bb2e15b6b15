"""The winner's curse: how much the best of several scores flatters the model that got it."""

import math

import numpy as np

from runner.evaluate import TEST
from runner.stats.estimate import Estimate

DRAWS = 2000


def optimism(candidates: list[Estimate]) -> float:
    """In the lead metric; NaN if the candidates were not tested alike.

    Tsamardinos' bootstrap picks the winner on a resample of the rows, and scores it on the rest.
    This is its normal limit, where the luck that wins a resample is missing from the other rows.
    """
    first = candidates[0]
    if not all(np.array_equal(each.splits, first.splits) for each in candidates):
        return math.nan
    from_rows = [_from_rows(each) for each in candidates]
    if all(each is not None for each in from_rows):
        deviations = np.array(from_rows)
    else:
        deviations = np.array([_from_replicates(each) for each in candidates])
    if deviations.shape[1] < 2 or not np.isfinite(deviations).all():
        return math.nan
    merits = first.study.lead.sign * np.array([each.test for each in candidates])
    luck = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(merits)), deviations @ deviations.T, DRAWS, check_valid="ignore"
    )
    luck = np.vstack([luck, -luck])  # so that a clear winner's luck is exactly none
    winners = (merits + luck).argmax(axis=1)
    return float(merits.max() - (merits - luck)[np.arange(len(luck)), winners].mean())


def _from_rows(estimate: Estimate) -> np.ndarray | None:
    """Parts of the estimate's error that are independent, so that their squares add up."""
    rows = estimate.rows
    if not rows or (found := estimate.row_scores.get(estimate.names[0])) is None:
        return None
    return np.bincount(min(rows.units, key=np.max), (rows.shares * found.influence)[rows.known])


def _from_replicates(estimate: Estimate) -> np.ndarray:
    if estimate.replicates is not None:
        scores, scale = estimate.replicates[:, 0], 1.0
    else:
        scores = estimate.by_split[:, 0]
        scale = max(1 / len(scores), estimate.sizes[TEST] / estimate.study.n_rows)
    if len(scores) < 2:
        return scores
    return (scores - scores.mean()) * math.sqrt(scale / (len(scores) - 1))
