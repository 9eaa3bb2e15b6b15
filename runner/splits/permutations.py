"""Cross-validation again and again, with targets whose link to the columns is broken."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.errors import InputError
from runner.splits.plan import Plan, Point, Split, is_count

FEWEST_CELL_ROWS = 8  # on average, for labels to be permuted within their folds
FEWEST_DONORS = 6  # groups of about one size, that swap their targets

Permute = Callable[[np.random.RandomState], np.ndarray]


def permutation_plan(
    data: Dataset, plan_for: Callable[[Dataset], Plan], permutations: Any, seed: int
) -> Plan:
    """The splits of `plan_for`, and as a reference the same for each permuted target."""
    _check(data, permutations)
    observed = plan_for(data)

    def permuted() -> Iterator[Split]:
        random, splits = np.random.RandomState(seed), list(observed)
        # Folds that were stratified on the true labels would favour those. So the labels either
        # stay within their folds, or get folds of their own.
        cells = _cells(splits, data.n_rows) if len(data.classes) and data.groups is None else None
        redraws = bool(len(data.classes)) and cells is None
        permute = _by_row(data.y, cells) if data.groups is None else _by_group(data.y, data.groups)
        while True:
            target = permute(random)
            # The least-squares engine shares its work between splits with the very same arrays.
            for split in plan_for(replace(data, y=target)) if redraws else splits:
                yield Split(*split[:3], target)

    return replace(
        observed,
        points=(*observed.points, Point("permuted", int(permutations), observed.n_splits)),
        draws=lambda: [*observed.draws(), permuted()],
        description=f"{observed.description}, and {permutations:,} permutations of the target",
        reference="permutations",
    )


def _check(data: Dataset, permutations: Any) -> None:
    if not is_count(permutations):
        raise InputError(f"study.permutations: {permutations!r} is not a whole number from 1.")
    if data.time is not None:
        raise InputError(
            "dataset.time: permuting the target would destroy its dependence in time, and give "
            "too small a p value. Use cross_validation, which compares with the baseline."
        )
    if data.weights is not None and len(data.classes) and np.ptp(data.weights):
        by_class = np.zeros(len(data.classes))
        by_class[data.y] = data.weights
        if (by_class[data.y] == data.weights).all():
            raise InputError(
                "dataset.weight: these weights follow the classes, so they would not suit "
                "permuted labels. Leave them out, and give the model a class_weight instead."
            )


def _cells(splits: list[Split], n_rows: int) -> np.ndarray | None:
    """Codes for the rows that are on the same side in every split, if these sets are sizable."""
    cells = np.zeros(n_rows, int)
    for split in splits:
        cells *= 4
        cells[split.train] += 1
        cells[split.test] += 2
        cells = np.unique(cells, return_inverse=True)[1]
        if (cells.max() + 1) * FEWEST_CELL_ROWS > n_rows:
            return None
    return cells


def _by_row(y: np.ndarray, cells: np.ndarray | None) -> Permute:
    if cells is None:
        return lambda random: y[random.permutation(len(y))]
    place = np.argsort(np.argsort(cells, kind="stable"))
    return lambda random: y[_shuffled_within(cells, random)[place]]


def _by_group(y: np.ndarray, groups: np.ndarray) -> Permute:
    """Each group takes another's targets, shuffled, and repeated or trimmed to its own size."""
    sizes, order = np.bincount(groups), np.argsort(groups, kind="stable")
    starts = np.cumsum(sizes) - sizes
    within = np.argsort(order) - starts[groups]
    one_each = (y[order[starts]][groups] == y).all()
    bands = np.zeros(len(sizes), int) if one_each else _size_bands(sizes)
    donors = _by_row(np.arange(len(sizes)), bands)

    def permute(random: np.random.RandomState) -> np.ndarray:
        donor = donors(random)[groups]
        return y[_shuffled_within(groups, random)[starts[donor] + within % sizes[donor]]]

    return permute


def _size_bands(sizes: np.ndarray) -> np.ndarray:
    """Codes for groups of equal size, merged with the next sizes until they are enough."""
    _, of_group, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    bands, band, members = [], 0, 0
    for count, left in zip(counts, counts[::-1].cumsum()[::-1], strict=True):
        if members >= FEWEST_DONORS and left >= FEWEST_DONORS:
            band, members = band + 1, 0
        bands.append(band)
        members += count
    return np.array(bands)[of_group]


def _shuffled_within(codes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Positions in order of their codes, with ties in a random order."""
    order = random.permutation(len(codes))
    return order[np.argsort(codes[order], kind="stable")]
