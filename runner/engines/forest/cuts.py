"""The best cut through a node's sorted rows: for numbers, for two classes and for more.

A cut's gain is a fraction, which is compared with the best so far without a division. For classes
every sum is a whole number, and a cut that comes near the best is judged by scikit-learn's own
formula, whose rounding decides between equal cuts.
"""

from typing import Any, NamedTuple

import numpy as np

from runner.engines.jit import Pointer, inlined

SAME_VALUE = np.float32(1e-7)  # scikit-learn does not cut between closer values
TIE = 1 + 1e-11  # for numbers, gains this close are a tie, which the first feature drawn wins
ROUNDING = 1e-13  # far more than that of a Gini impurity

# `to_beat` is on the scale of the gain in use. The other fields are for classes.
BEST = np.dtype([(name, float) for name in ("to_beat", "proxy", "left", "left_gini", "right_gini")])


class Node(NamedTuple):
    size: int
    total: float  # of its rows' weights
    min_samples_leaf: int
    weight: Pointer
    weighted: Pointer  # each row's weight × its target, for numbers less the node's mean


@inlined
def cut_numbers(node: Node, rows: Pointer, column: Pointer, best: Any) -> int:
    """How many rows are left of the best cut, if that beats `best`, which it then becomes."""
    cut, left, left_sum, to_beat = 0, 0.0, 0.0, best.to_beat
    for i in range(node.size - node.min_samples_leaf):
        left += node.weight[rows[i]]
        left_sum += node.weighted[rows[i]]
        gain, balance = left_sum * left_sum, left * (node.total - left)
        if gain > to_beat * balance and _can_cut(node, rows, column, i):
            cut, to_beat = i + 1, gain / balance * TIE
    best.to_beat = to_beat
    return cut


@inlined
def cut_two_classes(node: Node, rows: Pointer, column: Pointer, ones: float, best: Any) -> int:
    cut, left, left_ones, to_beat, total = 0, 0.0, 0.0, best.to_beat, node.total
    for i in range(node.size - node.min_samples_leaf):
        left += node.weight[rows[i]]
        left_ones += node.weighted[rows[i]]
        excess, balance = left_ones * total - ones * left, left * (total - left)
        if excess * excess > to_beat * balance and _can_cut(node, rows, column, i):
            right_ones = ones - left_ones
            left_squares = (left - left_ones) ** 2 + left_ones**2
            right_squares = (total - left - right_ones) ** 2 + right_ones**2
            if _improves(best, left, total - left, left_squares, right_squares):
                cut, to_beat = i + 1, excess * excess / balance - ROUNDING * total * total
    best.to_beat = to_beat
    return cut


@inlined
def cut_classes(
    node: Node,
    rows: Pointer,
    column: Pointer,
    labels: Pointer,
    tally: Pointer,
    n_classes: int,
    best: Any,
) -> int:
    """`tally` has each class's weight in the node, and then room for that left of a cut."""
    cut, left, left_squares, right_squares, to_beat = 0, 0.0, 0.0, 0.0, best.to_beat
    for label in range(n_classes):
        tally[n_classes + label] = 0.0
        right_squares += tally[label] ** 2
    for i in range(node.size - node.min_samples_leaf):
        label, moved = labels[rows[i]], node.weight[rows[i]]
        before = tally[n_classes + label]
        tally[n_classes + label] = before + moved
        left_squares += moved * (2 * before + moved)
        right_squares -= moved * (2 * (tally[label] - before) - moved)
        left += moved
        right = node.total - left
        gain, balance = left_squares * right + right_squares * left, left * right
        promising = gain > to_beat * balance and _can_cut(node, rows, column, i)
        if promising and _improves(best, left, right, left_squares, right_squares):
            cut, to_beat = i + 1, gain / balance - ROUNDING * node.total
    best.to_beat = to_beat
    return cut


@inlined
def _can_cut(node: Node, rows: Pointer, column: Pointer, after: int) -> bool:
    differ = column[rows[after + 1]] > column[rows[after]] + SAME_VALUE
    return differ & (after + 1 >= node.min_samples_leaf)


@inlined
def _improves(
    best: Any, left: float, right: float, left_squares: float, right_squares: float
) -> bool:
    left_gini, right_gini = gini(left_squares, left), gini(right_squares, right)
    proxy = -right * right_gini - left * left_gini
    if proxy <= best.proxy:
        return False
    best.proxy, best.left, best.left_gini, best.right_gini = proxy, left, left_gini, right_gini
    return True


@inlined
def gini(squares: float, total: float) -> float:
    """From the sum of the classes' squared weights."""
    return 1.0 - squares / (total * total)


@inlined
def gini_decrease(best: Any, impurity: float, total: float) -> float:
    right = total - best.left
    return impurity - right / total * best.right_gini - best.left / total * best.left_gini


@inlined
def varies(rows: Pointer, size: int, column: Pointer) -> bool:
    low = high = column[rows[0]]
    for i in range(1, size):
        low, high = min(low, column[rows[i]]), max(high, column[rows[i]])
        if high > low + SAME_VALUE:
            return True
    return False
