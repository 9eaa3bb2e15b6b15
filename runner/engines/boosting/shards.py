"""The work on one shard of rows: derivatives, losses, and following a tree as it grows."""

from math import exp, log, log1p
from typing import Any

import numpy as np

from runner.engines.boosting.state import BINOMIAL, SQUARED_ERROR, Rows
from runner.engines.jit import Pointer, compiled, inlined, pointer

NEGLIGIBLE = -37  # a logit whose exponential is lost beside 1


@compiled
def differentiate(rows: Rows, shard: int, loss: int) -> None:
    """By scikit-learn's formulas, and rounded to float32 as there."""
    raw, target = pointer(rows.raw, 0), pointer(rows.target, 0)
    found, (n_outputs, n_train, _) = pointer(rows.derivatives, 0), rows.derivatives.shape
    start, stop = rows.shards[shard], rows.shards[shard + 1]
    if loss == SQUARED_ERROR:
        for row in range(start, stop):
            found[2 * row] = raw[row] - target[row]
    elif loss == BINOMIAL:
        for row in range(start, stop):
            y = target[row]
            if raw[row] > NEGLIGIBLE:
                odds = exp(-raw[row])
                found[2 * row] = ((1 - y) - y * odds) / (1 + odds)
                found[2 * row + 1] = odds / ((1 + odds) * (1 + odds))
            else:
                found[2 * row], found[2 * row + 1] = exp(raw[row]) - y, exp(raw[row])
    else:
        terms = pointer(rows.exponentials, shard * rows.exponentials.shape[1])
        for row in range(start, stop):
            _, total = _exponentials(pointer(raw, row), rows.raw.shape[1], n_outputs, terms)
            for output in range(n_outputs):
                chance, at = terms[output] / total, 2 * (output * n_train + row)
                found[at], found[at + 1] = chance - (target[row] == output), chance * (1 - chance)


@compiled
def sum_losses(rows: Rows, shard: int, loss: int) -> None:
    raw, target, (n_outputs, n_rows) = pointer(rows.raw, 0), pointer(rows.target, 0), rows.raw.shape
    terms, total = pointer(rows.exponentials, shard * rows.exponentials.shape[1]), 0.0
    for row in range(rows.shards[shard], rows.shards[shard + 1]):
        y, score = target[row], raw[row]
        if loss == SQUARED_ERROR:
            total += 0.5 * (score - y) * (score - y)
        elif loss == BINOMIAL:
            total += max(score, 0.0) + log1p(exp(-abs(score))) - y * score
        else:
            largest, scaled = _exponentials(pointer(raw, row), n_rows, n_outputs, terms)
            total += log(scaled) + largest - raw[int(y) * n_rows + row]
    rows.losses[shard] = total


@inlined
def _exponentials(scores: Pointer, stride: int, count: int, terms: Pointer) -> tuple[float, float]:
    """Fill in a softmax's terms. Return the largest score, taken off first, and their sum."""
    largest, total = scores[0], 0.0
    for i in range(1, count):
        largest = max(largest, scores[i * stride])
    for i in range(count):
        terms[i] = exp(scores[i * stride] - largest)
        total += terms[i]
    return largest, total


@compiled
def gather_in_root(rows: Rows, shard: int) -> None:
    order, start, stop = pointer(rows.order, 0), rows.shards[shard], rows.shards[shard + 1]
    rows.spans[shard, 0, 0], rows.spans[shard, 0, 1] = start, stop
    for row in range(start, stop):
        order[row] = row


@compiled
def partition(rows: Rows, shard: int, split: Any, left: int, right: int) -> None:
    """Share a leaf's rows between its children, keeping their order."""
    start, stop = rows.spans[shard, left, 0], rows.spans[shard, left, 1]
    order, spare = pointer(rows.order, start), pointer(rows.spare, rows.shards[shard])
    bins = pointer(rows.bins, split.feature * rows.bins.shape[1])
    # Taking 1 off a byte wraps the missing values' bin round to the far right.
    shift = np.uint8(not split.missing_left)
    last, n_left = np.uint8(split.last_bin - shift), 0
    for i in range(stop - start):
        row = order[i]
        order[n_left] = spare[i - n_left] = row
        n_left += int(np.uint8(bins[row] - shift) <= last)
    for i in range(stop - start - n_left):
        order[n_left + i] = spare[i]
    rows.spans[shard, left, 1] = rows.spans[shard, right, 0] = start + n_left
    rows.spans[shard, right, 1] = stop


@compiled
def add_leaves(rows: Rows, shard: int, leaves: Any, job: Any, learning_rate: float) -> None:
    raw, order = pointer(rows.raw, job.output * rows.raw.shape[1]), pointer(rows.order, 0)
    for leaf in range(job.n_leaves):
        value = leaves[leaf].value * learning_rate
        for i in range(rows.spans[shard, leaf, 0], rows.spans[shard, leaf, 1]):
            raw[order[i]] += value
