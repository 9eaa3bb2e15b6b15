"""Evidence from the test rows themselves, for one split, leave-one-out or saved predictions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner.analysis.intervals import moments
from runner.data import Dataset
from runner.metrics import Metric, Predictions, Rows, Sample, Truth, score

MOST_RESAMPLES, FEWEST_RESAMPLES = 400, 100
RESAMPLED_CELLS = 2**18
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
        tested = tested[np.argsort(kept["row"][tested])]
        rows = kept["row"][tested]
        truth = Truth(data.y[rows], data.classes, data.positive)
        arrays = {
            name: kept[name][tested][None]
            for name in ("values", "scores", "probabilities")
            if name in kept
        }
        sample = Sample(
            Rows(truth, np.ones((1, len(rows)))),
            Predictions(truth, **arrays),
        )
        units = np.arange(len(rows))
        if data.groups is not None:
            units = data.groups[rows]
        elif data.time is not None:
            since = data.time[rows] - data.time[rows].min()
            units = since * TIME_BLOCKS // (since.max() + 1)
        return cls(rows, sample, np.unique(units, return_inverse=True)[1])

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

    def replicates(self, metrics: tuple[Metric, ...], seed: int) -> np.ndarray:
        """Scores that vary as the sample's would, from the same draws for every model."""
        sections = min(self.n_units // SECTION_UNITS, MOST_SECTIONS)
        if len(self.sample.rows.truth.classes):
            support = self.sample.rows.support
            sections = min(sections, int(support[support > 0].min()) // SECTION_PER_CLASS)
        if sections < FEWEST_SECTIONS:
            return self._bootstrap(metrics, seed)
        # With this many rows, disjoint random sections tell the same in a single pass.
        section = (np.random.default_rng(seed).permutation(self.n_units) % sections)[self.units]
        members = np.split(np.argsort(section), np.cumsum(np.bincount(section))[:-1])
        rows = Rows.of(self.sample.rows.truth, members)
        scores = score(metrics, Sample(rows, self.sample.predictions))
        centre = moments(scores)[1]
        return centre + (scores - centre) / np.sqrt(sections)

    def _bootstrap(self, metrics: tuple[Metric, ...], seed: int) -> np.ndarray:
        n, n_units, truth = len(self.units), self.n_units, self.sample.rows.truth
        total = max(min(RESAMPLED_CELLS // n, MOST_RESAMPLES), FEWEST_RESAMPLES)
        step = max(RESAMPLED_CELLS // 2 // n, 1)
        random, blocks = np.random.default_rng(seed), []
        for start in range(0, total, step):
            draws = random.integers(n_units, size=(min(step, total - start), n_units))
            counts = np.array([np.bincount(draw, minlength=n_units) for draw in draws], float)
            weights = counts if self.independent else counts[:, self.units]
            rows = Rows(truth, weights)
            blocks.append(score(metrics, Sample(rows, self.sample.predictions)))
        return np.vstack(blocks)
