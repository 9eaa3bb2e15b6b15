"""The bootstrap over test rows, for one split, leave-one-out or saved predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner.data import Dataset
from runner.metrics import Metric, Predictions, Rows, Sample, Truth, score
from runner.stats.intervals import moments

MOST_RESAMPLES, FEWEST_RESAMPLES = 400, 100
RESAMPLED_VALUES = 2**18
MOST_SECTIONS, FEWEST_SECTIONS = 200, 40
SECTION_UNITS, SECTION_PER_CLASS = 100, 20
TIME_BLOCKS = 10
FEWEST_UNITS = 5


@dataclass(frozen=True, eq=False)
class TestedRows:
    """One model's kept predictions, as a single sample."""

    rows: np.ndarray
    sample: Sample
    units: np.ndarray  # rows are resampled in these: singly, by group, or in blocks of time

    @classmethod
    def of(cls, kept: dict[str, np.ndarray], data: Dataset) -> "TestedRows":
        tested = np.flatnonzero(kept["is_test"])
        by_row = np.full(data.n_rows, -1)
        by_row[kept["row"][tested]] = tested
        tested = by_row[by_row >= 0]
        rows = kept["row"][tested]
        truth = Truth.of(data).at(rows)
        given = {name: kept[name] for name in ("values", "scores", "probabilities") if name in kept}
        # Scores are often the probabilities themselves, and are then copied once.
        distinct = {id(array): array for array in given.values()}
        taken = {key: array.take(tested, axis=0)[None] for key, array in distinct.items()}
        arrays = {name: taken[id(array)] for name, array in given.items()}
        sample = Sample(
            Rows(truth, np.ones((1, len(rows)))),
            Predictions(truth, **arrays),
        )
        return cls(rows, sample, min(dependent_units(rows, data), key=np.max))

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @property
    def independent(self) -> bool:
        return self.n_units == len(self.units)

    def by_commonest_class(self) -> "TestedRows":
        """The baseline's predictions, were it fitted once.

        Leaving a row out makes its own class rarer, so a refitted baseline does worse than chance.
        """
        return replace(self, sample=Sample(self.sample.rows, self.sample.rows.own_shares))

    @property
    def n_sections(self) -> int:
        """With enough rows, disjoint random sections tell in one pass what resampling would."""
        sections = min(self.n_units // SECTION_UNITS, MOST_SECTIONS)
        if len(self.sample.rows.truth.classes):
            support = np.bincount(self.sample.rows.truth.y)
            sections = min(sections, int(support[support > 0].min()) // SECTION_PER_CLASS)
        return sections if sections >= FEWEST_SECTIONS else 0


def replicates(
    models: Sequence[TestedRows], metrics: tuple[Metric, ...], seed: int
) -> list[np.ndarray]:
    """For models tested on the same rows, scores that vary as theirs would, from the same draws."""
    tested, sections = models[0], models[0].n_sections
    if tested.n_units < FEWEST_UNITS:
        return [np.empty((0, len(metrics)))] * len(models)
    blocks = [
        [score(metrics, Sample(rows, model.sample.predictions)) for model in models]
        for rows in ([_sections(tested, seed)] if sections else _resamples(tested, seed))
    ]
    by_model = [np.vstack(scores) for scores in zip(*blocks, strict=True)]
    if sections:
        for scores in by_model:
            centre = moments(scores)[1]
            scores[:] = centre + (scores - centre) / np.sqrt(sections)
    return by_model


def dependent_units(rows: np.ndarray, data: Dataset) -> list[np.ndarray]:
    """The ways in which rows may go together, as codes from 0: singly, by group, and in time."""
    units = [np.arange(len(rows))]
    if data.groups is not None:
        units.append(np.unique(data.groups[rows], return_inverse=True)[1])
    if data.time is not None:
        ranks = np.unique(data.time[rows], return_inverse=True)[1]
        n_times = ranks.max() + 1
        units.append(ranks * min(TIME_BLOCKS, n_times) // n_times)
    return units


def _sections(tested: TestedRows, seed: int) -> Rows:
    of_unit = np.random.default_rng(seed).permutation(tested.n_units) % tested.n_sections
    section = of_unit.astype(np.min_scalar_type(MOST_SECTIONS))[tested.units]  # quick to sort
    members = np.split(np.argsort(section, kind="stable"), np.cumsum(np.bincount(section))[:-1])
    return Rows.of(tested.sample.rows.truth, members)


def _resamples(tested: TestedRows, seed: int) -> Iterator[Rows]:
    """The bootstrap, in blocks."""
    n, n_units, random = len(tested.units), tested.n_units, np.random.default_rng(seed)
    total = max(min(RESAMPLED_VALUES // n, MOST_RESAMPLES), FEWEST_RESAMPLES)
    step = max(RESAMPLED_VALUES // 2 // n, 1)
    for start in range(0, total, step):
        draws = random.integers(n_units, size=(min(step, total - start), n_units))
        draws += n_units * np.arange(len(draws))[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) * 1.0
        times = counts if tested.independent else counts[:, tested.units]
        yield Rows(tested.sample.rows.truth, times)
