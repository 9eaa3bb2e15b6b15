"""Fitted histogram boosting's outputs, from all its trees at once.

A tree's leaves are bits, from left to right. A test that sends a row right rules out the leaves on
its left, and the row's leaf is the first that remains (the QuickScorer method). So a
column's value rules out fixed leaves, which a table holds for every tree.
"""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils.extmath import softmax

from runner.engines.engine import is_stock_class

FEWEST_ROWS, MOST_COLUMNS = 3000, 100  # beyond these, walking the trees is as quick
MOST_LEAVES = 32
BLOCK_ROWS, BLOCK_TREES = 512, 128
CHECKED_ROWS = 50


def applies(estimator: Any) -> bool:
    return (
        is_stock_class(estimator, "HistGradientBoostingRegressor", "HistGradientBoostingClassifier")
        and estimator.loss in ("squared_error", "absolute_error", "quantile", "log_loss")
        and (estimator.max_leaf_nodes or np.inf) <= MOST_LEAVES
    )


def outputs(booster: Any, rows: np.ndarray, n_train: int) -> dict[str, np.ndarray]:
    """By the name of the method that would give them; none if that method is the better way."""
    rounds = getattr(booster, "_predictors", None)
    suits = len(rows) >= FEWEST_ROWS and rows.shape[1] <= MOST_COLUMNS
    if not (rounds and suits and booster.is_categorical_ is None):
        return {}
    by_class = [[tree.nodes for tree in trees] for trees in zip(*rounds, strict=True)]
    every = np.concatenate([nodes for trees in by_class for nodes in trees])
    tests = every[every["is_leaf"] == 0]
    cuts = {
        column: np.unique(tests["num_threshold"][tests["feature_idx"] == column])
        for column in np.unique(tests["feature_idx"]).tolist()
    }
    bins = {at: np.searchsorted(cuts[at], rows[:, at]).astype(np.uint16) for at in cuts}
    raw = np.tile(np.ravel(booster._baseline_prediction), (len(rows), 1))
    for sums, trees in zip(raw.T, by_class, strict=True):
        for start in range(0, len(trees), BLOCK_TREES):
            _add_trees(trees[start : start + BLOCK_TREES], cuts, bins, sums)

    found = _from_raw(raw, getattr(booster, "classes_", None))
    # The trees are not a public part of scikit-learn, so its own answer has the last word.
    method = "decision_function" if "decision_function" in found else "predict"
    own = getattr(booster, method)(rows[-CHECKED_ROWS:])
    return found if np.array_equal(own, found[method][-CHECKED_ROWS:]) else {}


def _add_trees(
    trees: list[np.ndarray],
    cuts: dict[int, np.ndarray],
    bins: dict[int, np.ndarray],
    sums: np.ndarray,
) -> None:
    """A row's bin is the number of a column's cuts that lie below its value."""
    values, tables = _tabulate(trees, cuts)
    offsets = MOST_LEAVES * np.arange(len(trees))[:, None]
    for start in range(0, len(sums), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        left = np.full((len(sums[block]), len(trees)), ~np.uint32(0))
        for column, table in tables.items():
            left &= table.take(bins[column][block], axis=0)
        leaves = np.bitwise_count(~left & (left - 1))
        terms = values.take(leaves.T + offsets)
        terms[0] += sums[block]
        sums[block] = np.ascontiguousarray(terms).sum(axis=0)  # tree by tree, as scikit-learn adds


def _tabulate(
    trees: list[np.ndarray], cuts: dict[int, np.ndarray]
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The values by tree and leaf, and for each column the leaves that remain, by bin and tree."""
    nodes, sizes = np.concatenate(trees), [len(nodes) for nodes in trees]
    tree, is_leaf = np.repeat(np.arange(len(trees)), sizes), nodes["is_leaf"] > 0
    root = (np.cumsum(sizes) - sizes)[tree]
    # Nodes are stored depth first, so those between a test and its right child are on its left.
    before: np.ndarray = np.cumsum(is_leaf) - is_leaf
    first, last = before - before[root], before[root + nodes["right"]] - before[root]
    remaining = (~((1 << last) - (1 << first))).astype(np.uint32)
    values = np.zeros((len(trees), MOST_LEAVES))
    values[tree[is_leaf], first[is_leaf]] = nodes["value"][is_leaf]
    tables = {}
    for column, own in cuts.items():
        tests = np.flatnonzero(~is_leaf & (nodes["feature_idx"] == column))
        table = np.full((len(own) + 1, len(trees)), ~np.uint32(0))
        above = np.searchsorted(own, nodes["num_threshold"][tests]) + 1
        np.bitwise_and.at(table, (above, tree[tests]), remaining[tests])
        tables[column] = np.bitwise_and.accumulate(table)
    return values, tables


def _from_raw(raw: np.ndarray, classes: np.ndarray | None) -> dict[str, np.ndarray]:
    if classes is None:
        return {"predict": raw[:, 0]}
    if raw.shape[1] > 1:
        decision, winner, chances = raw, raw.argmax(axis=1), softmax(raw)
    else:
        decision, winner = raw[:, 0], (raw[:, 0] > 0) * 1
        chance = expit(raw)
        chances = np.hstack([1 - chance, chance])
    return {"predict": classes[winner], "decision_function": decision, "predict_proba": chances}
