"""A leaf's histograms for one block of features, and the best split in them.

Rounding decides between equally good splits, so every sum runs in scikit-learn's order.
"""

from typing import Any

import numpy as np

from runner.engines.boosting.state import LOOK_AHEAD, SQUARED_ERROR, Histograms, Rows, Settings
from runner.engines.boosting.vectors import (
    LANES,
    add_pair,
    any_lane,
    broadcast,
    load,
    load_pairs,
    prefetch,
    store,
    subtract,
    where,
)
from runner.engines.jit import Pointer, compiled, inlined, pointer

MIN_HESSIAN, NEVER_ZERO = 1e-3, 1e-15  # scikit-learn's own


@compiled
def fill(
    histograms: Histograms,
    rows: Rows,
    block: int,
    leaf: int,
    slot: int,
    output: int,
    counted: bool,
    in_turns: bool,
) -> None:
    """Sum a leaf's rows into a slot. `in_turns` sums the odd ones of each four in the spare one."""
    first, width, n_lanes = _block(histograms, block)
    n_train = histograms.bins.shape[1]
    cell = (slot * histograms.sums.shape[1] + first) * LANES
    sums, counts = pointer(histograms.sums, 2 * cell), pointer(histograms.counts, cell)
    bins = pointer(histograms.bins, block * n_train * LANES)
    derivatives, order = pointer(rows.derivatives, 2 * output * n_train), pointer(rows.order, 0)
    for i in range(2 * width * LANES):
        sums[i] = 0.0
    for i in range(width * LANES * counted):
        counts[i] = 0
    spare = 2 * (len(histograms.sums) - 1 - slot) * histograms.sums.shape[1] * LANES
    shard, place, in_fours = 0, 0, 0
    if in_turns:
        for i in range(2 * width * LANES):
            sums[spare + i] = 0.0
        for each in range(len(rows.spans)):
            if rows.shards[each] < n_train:
                in_fours += rows.spans[each, leaf, 1] - rows.spans[each, leaf, 0]
        in_fours -= in_fours % 4
    while rows.shards[shard] < n_train:
        for i in range(rows.spans[shard, leaf, 0], rows.spans[shard, leaf, 1]):
            into = pointer(sums, spare * (place & 1) * (place < in_fours))
            place += 1
            row, later = np.int64(order[i]), np.int64(order[i + LOOK_AHEAD])
            prefetch(pointer(bins, later * LANES))
            prefetch(pointer(derivatives, 2 * later))
            gradient, hessian = derivatives[2 * row], derivatives[2 * row + 1]
            own = pointer(bins, row * LANES)
            if counted:
                for lane in range(LANES):
                    at = np.int64(own[lane]) * LANES
                    add_pair(pointer(pointer(into, 2 * lane), 2 * at), gradient, hessian)
                    pointer(counts, lane)[at] += 1
                    if lane + 1 == n_lanes:
                        break
            else:
                for lane in range(LANES):
                    at = np.int64(own[lane]) * LANES
                    add_pair(pointer(pointer(into, 2 * lane), 2 * at), gradient, hessian)
                    if lane + 1 == n_lanes:
                        break
        shard += 1
    for i in range(2 * width * LANES * in_turns):
        sums[i] += sums[spare + i]


@compiled
def recall_root_counts(histograms: Histograms, block: int, first_tree: bool) -> None:
    """Keep the first tree's counts in the root, or give them to a later tree."""
    first, width, _ = _block(histograms, block)
    kept = pointer(histograms.root_counts, first * LANES)
    counts = pointer(histograms.counts, first * LANES)
    source, copy = (counts, kept) if first_tree else (kept, counts)
    for i in range(width * LANES):
        copy[i] = source[i]


@compiled
def search(histograms: Histograms, settings: Settings, block: int, leaf: Any, sibling: int) -> None:
    """Put each feature's best gain in `histograms.best`, with the bin where the scan then was.

    Missing values go right in the first scan, and left in the second, whose bins are negated.
    A leaf that is given its `sibling`'s slot still holds its parent's histogram, and takes the
    sibling's from it on the way, while the divisions keep the processor waiting.
    """
    first, width, _ = _block(histograms, block)
    cell = (leaf.slot * histograms.sums.shape[1] + first) * LANES
    sums, counts = pointer(histograms.sums, 2 * cell), pointer(histograms.counts, cell)
    zero, one = broadcast(0), broadcast(1)
    total_gradient, total_hessian = broadcast(leaf.gradient), broadcast(leaf.hessian)
    loss, l2 = broadcast(leaf.gradient * leaf.value), broadcast(settings.l2_regularization)
    fewest, most = (
        broadcast(settings.min_samples_leaf),
        broadcast(leaf.count - settings.min_samples_leaf),
    )
    min_hessian, never_zero = broadcast(MIN_HESSIAN), broadcast(NEVER_ZERO)
    has_missing = load(pointer(histograms.has_missing, block * LANES)) > zero

    counted, subtracts = settings.loss != SQUARED_ERROR, sibling >= 0
    apart = (sibling - leaf.slot) * histograms.sums.shape[1] * LANES
    if subtracts:
        _subtract(sums, counts, 0, apart, counted)

    best, best_bin = zero, zero
    for second in range(1 + any_lane(has_missing)):
        downwards = second == 1 and not settings.from_1_10
        at, step = (width, -1) if downwards else (0, 1)
        gradient, hessian, count, here, onwards = zero, zero, zero, broadcast(-at), one
        if second:
            fewest, subtracts = where(has_missing, fewest, broadcast(np.inf)), False
        if second and not downwards:
            gradient, hessian = load_pairs(pointer(sums, 0))
            count = load(pointer(counts, 0)) if counted else hessian
            here = onwards = broadcast(-1)
        for _ in range(width - 1 - second):
            at, here = at + step, here + onwards
            if subtracts:
                _subtract(sums, counts, at * LANES, apart, counted)
            gradients, hessians = load_pairs(pointer(sums, 2 * at * LANES))
            gradient, hessian = gradient + gradients, hessian + hessians
            count = count + load(pointer(counts, at * LANES)) if counted else hessian
            allowed = (count >= fewest) & (most >= count)
            if not any_lane(allowed):
                if subtracts or any_lane(most >= count):
                    continue
                break
            rest_gradient, rest_hessian = total_gradient - gradient, total_hessian - hessian
            scanned = gradient * (gradient / (hessian + l2 + never_zero))
            rest = rest_gradient * (rest_gradient / (rest_hessian + l2 + never_zero))
            gain = loss + rest + scanned if downwards else loss + scanned + rest
            allowed = allowed & (hessian >= min_hessian) & (rest_hessian >= min_hessian)
            better = allowed & (gain > best)
            best, best_bin = where(better, gain, best), where(better, here, best_bin)
    found = pointer(histograms.best, 2 * (sibling >= 0) * histograms.best.shape[2] + block * LANES)
    store(found, best)
    store(pointer(found, histograms.best.shape[2]), best_bin)


@inlined
def _subtract(sums: Pointer, counts: Pointer, cell: int, apart: int, counted: bool) -> None:
    for start in (2 * cell, 2 * cell + LANES):
        subtract(pointer(sums, start), pointer(sums, start + 2 * apart))
    if counted:
        subtract(pointer(counts, cell), pointer(counts, cell + apart))


@inlined
def _block(histograms: Histograms, block: int) -> tuple[int, int, int]:
    entry = pointer(histograms.blocks, 3 * block)
    return entry[0], entry[1], entry[2]


@compiled
def choose_split(histograms: Histograms, leaf: Any, child: int) -> None:
    """Of features with the same gain, the first wins."""
    leaf.gain = 0.0
    for feature in range(len(histograms.lanes)):
        lane = histograms.lanes[feature]
        if histograms.best[child, 0, lane] > leaf.gain:
            at = int(histograms.best[child, 1, lane])
            leaf.gain, leaf.feature = histograms.best[child, 0, lane], feature
            leaf.missing_left, leaf.last_bin = at < 0, -at - 1 if at < 0 else at


@compiled
def divide(histograms: Histograms, settings: Settings, left: Any, right: Any) -> None:
    """Turn a leaf into the left child of its split, and describe the right one."""
    lane = histograms.lanes[left.feature]
    first, width, _ = _block(histograms, lane // LANES)
    cell = (left.slot * histograms.sums.shape[1] + first) * LANES + lane % LANES
    sums, counts = pointer(histograms.sums, 2 * cell), pointer(histograms.counts, cell)
    downwards = left.missing_left and not settings.from_1_10
    gradient, hessian, count = 0.0, 0.0, 0
    start = -1 if left.missing_left and not downwards else 0
    for i in range(start, width - 1 - left.last_bin if downwards else left.last_bin):
        at = (width - 1 - i if downwards else i + 1) * LANES
        gradient, hessian = gradient + sums[2 * at], hessian + sums[2 * at + 1]
        count += int(sums[2 * at + 1]) if settings.loss == SQUARED_ERROR else counts[at]
    if downwards:
        gradient, hessian = left.gradient - gradient, left.hessian - hessian
        count = left.count - count
    right.gradient, right.hessian = left.gradient - gradient, left.hessian - hessian
    right.count, right.depth = left.count - count, left.depth + 1
    left.gradient, left.hessian, left.count, left.depth = gradient, hessian, count, right.depth
    for child in (left, right):
        child.value = -child.gradient / (child.hessian + settings.l2_regularization + NEVER_ZERO)
        child.splittable = child.depth < settings.max_depth and (
            child.count >= 2 * settings.min_samples_leaf
        )
    if not histograms.has_missing[lane]:
        left.missing_left = left.count > right.count


@compiled
def root_totals(histograms: Histograms, room: np.ndarray) -> tuple[float, float]:
    """The sums of the first feature's gradients and of its hessians, as NumPy would round them."""
    lane, n = histograms.lanes[0], room.shape[1]
    first, width, _ = _block(histograms, lane // LANES)
    for member in range(2):
        sums = pointer(histograms.sums, 2 * (first * LANES + lane % LANES) + member)
        values = pointer(room, member * n)
        for i in range(n - 1):
            values[i] = sums[2 * (i + 1) * LANES] if i + 1 < width else 0.0
        values[n - 1] = sums[0]  # scikit-learn keeps missing values in the last bin
    return _pairwise_sum(pointer(room, 0), n), _pairwise_sum(pointer(room, n), n)


@compiled
def _pairwise_sum(values: Pointer, n: int) -> float:
    """Of up to 256 values. NumPy halves more than 128, at a multiple of 8."""
    half = n // 16 * 8 if n > 128 else 0
    quarter = (n - half) // 16 * 8 if n - half > 128 else 0
    upper = _short_sum(pointer(values, half + quarter), n - half - quarter)
    return _short_sum(values, half) + (_short_sum(pointer(values, half), quarter) + upper)


@compiled
def _short_sum(values: Pointer, n: int) -> float:
    """Eight running sums, added in pairs, and then the rest. It overwrites the values."""
    total, whole = 0.0, n // 8 * 8
    for i in range(8, whole):
        values[i % 8] += values[i]
    if whole:
        lower = (values[0] + values[1]) + (values[2] + values[3])
        total = lower + ((values[4] + values[5]) + (values[6] + values[7]))
    for i in range(whole, n):
        total += values[i]
    return total
