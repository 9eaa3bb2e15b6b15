"""Compiled trees, by scikit-learn's algorithm, and for classes with its random draws.

A bootstrap sample is a weight for each row. Trees are not stored: the rows to predict go down a
tree with the training rows as it grows, and each notes the leaf that it reaches.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from runner.engines.forest import cuts, draws, sorting
from runner.engines.forest.state import Leaves, Scratch, Settings, Table
from runner.engines.jit import Pointer, compiled, inlined, kernel, pointer

EPSILON = np.finfo(np.float64).eps  # scikit-learn makes a leaf of any purer node


@kernel
def add_trees(leaves: Leaves, start: int, stop: int, sums: ndarray) -> None:
    """One by one, as scikit-learn adds them: rounding decides between equally likely classes."""
    n_rows, n_outputs = sums.shape
    totals, values = pointer(sums, 0), pointer(leaves.values, 0)
    for tree in range(start, stop):
        reached = pointer(leaves.reached, tree * n_rows)
        for row in range(n_rows):
            if reached[row] < 0:
                totals[row * n_outputs - 1 - reached[row]] += 1.0
            elif n_outputs == 1:
                totals[row] += values[reached[row]]
            else:
                for output in range(n_outputs):
                    totals[row * n_outputs + output] += values[reached[row] * n_outputs + output]


@kernel
def grow_trees(
    table: Table, settings: Settings, seeds: ndarray, scratch: Scratch, leaves: Leaves
) -> None:
    n_rows, n_outputs, n_leaves = table.values.shape[1], leaves.values.shape[1], 0
    tally, best = pointer(scratch.tally, 0), scratch.best[0]
    smallest = max(settings.min_samples_split, 2 * settings.min_samples_leaf)
    random = seeds[0]  # regression trees draw from one stream, from their group's first seed on
    for tree in range(len(seeds)):
        if settings.n_classes:
            random = draws.draw_sample(
                seeds[tree], settings.n_draws, table.cumulative, scratch.twister, scratch.weight
            )
        else:
            random = draws.quick_sample(random, settings.n_draws, table.cumulative, scratch.weight)
        _start_tree(table, scratch)
        reached, n_pending = pointer(leaves.reached, tree * n_rows), 1
        while n_pending:
            n_pending -= 1
            at = scratch.pending[n_pending]
            rows, size = pointer(scratch.sample, at.start), at.stop - at.start
            others, n_others = pointer(scratch.others, at.first), at.last - at.first
            if settings.n_classes:
                total, impurity = _weigh_classes(table, scratch, rows, size, settings.n_classes)
            else:
                total, impurity = _weigh_numbers(table, scratch, rows, size)

            feature, threshold = -1, 0.0
            if at.depth < settings.max_depth and size >= smallest and impurity > EPSILON:
                weight, weighted = pointer(scratch.weight, 0), pointer(scratch.weighted, 0)
                node = cuts.Node(size, total, settings.min_samples_leaf, weight, weighted)
                feature, threshold, random = _search(
                    table, settings, scratch, node, at, impurity, random
                )
            if feature >= 0 and settings.n_classes:
                share = total / (settings.n_draws or len(table.target))
                if share * cuts.gini_decrease(best, impurity, total) + EPSILON < 0:
                    feature = -1  # a cut that gains nothing, and by rounding seems to lose

            if feature >= 0:  # the right child takes the node's place, and the left goes on top
                column, left = (
                    pointer(table.values, feature * n_rows),
                    scratch.pending[n_pending + 1],
                )
                left.start, left.first, left.n_constant = at.start, at.first, at.n_constant
                left.stop = at.start = at.start + _partition(rows, size, column, threshold)
                left.last = at.first = at.first + _partition(others, n_others, column, threshold)
                left.depth = at.depth = at.depth + 1
                n_pending += 2
                continue
            if settings.n_classes and impurity == 0:
                leaf = -1 - table.labels[rows[0]]
            else:
                leaf, n_leaves = n_leaves, n_leaves + 1
                for output in range(n_outputs):
                    pointer(leaves.values, leaf * n_outputs)[output] = tally[output] / total
            for i in range(size):
                reached[rows[i]] = leaf
            for i in range(n_others):
                reached[others[i]] = leaf


@inlined
def _search(
    table: Table,
    settings: Settings,
    scratch: Scratch,
    node: cuts.Node,
    at: Any,
    impurity: float,
    random: int,
) -> tuple[int, float, int]:
    """The best feature (or -1), its threshold, and the generator's next state."""
    (n_features, n_rows), n_train, n_classes = (
        table.values.shape,
        len(table.target),
        settings.n_classes,
    )
    rows, ordered = pointer(scratch.sample, at.start), pointer(scratch.ordered, 0)
    features, tally, best = pointer(scratch.features, 0), pointer(scratch.tally, 0), scratch.best[0]
    before, n_words = pointer(scratch.before, 0), len(scratch.words) // 2
    words, pages = pointer(scratch.words, 0), pointer(scratch.words, n_words)
    chosen, threshold, best.to_beat, best.proxy = -1, 0.0, -1.0, -np.inf

    # A constant feature counts as visited, but the search goes on until it meets one that is not.
    n_constant = n_known = at.n_constant
    undrawn, visited = n_features, 0
    while undrawn > n_constant and (visited < settings.max_features or undrawn == n_features):
        visited, choices = visited + 1, n_known + undrawn - n_constant
        if n_classes:
            random, drawn = draws.below(random, choices)
        else:
            random, drawn = draws.quick_below(random, choices)
        if drawn < n_known:
            n_known -= 1
            continue
        place = n_constant + drawn - n_known
        feature = features[place]
        column, rank = (
            pointer(table.values, feature * n_rows),
            pointer(table.rank, feature * n_train),
        )
        if not cuts.varies(rows, node.size, column):
            features[place], features[n_constant] = features[n_constant], feature
            n_constant += 1
            continue
        undrawn -= 1
        features[place], features[undrawn] = features[undrawn], feature
        if best.proxy == 0:
            continue  # nothing beats a perfect cut, but later nodes depend on these draws

        if node.size <= sorting.FEW_ROWS:
            sorting.sort_few(rows, node.size, rank, before, ordered)
        else:
            sorting.sort_many(rows, node.size, rank, words, n_words, pages, before, ordered)
        if n_classes == 0:
            cut = cuts.cut_numbers(node, ordered, column, best)
        elif n_classes == 2:
            cut = cuts.cut_two_classes(node, ordered, column, tally[1], best)
        else:
            labels = pointer(table.labels, 0)
            cut = cuts.cut_classes(node, ordered, column, labels, tally, n_classes, best)
        if cut:
            chosen, threshold = feature, column[ordered[cut - 1]] / 2.0 + column[ordered[cut]] / 2.0
            if n_classes == 0 and best.to_beat >= impurity:
                break  # a perfect cut
    at.n_constant = n_constant
    return chosen, threshold, random


@compiled
def _start_tree(table: Table, scratch: Scratch) -> None:
    sample, others = pointer(scratch.sample, 0), pointer(scratch.others, 0)
    weight, weighted = pointer(scratch.weight, 0), pointer(scratch.weighted, 0)
    (n_features, n_rows), n_train = table.values.shape, len(table.target)
    for row in range(n_train):
        sample[row], weighted[row] = row, weight[row] * pointer(table.target, 0)[row]
    n_undrawn = _partition(sample, n_train, weight, 0.0)
    for i in range(n_undrawn):
        others[i] = sample[i]
    for i in range(n_rows - n_train):
        others[n_undrawn + i] = n_train + i
    for feature in range(n_features):
        scratch.features[feature] = feature
    root = scratch.pending[0]
    root.first = root.depth = root.n_constant = 0
    root.start, root.stop, root.last = n_undrawn, n_train, n_undrawn + n_rows - n_train


@inlined
def _weigh_numbers(table: Table, scratch: Scratch, rows: Pointer, size: int) -> tuple[float, float]:
    """A node's weight and its impurity. The tally gets what a leaf divides by that weight."""
    weight, weighted = pointer(scratch.weight, 0), pointer(scratch.weighted, 0)
    target, total, summed, squares = pointer(table.target, 0), 0.0, 0.0, 0.0
    for i in range(size):
        total += weight[rows[i]]
        summed += weight[rows[i]] * target[rows[i]]
    scratch.tally[0], mean = summed, summed / total
    for i in range(size):
        row = rows[i]
        weighted[row] = weight[row] * (target[row] - mean)
        squares += weighted[row] * (target[row] - mean)
    return total, squares / total


@inlined
def _weigh_classes(
    table: Table, scratch: Scratch, rows: Pointer, size: int, n_classes: int
) -> tuple[float, float]:
    weight, weighted = pointer(scratch.weight, 0), pointer(scratch.weighted, 0)
    labels, tally = pointer(table.labels, 0), pointer(scratch.tally, 0)
    total, ones, squares = 0.0, 0.0, 0.0
    if n_classes == 2:
        for i in range(size):
            total, ones = total + weight[rows[i]], ones + weighted[rows[i]]
        tally[0], tally[1] = total - ones, ones
        return total, cuts.gini((total - ones) ** 2 + ones**2, total)
    for label in range(n_classes):
        tally[label] = 0.0
    for i in range(size):
        total += weight[rows[i]]
        tally[labels[rows[i]]] += weight[rows[i]]
    for label in range(n_classes):
        squares += tally[label] ** 2
    return total, cuts.gini(squares, total)


@inlined
def _partition(rows: Pointer, size: int, column: Pointer, threshold: float) -> int:
    """Move the rows at or below the threshold to the front, and count them."""
    n_left = 0
    for i in range(size):
        row = rows[i]
        rows[i], rows[n_left] = rows[n_left], row
        n_left += column[row] <= threshold
    return n_left
