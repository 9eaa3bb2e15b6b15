"""A compiled random forest: scikit-learn's algorithm, with exact splits.

Each column is sorted once for all trees, and a node orders its rows by their ranks. A bootstrap
sample is a weight for each row. Trees are not stored: the rows to predict go down a tree with the
training rows as it grows, and collect their leaf's value.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy import ndarray

# scikit-learn's own tolerances: closer values are not split, and a purer node is a leaf.
SAME_VALUE = np.float32(1e-7)
PURE = np.finfo(np.float64).eps
# Gains this close are a tie, which the first feature of a random order wins.
TIE = 1 + 1e-11
FEW_ROWS = 8
# Unsigned indices spare Numba a test for negative ones at each access.
Index = np.uint64
ONE, SIX, LOW_BITS = Index(1), Index(6), Index(63)

compiled = njit(cache=True, nogil=True, error_model="numpy")
# Reference counts would cost more than these small functions do, and they allocate nothing.
inlined = njit(forceinline=True, _nrt=False, error_model="numpy")  # type: ignore[call-overload]


class Rules(NamedTuple):
    max_features: int
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int


class Table(NamedTuple):
    """Arrays with a row for each feature. Training rows come before the others."""

    values: ndarray
    rank: ndarray  # of each training row
    target: ndarray  # numbers, or class positions


def sort_table(train: ndarray, test: ndarray, target: ndarray) -> Table:
    values = np.ascontiguousarray(np.vstack([train, test], dtype=np.float32).T)
    order = np.argsort(values[:, : len(train)], axis=1, kind="stable")
    rank = np.empty(order.shape, np.uint32)
    np.put_along_axis(rank, order, np.arange(len(train), dtype=np.uint32), axis=1)
    return Table(values, rank, target.astype(float))


@compiled
def add_trees(
    table: Table, rules: Rules, count: int, bootstrap: bool, random: ndarray, sums: ndarray
) -> None:
    """Grow trees and add their predictions to `sums`. `random` holds the generator's state."""
    n_train = len(table.target)
    for _ in range(count):
        weight = np.full(n_train, 0.0 if bootstrap else 1.0)
        for _draw in range(n_train if bootstrap else 0):
            weight[_below(random, n_train)] += 1
        add_tree(table, rules, weight, random, sums)


@compiled
def add_tree(table: Table, rules: Rules, weight: ndarray, random: ndarray, sums: ndarray) -> None:
    """`sums` has a column for each class, or one for numbers.

    Two classes need only one too: as 0 and 1, their variance ranks splits as Gini impurity does.
    """
    values, rank, target = table
    n_features, n_train = rank.shape
    bag, others = _divide(weight, len(sums))
    features = np.arange(n_features).astype(np.uint32)  # those constant in a node come first
    words, pages = np.zeros(n_train // 64 + 1, Index), np.zeros(n_train // 4096 + 1, Index)
    scratch, ordered = np.empty(len(words) + FEW_ROWS, np.uint32), np.empty(n_train, np.uint32)
    pull, prediction = np.empty(n_train), np.empty(sums.shape[1])
    tally = np.empty((2, len(prediction)))
    smallest = max(rules.min_samples_split, 2 * rules.min_samples_leaf)

    stack = [(0, len(bag), 0, len(others), 0, 0)]
    while stack:
        start, stop, first, last, depth, n_constant = stack.pop()
        rows, guests, size = bag[start:stop], others[first:last], stop - start
        if len(prediction) == 1:
            total, impurity, ceiling = _weigh_numbers(rows, weight, target, pull, prediction)
        else:
            total, impurity, ceiling = _weigh_classes(rows, weight, target, tally, prediction)
        chosen, threshold, best = -1, 0.0, -1.0

        # As in scikit-learn, a constant feature counts as visited, but the search goes on until
        # it has met one that is not.
        known, undrawn, visited = n_constant, n_features, 0
        splittable = depth < rules.max_depth and size >= smallest and impurity > PURE
        while splittable and undrawn > n_constant and best < ceiling:
            if visited >= rules.max_features and undrawn < n_features:
                break
            visited += 1
            place = n_constant + _below(random, known + undrawn - n_constant) - known
            if place < n_constant:
                known -= 1
                continue
            feature = features[place]
            column, in_order = values[feature], ordered[:size]
            if size <= FEW_ROWS:
                _sort_few(rows, rank[feature], scratch, in_order)
            else:
                _sort_many(rows, rank[feature], words, pages, scratch, in_order)
            if column[in_order[size - 1]] <= column[in_order[0]] + SAME_VALUE:
                features[place], features[n_constant] = features[n_constant], feature
                n_constant += 1
                continue
            undrawn -= 1
            features[place], features[undrawn] = features[undrawn], feature

            if len(prediction) == 1:
                cut, best = _cut_numbers(in_order, column, weight, pull, total, rules, best)
            else:
                cut, best = _cut_classes(in_order, column, weight, target, tally, rules, best)
            if cut:
                chosen = feature
                threshold = column[in_order[cut - 1]] / 2.0 + column[in_order[cut]] / 2.0

        if chosen < 0:
            _collect(rows, prediction, sums)
            _collect(guests, prediction, sums)
        else:
            middle = start + _partition(rows, values, Index(chosen), threshold)
            between = first + _partition(guests, values, Index(chosen), threshold)
            stack.append((middle, stop, between, last, depth + 1, n_constant))
            stack.append((start, middle, first, between, depth + 1, n_constant))


@compiled
def _divide(weight: ndarray, n_rows: int) -> tuple[ndarray, ndarray]:
    """The rows in the sample, and all the others."""
    rows = np.arange(n_rows).astype(np.uint32)
    n_out = _partition(rows[: len(weight)], weight.reshape(1, -1), 0, 0.0)
    return rows[n_out : len(weight)], np.concatenate((rows[:n_out], rows[len(weight) :]))


@inlined
def _weigh_numbers(
    rows: ndarray, weight: ndarray, target: ndarray, pull: ndarray, prediction: ndarray
) -> tuple[float, float, float]:
    """A node's weight, its impurity, and the gain that a perfect split would have."""
    total, mean, squares = 0.0, 0.0, 0.0
    for row in rows:
        total += weight[row]
        mean += weight[row] * target[row]
    mean /= total
    for row in rows:
        pull[row] = weight[row] * (target[row] - mean)
        squares += pull[row] * (target[row] - mean)
    prediction[0] = mean
    return total, squares / total, squares / total


@inlined
def _weigh_classes(
    rows: ndarray, weight: ndarray, target: ndarray, tally: ndarray, prediction: ndarray
) -> tuple[float, float, float]:
    """The same for classes. `tally` counts them: in the node, and left of a cut."""
    total, impurity = 0.0, 1.0
    for label in range(len(prediction)):
        tally[0, label] = 0.0
    for row in rows:
        total += weight[row]
        tally[0, Index(target[row])] += weight[row]
    for label in range(len(prediction)):
        prediction[label] = tally[0, label] / total
        impurity -= prediction[label] ** 2
    return total, impurity, total


@inlined
def _cut_numbers(
    rows: ndarray,
    column: ndarray,
    weight: ndarray,
    pull: ndarray,
    total: float,
    rules: Rules,
    best: float,
) -> tuple[int, float]:
    """The rows left of the best cut that beats `best` (or none), and the gain to beat next."""
    cut, left, left_pull = 0, 0.0, 0.0
    for i in range(len(rows) - rules.min_samples_leaf):
        row = rows[i]
        left += weight[row]
        left_pull += pull[row]
        gain, balance = left_pull * left_pull, left * (total - left)
        if gain > best * balance and _can_cut(rows, column, i, rules):
            cut, best = i + 1, gain / balance * TIE
    return cut, best


@inlined
def _cut_classes(
    rows: ndarray,
    column: ndarray,
    weight: ndarray,
    target: ndarray,
    tally: ndarray,
    rules: Rules,
    best: float,
) -> tuple[int, float]:
    cut, total, left, left_purity, right_purity = 0, 0.0, 0.0, 0.0, 0.0
    for label in range(tally.shape[1]):
        tally[1, label] = 0.0
        total += tally[0, label]
        right_purity += tally[0, label] ** 2
    for i in range(len(rows) - rules.min_samples_leaf):
        row = rows[i]
        own, moved = Index(target[row]), weight[row]
        left_purity += moved * (2 * tally[1, own] + moved)
        right_purity -= moved * (2 * (tally[0, own] - tally[1, own]) - moved)
        tally[1, own] += moved
        left += moved
        gain, balance = left_purity * (total - left) + right_purity * left, left * (total - left)
        if gain > best * balance and _can_cut(rows, column, i, rules):
            cut, best = i + 1, gain / balance * TIE
    return cut, best


@inlined
def _can_cut(rows: ndarray, column: ndarray, after: int, rules: Rules) -> bool:
    differ = column[rows[Index(after + 1)]] > column[rows[after]] + SAME_VALUE
    return differ & (after + 1 >= rules.min_samples_leaf)


@inlined
def _sort_few(rows: ndarray, rank: ndarray, few: ndarray, ordered: ndarray) -> None:
    """A row's place is the number of smaller ranks: a count of fixed length, with no branch."""
    for i in range(FEW_ROWS):
        few[i] = 0xFFFFFFFF
    for i in range(len(rows)):
        few[i] = rank[rows[i]]
    for i in range(len(rows)):
        place = np.uint32(0)
        for j in range(FEW_ROWS):
            place = np.uint32(place + (few[j] < few[i]))
        ordered[place] = rows[i]


@inlined
def _sort_many(
    rows: ndarray, rank: ndarray, words: ndarray, pages: ndarray, before: ndarray, ordered: ndarray
) -> None:
    """Mark each rank as a bit of `words`; a row's place is the number of bits before its own."""
    for i in range(len(rows)):
        _mark(words, Index(rank[rows[i]]))
    crowded = 4 * len(rows) > len(words)
    count = Index(0)
    if crowded:
        for word in range(len(words)):
            before[word] = count
            count += _count_bits(words[word])
    else:  # `pages` marks the words in use, so that a small node skips the others
        for i in range(len(rows)):
            _mark(pages, Index(rank[rows[i]]) >> SIX)
        for page in range(len(pages)):
            marked, pages[page] = pages[page], 0
            while marked:
                used = (Index(page) << SIX) + _count_bits(~marked & (marked - ONE))
                marked &= marked - ONE
                before[used] = count
                count += _count_bits(words[used])
    for i in range(len(rows)):
        bit = Index(rank[rows[i]])
        lower = words[bit >> SIX] & ((ONE << (bit & LOW_BITS)) - ONE)
        ordered[before[bit >> SIX] + _count_bits(lower)] = rows[i]
    for i in range(len(words) if crowded else 0):
        words[i] = 0
    for i in range(0 if crowded else len(rows)):
        words[Index(rank[rows[i]]) >> SIX] = 0


@inlined
def _mark(words: ndarray, bit: Any) -> None:
    words[bit >> SIX] |= ONE << (bit & LOW_BITS)


@inlined
def _partition(rows: ndarray, values: ndarray, feature: Any, threshold: float) -> Any:
    """Move the rows at or below the threshold to the front, and count them."""
    n_left = Index(0)
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[n_left] = rows[n_left], row
        n_left += Index(values[feature, row] <= threshold)
    return np.int64(n_left)


@inlined
def _collect(rows: ndarray, prediction: ndarray, sums: ndarray) -> None:
    for row in rows:
        for column in range(len(prediction)):
            sums[row, column] += prediction[column]


@inlined
def _below(random: ndarray, bound: int) -> Any:
    """A random integer below `bound`, by SplitMix64."""
    random[0] += Index(0x9E3779B97F4A7C15)
    mixed = (random[0] ^ (random[0] >> Index(30))) * Index(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> Index(27))) * Index(0x94D049BB133111EB)
    return np.int64(((mixed >> Index(32)) * Index(bound)) >> Index(32))


def _population_count(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return word(word), generate


_count_bits: Any = intrinsic(_population_count)
