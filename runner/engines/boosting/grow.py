"""Rounds of boosting: trees that grow best leaf first, as jobs whose tasks any thread may take.

No tree is stored. The rows to predict go down it with the training rows while it grows.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from runner.engines.boosting import atomics, shards
from runner.engines.boosting.histograms import (
    choose_split,
    divide,
    fill,
    recall_root_counts,
    root_totals,
    search,
)
from runner.engines.boosting.state import (
    COUNTER_GAP,
    DONE,
    FINISHED,
    POSTED,
    SQUARED_ERROR,
    TAKEN,
    Histograms,
    Rows,
    Settings,
    Tree,
)
from runner.engines.jit import compiled, kernel, pointer

# These are NumPy's integers, because Numba compiles a function anew for each of Python's.
N_KINDS, MAIN, NO_SIBLING = np.array([6, 0, -1])
# The kinds of job: three with a task for each shard, and three with one for each block.
PREPARE_ROUND, PARTITION, END_TREE, FILL_ROOT, SEARCH_ROOT, SEARCH_CHILDREN = np.arange(N_KINDS)


@kernel
def boost(
    settings: Settings, rows: Rows, histograms: Histograms, tree: Tree, n_rounds: int, thread: int
) -> None:
    """Add rounds of trees; a fit starts with a call for none. Threads other than 0 only help."""
    seen = 0
    while thread != MAIN and not atomics.read(pointer(tree.counters, FINISHED)):
        posted = atomics.read(pointer(tree.counters, POSTED))
        if posted == seen:
            atomics.give_way()
        else:
            _take_tasks(posted, thread, settings, rows, histograms, tree)
            seen = posted
    if n_rounds == 0 and thread == MAIN:
        _run(PREPARE_ROUND, settings, rows, histograms, tree)
    job, leaves, heap, free = tree.job[0], tree.leaves, tree.heap, tree.free_slots
    n_outputs, root = len(rows.raw), tree.leaves[0]
    for number in range(n_rounds * n_outputs):
        job.output, job.leaf, job.n_leaves = number % n_outputs, 0, 1
        root.count, root.depth, root.slot, root.value = histograms.bins.shape[1], 0, 0, 0.0
        root.splittable = True
        _run(FILL_ROOT, settings, rows, histograms, tree)
        root.gradient, root.hessian = root_totals(histograms, tree.root_sums)
        _run(SEARCH_ROOT, settings, rows, histograms, tree)
        choose_split(histograms, root, 0)
        heap[0], n_waiting, n_free, n_slots = 0, int(root.gain > 0), 0, 1

        while n_waiting:
            left, right = _pop(heap, n_waiting, leaves), job.n_leaves
            n_waiting -= 1
            divide(histograms, settings, leaves[left], leaves[right])
            job.leaf, job.sibling, job.n_leaves = left, right, right + 1
            _run(PARTITION, settings, rows, histograms, tree)
            if job.n_leaves == settings.max_leaf_nodes:
                break

            # The smaller child's rows are summed, and the larger inherits the parent's slot.
            if leaves[left].count >= leaves[right].count:
                job.leaf, job.sibling = right, left
            leaves[job.sibling].slot = leaves[left].slot
            if n_free:
                n_free -= 1
                leaves[job.leaf].slot = free[n_free]
            else:
                leaves[job.leaf].slot, n_slots = n_slots, n_slots + 1
            if leaves[job.sibling].splittable:
                _run(SEARCH_CHILDREN, settings, rows, histograms, tree)
            for child in (left, right):
                if leaves[child].splittable:
                    choose_split(histograms, leaves[child], int(child == job.sibling))
                if leaves[child].splittable and leaves[child].gain > 0:
                    _rise(heap, n_waiting, child, leaves)
                    n_waiting += 1
                else:
                    free[n_free], n_free = leaves[child].slot, n_free + 1
        _run(END_TREE, settings, rows, histograms, tree)
        job.n_trees += 1
        if job.output + 1 == n_outputs:
            _run(PREPARE_ROUND, settings, rows, histograms, tree)


@compiled
def _run(kind: Any, settings: Settings, rows: Rows, histograms: Histograms, tree: Tree) -> None:
    """Post a job, and work on it until it is done. Its number rises, and tells its kind."""
    counters = pointer(tree.counters, 0)
    counters[DONE] = 0
    atomics.add(pointer(counters, POSTED), N_KINDS - counters[POSTED] % N_KINDS + kind)
    n_tasks = _take_tasks(counters[POSTED], MAIN, settings, rows, histograms, tree)
    while atomics.read(pointer(counters, DONE)) < n_tasks:
        atomics.give_way()


@compiled
def _take_tasks(
    number: int, thread: int, settings: Settings, rows: Rows, histograms: Histograms, tree: Tree
) -> int:
    """Do those of a job's tasks that no thread has taken, and return how many it has in all.

    Each thread starts at a place of its own, so it mostly meets the data that it has in its cache.
    """
    job, leaves, kind, n_done = tree.job[0], tree.leaves, number % N_KINDS, 0
    counted = settings.loss != SQUARED_ERROR
    n_tasks = len(rows.spans) if kind < FILL_ROOT else len(histograms.blocks)
    first = thread * n_tasks // settings.threads
    for turn in range(first, first + n_tasks):
        task = turn if turn < n_tasks else turn - n_tasks
        if not atomics.raise_to(pointer(tree.counters, TAKEN + task * COUNTER_GAP), number):
            continue
        if kind == PREPARE_ROUND:
            shards.gather_in_root(rows, task)
            if rows.shards[task] < histograms.bins.shape[1]:
                shards.differentiate(rows, task, settings.loss)
            elif rows.shards[task] < len(rows.target):
                shards.sum_losses(rows, task, settings.loss)
        elif kind == PARTITION:
            shards.partition(rows, task, leaves[job.leaf], job.leaf, job.sibling)
        elif kind == END_TREE:
            shards.add_leaves(rows, task, leaves, job, settings.learning_rate)
            if job.output + 1 < len(rows.raw):
                shards.gather_in_root(rows, task)
        else:
            leaf, sibling = leaves[job.leaf], leaves[job.sibling]
            if kind != SEARCH_ROOT:
                counts = counted and (kind == SEARCH_CHILDREN or job.n_trees == 0)
                fill(
                    histograms,
                    rows,
                    task,
                    job.leaf,
                    leaf.slot,
                    job.output,
                    counts,
                    settings.from_1_10,
                )
            if kind == FILL_ROOT and counted:
                recall_root_counts(histograms, task, job.n_trees == 0)
            if kind != FILL_ROOT and leaf.splittable:
                search(histograms, settings, task, leaf, NO_SIBLING)
            if kind == SEARCH_CHILDREN:
                search(histograms, settings, task, sibling, leaf.slot)
        n_done += 1
    if n_done:
        atomics.add(pointer(tree.counters, DONE), n_done)
    return n_tasks


@compiled
def _pop(heap: ndarray, size: int, leaves: Any) -> int:
    """By the steps of Python's `heapq`, which decide between leaves of equal gain."""
    top, hole, size = heap[0], 0, size - 1
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and not leaves[heap[child]].gain > leaves[heap[child + 1]].gain:
            child += 1
        heap[hole], hole = heap[child], child
    _rise(heap, hole, heap[size], leaves)
    return top


@compiled
def _rise(heap: ndarray, hole: int, leaf: int, leaves: Any) -> None:
    while hole and leaves[leaf].gain > leaves[heap[(hole - 1) // 2]].gain:
        heap[hole], hole = heap[(hole - 1) // 2], (hole - 1) // 2
    heap[hole] = leaf
