"""Cheap checks on the data, made in every study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from runner.data import Dataset
from runner.evaluate import TEST, TRAIN, ScoreTable
from runner.findings.finding import Finding, Level, by_reason, finding, listed
from runner.findings.leakage import target_leaks
from runner.findings.markers import missing_markers
from runner.findings.patterns import (
    ORDER_BLOCKS,
    ORDER_P,
    clustering,
    comparable_target,
    neighbour_correlation,
    row_keys,
)

FEWEST_ROWS = 20
ORDER_Z, ORDER_EFFECT = 3.3, 0.02
STRETCHES, STRETCH_ROWS = 250, 200
DUPLICATE_SHARE = 0.01
BEYOND_CHANCE = 10


def check_data(data: Dataset, table: ScoreTable) -> list[Finding]:
    found = list(_left_out(data))
    if table.study.axis is not None:
        found += _rare_classes(data, table)
        if data.n_rows >= FEWEST_ROWS:
            found += [*missing_markers(data), *target_leaks(data)]
            found += [*_duplicates(data), *_row_order(data, table)]
    return found


def _left_out(data: Dataset) -> Iterator[Finding]:
    for reason, columns in by_reason(data.left_out).items():
        message = f"Left out {listed(columns)}: {reason}."
        yield finding("dropped_column", "info", None, message, columns=columns)
    for reason, count in data.dropped_rows.items():
        message = f"Left out {count:,} row{'s' * (count != 1)}: {reason}."
        yield finding("dropped_rows", "info", None, message, count=count)


def _rare_classes(data: Dataset, table: ScoreTable) -> Iterator[Finding]:
    if data.task != "classification":
        return
    pooled = np.array([table.study.leaves_one_out(p) for p in range(len(table.study.points))])
    sizes = table.sizes[:, [TRAIN, TEST]].astype(float)
    sizes[pooled[table.point] | (sizes[:, TEST] == 0)] = data.n_rows / 2
    smallest = min(sizes[table.point == point].mean(axis=0).min() for point in range(len(pooled)))
    counts = np.bincount(data.y, minlength=len(data.classes))
    rare = np.flatnonzero(counts * smallest / data.n_rows < 1 - 1e-9)
    if len(rare):
        named = [f"{data.classes[k]} ({counts[k]} row{'s' * int(counts[k] != 1)})" for k in rare]
        message = (
            f"Some splits will miss the rare class{'es' * (len(rare) > 1)} {listed(named)}: the "
            f"smallest subset has {smallest:.0f} rows. Per-class scores there rest on the other "
            "classes. Use larger subsets, or merge classes."
        )
        numbers = {"classes": data.classes[rare].tolist(), "counts": counts[rare].tolist()}
        yield finding("rare_class", "warning", None, message, **numbers)


def _duplicates(data: Dataset) -> Iterator[Finding]:
    fewest = max(DUPLICATE_SHARE * data.n_rows, 2)
    # Most tables' first columns already tell their rows apart.
    if not data.matrix.shape[1] or _repeats(row_keys(data, most_features=2)) < fewest:
        return
    keys = row_keys(data)
    for together in (data.groups, data.time, data.fold, data.is_test):
        if together is not None:  # copies that stay together never straddle a split
            keys = pd.DataFrame({"key": keys, "with": together}).drop_duplicates()["key"].to_numpy()
            break
    count = _repeats(keys)
    if count < fewest or (sparse.issparse(data.matrix) and data.matrix.nnz < 3 * data.n_rows):
        return
    # A few coarse columns repeat whole rows by chance, and new rows would repeat them too.
    by_chance = _repeats(row_keys(data, np.random.default_rng(0)))
    if count > BEYOND_CHANCE * by_chance:
        message = (
            f"{count:,} of {data.n_rows:,} rows are duplicates of another row. A copy on each "
            "side of a split flatters the test score."
        )
        yield finding("duplicates", "warning", None, message, count=count, rows=data.n_rows)


def _repeats(keys: np.ndarray) -> int:
    return len(keys) - len(pd.unique(keys))


def _row_order(data: Dataset, table: ScoreTable) -> Iterator[Finding]:
    if data.time is not None or data.groups is not None or table.study.given:
        return
    target = comparable_target(data, _stretches(data.n_rows))
    n, shuffled = len(target), table.study.shuffled
    correlation = float(neighbour_correlation(target))
    between_blocks, p_value = clustering(target, np.arange(n) * ORDER_BLOCKS // n)
    neighbours = correlation > max(ORDER_Z / np.sqrt(_informative_rows(target)), ORDER_EFFECT)
    if not neighbours and not (p_value < ORDER_P and between_blocks > ORDER_EFFECT):
        return
    steps = np.diff(data.y)
    is_sorted = (
        (steps >= 0).all() or (steps <= 0).all() or np.count_nonzero(steps) < len(data.classes)
    )
    if is_sorted:
        message = f"The rows are sorted by {data.target}. "
        message += "Shuffling undoes that." if shuffled else "Set study.shuffle=true."
    else:
        message = (
            f"Row order carries signal: nearby rows have similar {data.target} (correlation "
            f"{max(correlation, between_blocks):.2f}). "
        )
        message += (
            "If it is time or place, shuffled splits flatter the score: set dataset.time or "
            "dataset.group."
            if shuffled
            else "Unshuffled splits test on rows unlike the training rows, which can cost score."
        )
    level: Level = "info" if is_sorted and shuffled else "warning"
    numbers = {"correlation": correlation, "drift": between_blocks, "sorted": bool(is_sorted)}
    yield finding("row_order", level, None, message, **numbers)


def _stretches(n_rows: int) -> np.ndarray:
    """All rows or, of a long table, evenly spread runs that are enough to show ORDER_EFFECT."""
    if n_rows <= STRETCHES * STRETCH_ROWS:
        return np.arange(n_rows)
    starts = np.linspace(0, n_rows - STRETCH_ROWS, STRETCHES).astype(int)
    return (starts[:, None] + np.arange(STRETCH_ROWS)).ravel()


def _informative_rows(target: np.ndarray) -> float:
    """With few rows outside the commonest value, two that meet by chance would look like order."""
    others = len(target) - np.unique(target, return_counts=True)[1].max()
    return float(min(len(target), max(others, 1) ** 2))
