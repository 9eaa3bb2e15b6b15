"""The arrays of one fit, laid out for the kernels.

Features come in blocks of up to eight, whose histograms are interleaved: one block's fits the
fastest cache, and vector instructions search its features together. Rows come in shards, each of
which keeps its own rows sorted by leaf. Threads take whole blocks or shards, so they change no sum.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from runner.engines.boosting.vectors import LANES

SHARD_ROWS = 16_384
LOOK_AHEAD = 16  # rows
CACHE_LINE = 64
BIN_BYTES, HISTOGRAM_BYTES = 20, 2**31
SQUARED_ERROR, BINOMIAL, MULTINOMIAL = range(3)
# The threads' counters, a cache line apart: the job in hand, how many of its tasks are done, a flag
# for the end of the fit, and for each task the last job in which it was taken.
COUNTER_GAP = 8
POSTED, DONE, FINISHED, TAKEN = range(0, 4 * COUNTER_GAP, COUNTER_GAP)

# A leaf that is split becomes its own left child.
LEAF = np.dtype(
    [(name, float) for name in ("gradient", "hessian", "value", "gain")]
    + [(name, np.int64) for name in ("count", "depth", "slot", "feature", "last_bin")]
    + [(name, bool) for name in ("splittable", "missing_left")],
    align=True,
)
JOB = np.dtype([(name, np.int64) for name in ("leaf", "sibling", "output", "n_leaves", "n_trees")])


class Settings(NamedTuple):
    loss: int
    learning_rate: float
    max_leaf_nodes: int
    max_depth: int
    min_samples_leaf: int
    l2_regularization: float
    max_bins: int
    threads: int
    # From scikit-learn 1.10, odd rows are summed apart, and both scans for a split go upwards.
    from_1_10: bool


class Rows(NamedTuple):
    """Training rows come first, then validation rows, then those that are only predicted."""

    bins: ndarray  # by feature and row
    target: ndarray  # of the training and validation rows
    raw: ndarray  # the predictions so far, by output and row
    derivatives: ndarray  # the gradient and the hessian, by output and training row
    shards: ndarray  # where each starts, and where the last ends
    order: ndarray  # each shard's rows, leaf by leaf
    spare: ndarray  # for a right child's rows, while a leaf is split
    spans: ndarray  # a leaf's start and stop in `order`, by shard and leaf
    losses: ndarray  # summed, by shard
    exponentials: ndarray  # room for one row's, by shard


class Histograms(NamedTuple):
    bins: ndarray  # by block, training row and lane
    blocks: ndarray  # each one's first bin in a histogram, and its numbers of bins and of features
    lanes: ndarray  # each feature's block × LANES + lane
    has_missing: ndarray  # by block and lane
    sums: ndarray  # of gradients and hessians, by slot, bin and lane
    counts: ndarray  # the same for rows; under squared error the hessians count them
    root_counts: ndarray  # which are the same in every tree
    best: ndarray  # the gain and the bin of the best split, by child, block and lane


class Tree(NamedTuple):
    leaves: ndarray
    heap: ndarray  # the leaves that have a split, with the largest gain first
    free_slots: ndarray
    root_sums: ndarray  # room for one feature's histogram
    job: ndarray
    counters: ndarray


def fits_memory(edges: ndarray, settings: Settings) -> bool:
    """A slot is set aside for each leaf, which for very large trees is far more than they use."""
    n_bins = np.isfinite(edges).sum() + 2 * len(edges)
    return bool(n_bins * BIN_BYTES * settings.max_leaf_nodes <= HISTOGRAM_BYTES)


def lay_out_rows(
    bins: ndarray, target: ndarray, n_train: int, baseline: ndarray, settings: Settings
) -> Rows:
    n_rows, n_outputs = bins.shape[1], len(baseline)
    parts = pairwise([0, n_train, len(target), n_rows])
    shards = [first for part in parts for first in range(*part, SHARD_ROWS)]
    return Rows(
        bins,
        target,
        np.repeat(baseline[:, None], n_rows, axis=1),
        np.ones((n_outputs, n_train, 2), np.float32),
        np.array([*shards, n_rows]),
        np.zeros(n_rows + LOOK_AHEAD, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty((len(shards), settings.max_leaf_nodes, 2), np.int64),
        np.zeros(len(shards)),
        np.empty((len(shards), n_outputs + CACHE_LINE // 8)),
    )


def lay_out_histograms(bins: ndarray, settings: Settings) -> Histograms:
    """From the bins of the training rows. Features with about as many bins share a block.

    A slot holds one leaf's histogram; the last is spare. Threads get equally many blocks.
    """
    (n_features, n_train), threads = bins.shape, settings.threads
    widths = bins.max(axis=1).astype(np.int64) + 1
    n_blocks = min(-(-n_features // (LANES * threads)) * threads, n_features)
    by_block = np.zeros((n_blocks, n_train, LANES), np.uint8)
    blocks, lanes = np.empty((n_blocks, 3), np.int64), np.empty(n_features, np.int64)
    n_bins = 0
    for block, features in enumerate(np.array_split(np.argsort(-widths), n_blocks)):
        by_block[block, :, : len(features)] = bins[features].T
        blocks[block] = n_bins, widths[features[0]], len(features)
        lanes[features] = block * LANES + np.arange(len(features))
        n_bins += widths[features[0]]
    has_missing = np.zeros(n_blocks * LANES)
    has_missing[lanes] = bins.min(axis=1) == 0
    n_slots, counted = settings.max_leaf_nodes, settings.loss != SQUARED_ERROR
    return Histograms(
        by_block,
        blocks,
        lanes,
        has_missing,
        _aligned((n_slots + 1, n_bins, LANES, 2), np.float64),
        _aligned((n_slots * counted, n_bins, LANES), np.int32),
        np.zeros((n_bins, LANES), np.int32),
        _aligned((2, 2, n_blocks * LANES), np.float64),
    )


def lay_out_tree(settings: Settings, n_tasks: int) -> Tree:
    n_leaves = settings.max_leaf_nodes
    return Tree(
        np.zeros(n_leaves, LEAF),
        np.empty(n_leaves, np.int64),
        np.empty(n_leaves, np.int64),
        np.empty((2, settings.max_bins + 1)),
        np.zeros(1, JOB),
        np.zeros(TAKEN + n_tasks * COUNTER_GAP, np.int64),
    )


def _aligned(shape: tuple[int, ...], dtype: type) -> ndarray:
    """An empty array in which no vector straddles two cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
