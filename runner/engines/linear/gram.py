"""Each training set's moments, from one fixed matrix.

Imputing, centring and scaling are affine maps that a split learns, so they apply to its Gram
matrix just as they would to its rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from runner.engines.linear.design import Design, Prefixes
from runner.models import range_scale, standard_scale
from runner.splits import Split

# A variance this far below the sums that it was taken from has lost too many digits.
CANCELLED = 1e-5
# In a column this many standard deviations from zero, scikit-learn's own rounding shows.
FAR_FROM_ZERO = 1e6


@dataclass(frozen=True, eq=False)
class Moments:
    """For some splits, on their imputed training rows. The first axis runs over the splits."""

    design: Design
    splits: Sequence[Split]
    scatter: np.ndarray  # centred sums of products among the inputs and, last, y
    means: np.ndarray
    fills: np.ndarray
    scales: np.ndarray  # what the model divides each input by
    varies: np.ndarray  # false for an input that is constant, and so gets no weight
    sound: np.ndarray  # false for a split whose moments rounding has spoiled

    def coefficients(self, slopes: np.ndarray, members: slice = slice(None)) -> np.ndarray:
        """On the design's columns, that predict as these slopes on the inputs do."""
        offset = self.means[members, -1] - np.vecdot(slopes, self.means[members, :-1])
        flags = slopes[:, self.design.gappy] * self.fills[members]
        return np.column_stack(
            [slopes, np.zeros(len(slopes)), flags, offset + self.design.y_centre]
        )

    def project(self, member: int, directions: np.ndarray) -> np.ndarray:
        """One split's centred, weighted training rows along these directions among the inputs."""
        design, train = self.design, self.splits[member].train
        coefficients = self.coefficients(directions.T, slice(member, member + 1))
        coefficients[:, -1] = 0.0
        along = (design.matrix @ coefficients.T)[train]
        weights = np.ones(len(train)) if design.weights is None else design.weights[train]
        return (along - np.average(along, 0, weights)) * np.sqrt(weights)[:, None]


def training_moments(
    design: Design, splits: Sequence[Split], how: np.ndarray, step: int
) -> Iterator[tuple[list[int], Moments]]:
    """Moments for `step` splits at a time, with their positions. `how` scales the numbers."""
    # A partition's training sums are the table's less those of its test rows.
    of_test = np.array([0 < 2 * len(split.test) <= split.partition_of for split in splits])
    summed = [each.test if test else each.train for each, test in zip(splits, of_test, strict=True)]
    # Shortest first, since a sweep's test rows are the start of a smaller size's.
    order = np.lexsort((list(map(len, summed)), [split.repeat for split in splits])).tolist()
    prefixes: Prefixes = {}
    for first in range(0, len(splits), step):
        members = order[first : first + step]
        if first and splits[members[0]].repeat != splits[order[first - 1]].repeat:
            prefixes.clear()  # only the splits of a repeat start alike
        sums, subtracted = design.sums([summed[m] for m in members], prefixes), of_test[members]
        np.subtract(design.total, sums, out=sums, where=subtracted[:, None, None])
        magnitudes = np.where(subtracted[:, None, None], _squares(design.total), _squares(sums))
        own = [splits[member] for member in members]
        yield members, _moments(design, own, sums, magnitudes, how)


def _squares(sums: np.ndarray) -> np.ndarray:
    """The columns' sums of squares: weighted, and plain."""
    weighted = sums.diagonal(0, -2, -1)
    plain = weighted if sums.shape[-2] == sums.shape[-1] else sums[..., -1, :]
    return np.stack([weighted, plain], axis=-2)


def _moments(
    design: Design, splits: list[Split], sums: np.ndarray, magnitudes: np.ndarray, how: np.ndarray
) -> Moments:
    """`magnitudes` are the sums of squares that `sums` were taken from, by subtraction or not."""
    p, gappy, width = design.n_inputs, design.gappy, sums.shape[-1]
    grams, flags = sums[:, :width], p + 1 + np.arange(len(gappy))
    plain = sums[:, -1 if design.weights is None else -2].copy()
    n, weight = plain[:, -1:], grams[:, -1, -1:].copy()
    fills = plain[:, gappy] / np.maximum(n - plain[:, flags], 1)
    if len(gappy):
        grams[:, gappy] += fills[:, :, None] * grams[:, flags]
        grams[:, :, gappy] += fills[:, None] * grams[:, :, flags]
    totals = grams[:, -1, : p + 1]
    means = totals / np.where(weight > 0, weight, 1.0)
    scatter = grams[:, : p + 1, : p + 1] - means[:, :, None] * totals[:, None]
    squares = scatter.diagonal(0, 1, 2)

    varies = squares > CANCELLED * magnitudes[:, 0, : p + 1]
    levels = slice(design.n_numbers, p)
    present = (plain[:, levels] > 0) & (plain[:, levels] < n)  # counts are exact
    sound = varies[:, p] & (weight[:, 0] > CANCELLED * magnitudes[:, 0, -1])
    centres = np.concatenate([design.centres, np.zeros(p - design.n_numbers), [design.y_centre]])
    sound &= ~(varies & (squares * FAR_FROM_ZERO**2 < weight * centres**2)).any(axis=1)
    if design.weights is None:
        plain_means, plain_squares = means, squares
    else:
        sound &= (varies[:, levels] | ~present).all(axis=1)
        plain_means, plain_squares = plain[:, :p] / n, sums[:, -1, :p].copy()
        plain_means[:, gappy] = fills
        plain_squares[:, gappy] += plain[:, flags] * fills**2
        plain_squares -= n * plain_means**2
        sound &= (~varies[:, :p] | (plain_squares > CANCELLED * magnitudes[:, 1, :p])).all(axis=1)
    varies[:, levels] = present
    for member, column in np.argwhere(~varies[:, : design.n_numbers]):
        values = design.observed(column, splits[member].train)
        sound[member] &= not len(values) or values.min() == values.max()
    varies[~sound] = False

    scales = np.ones((len(splits), p))
    standardised = np.flatnonzero(how == "standardise")
    uncentred = plain_means[:, standardised] + design.centres[standardised]
    scales[:, standardised] = standard_scale(plain_squares[:, standardised] / n, uncentred, n)
    for column in np.flatnonzero((how == "min-max") | (how == "mean-normalise")).tolist():
        for member in np.flatnonzero(varies[:, column]):
            values = design.observed(column, splits[member].train)
            scales[member, column] = range_scale(np.ptp(values))
    scales[~varies[:, :p]] = 1.0
    return Moments(design, splits, scatter, means, fills, scales, varies[:, :p], sound)
