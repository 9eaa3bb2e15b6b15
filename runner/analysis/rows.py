"""Evidence from the test rows themselves, for one split, leave-one-out or saved predictions."""

from dataclasses import dataclass

import numpy as np

from runner.data import Dataset
from runner.metrics import Metric, Predictions, Rows, Sample, Truth, score

MOST_RESAMPLES, FEWEST_RESAMPLES = 400, 50
RESAMPLED_CELLS = 2**20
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
            Rows(truth, np.ones((1, len(rows))), np.array([len(rows)])),
            Predictions(truth, **arrays),
        )
        units = np.arange(len(rows))
        if data.groups is not None:
            units = data.groups[rows]
        elif data.time is not None:
            since = data.time[rows] - data.time[rows].min()
            units = since * TIME_BLOCKS // (since.max() + 1)
        return cls(rows, sample, np.unique(units, return_inverse=True)[1])

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @property
    def independent(self) -> bool:
        return self.n_units == len(self.units)

    def bootstrap(self, metrics: tuple[Metric, ...], seed: int) -> np.ndarray:
        """Scores on resamples, which are the same ones for every model with these rows."""
        n, n_units, truth = len(self.units), self.n_units, self.sample.rows.truth
        total = max(min(RESAMPLED_CELLS // n, MOST_RESAMPLES), FEWEST_RESAMPLES)
        step = max(RESAMPLED_CELLS // 8 // n, 1)
        random, blocks = np.random.default_rng(seed), []
        for start in range(0, total, step):
            draws = random.integers(n_units, size=(min(step, total - start), n_units))
            counts = np.array([np.bincount(draw, minlength=n_units) for draw in draws], float)
            weights = counts if self.independent else counts[:, self.units]
            rows = Rows(truth, weights, weights.sum(axis=1))
            blocks.append(score(metrics, Sample(rows, self.sample.predictions)))
        return np.vstack(blocks)
