"""Each training set's moments, from one fixed matrix.

Imputing, centring and scaling are affine maps that a split learns, so they apply to its Gram
matrix just as they would to its rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from runner.engines.linear.design import Design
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
) -> Iterator[tuple[slice, Moments]]:
    """Moments for `step` splits at a time, with their positions. `how` scales the numbers."""
    # A partition's training sums are the table's less those of its test rows.
    of_test = np.array([split.is_partition and split.n_test <= split.n_train for split in splits])
    summed = [
        split.test if test else split.train for split, test in zip(splits, of_test, strict=True)
    ]
    prefixes: dict[int, list[np.ndarray]] = {}
    for first in range(0, len(splits), step):
        members = slice(first, first + step)
        grams = design.grams(summed[members], prefixes)
        np.subtract(design.total, grams, out=grams, where=of_test[members, None, None])
        sums = np.where(of_test[members, None], design.total.diagonal(), grams.diagonal(0, 1, 2))
        yield members, _moments(design, splits[members], grams, sums, how)


def _moments(
    design: Design, splits: Sequence[Split], grams: np.ndarray, sums: np.ndarray, how: np.ndarray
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
