"""Each training set's moments, from one fixed matrix.

Imputing, centring and scaling are affine maps that a split learns, so they apply to its Gram
matrix just as they would to its rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from runner.engines.design import Design
from runner.models.preprocess import range_scale, standard_scale
from runner.splits import Split

# A variance this far below the sums that it was taken from has lost too many digits.
CANCELLED = 1e-5


@dataclass(frozen=True, eq=False)
class Moments:
    """For a stack of splits, on their imputed training rows."""

    design: Design
    splits: Sequence[Split]
    scatter: np.ndarray  # centred sums of products among the inputs and, last, y
    means: np.ndarray
    fills: np.ndarray
    scales: np.ndarray  # what the model divides each input by
    varies: np.ndarray  # false for an input that is constant, and so gets no weight
    sound: np.ndarray  # false for a split whose moments rounding has spoiled

    def weights(self, slopes: np.ndarray, members: slice = slice(None)) -> np.ndarray:
        """Weights on the design's columns that predict as these slopes on the inputs do."""
        offset = self.means[members, -1] - np.vecdot(slopes, self.means[members, :-1])
        flags = slopes[:, self.design.gappy] * self.fills[members]
        return np.column_stack(
            [slopes, np.zeros(len(slopes)), flags, offset + self.design.y_centre]
        )

    def project(self, member: int, directions: np.ndarray) -> np.ndarray:
        """One split's centred training rows along these directions among the inputs."""
        weights = self.weights(directions.T, slice(member, member + 1))
        weights[:, -1] = 0.0
        along = (self.design.matrix @ weights.T)[self.splits[member].train]
        return along - along.mean(axis=0)


def training_moments(
    design: Design, splits: Sequence[Split], how: np.ndarray, step: int
) -> Iterator[tuple[list[int], Moments]]:
    """Moments in stacks of `step` splits, with their positions. `how` scales the numbers."""
    segments = [_segment(split, design.matrix.shape[0]) for split in splits]
    # Splits of one order come together, fewest rows to sum first, so that each extends the last.
    first_use: dict[int, int] = {}
    keys = [
        (first_use.setdefault(id(split.order), index), start, stop)
        for index, (split, (start, stop, _)) in enumerate(zip(splits, segments, strict=True))
    ]
    queue = sorted(range(len(splits)), key=keys.__getitem__)
    previous, running = (-1, 0, 0), design.total
    for first in range(0, len(queue), step):
        members = queue[first : first + step]
        if all(keys[member][2] - keys[member][1] == 1 for member in members):
            rows = design.rows([splits[member].order[keys[member][1]] for member in members])
            grams = np.einsum("si,sj->sij", rows, rows)
        else:
            grams = np.empty((len(members), *design.total.shape))
            for slot, member in enumerate(members):
                key, order = keys[member], splits[member].order
                if key[:2] == previous[:2]:
                    running = running + design.gram(order[previous[2] : key[2]])
                else:
                    running = design.gram(order[key[1] : key[2]])
                previous, grams[slot] = key, running
        of_test = np.array([segments[member][2] for member in members])
        np.subtract(design.total, grams, out=grams, where=of_test[:, None, None])
        sums = np.where(of_test[:, None], design.total.diagonal(), grams.diagonal(0, 1, 2))
        yield members, _moments(design, [splits[member] for member in members], grams, sums, how)


def _segment(split: Split, n_rows: int) -> tuple[int, int, bool]:
    """The part of its order to sum, and whether that is the test rows, to subtract from all."""
    if split.start or split.n_test <= split.n_train == n_rows - split.n_test:
        return split.start, split.start + split.n_test, True
    return split.n_test, split.n_test + split.n_train, False


def _moments(
    design: Design, splits: list[Split], grams: np.ndarray, sums: np.ndarray, how: np.ndarray
) -> Moments:
    n, p, gappy = grams[:, -1, -1:].copy(), design.n_inputs, design.gappy
    flags = p + 1 + np.arange(len(gappy))
    fills = grams[:, -1, gappy] / np.maximum(n - grams[:, -1, flags], 1)
    if len(gappy):
        grams[:, gappy] += fills[:, :, None] * grams[:, flags]
        grams[:, :, gappy] += fills[:, None] * grams[:, :, flags]
    totals = grams[:, -1, : p + 1]
    means = totals / n
    scatter = grams[:, : p + 1, : p + 1] - means[:, :, None] * totals[:, None]
    squares = scatter.diagonal(0, 1, 2)

    varies = squares > CANCELLED * sums[:, : p + 1]
    levels = slice(design.n_numbers, p)
    varies[:, levels] = (totals[:, levels] > 0) & (totals[:, levels] < n)  # counts are exact
    sound = varies[:, p].copy()
    for member, column in np.argwhere(~varies[:, : design.n_numbers]):
        values = design.observed(column, splits[member].train)
        sound[member] &= not len(values) or values.min() == values.max()

    scales = np.ones((len(splits), p))
    standardised = np.flatnonzero(how == "standardise")
    uncentred = means[:, standardised] + design.centres[standardised]
    scales[:, standardised] = standard_scale(squares[:, standardised] / n, uncentred, n)
    for column in np.flatnonzero((how == "min-max") | (how == "mean-normalise")).tolist():
        for member in np.flatnonzero(varies[:, column]):
            values = design.observed(column, splits[member].train)
            scales[member, column] = range_scale(np.ptp(values))
    scales[~varies[:, :p]] = 1.0
    return Moments(design, splits, scatter, means, fills, scales, varies[:, :p], sound)
