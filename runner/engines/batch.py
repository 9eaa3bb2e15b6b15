"""What an engine is given: some splits of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner.metrics import MOST_KEPT_CLASSES, AllBut, Rows, Truth
from runner.splits import Split
from runner.study import Cache, Study


@dataclass(frozen=True, eq=False)
class Batch(Cache):
    """Splits that are handled together. They are all partitions or none, and so for permutation."""

    study: Study
    splits: Sequence[Split]
    threads: int = 1  # that an engine may use
    # Score over all the table's rows, which makes a split's sums round alike in any batch.
    dense: bool = False

    @cached_property
    def truth(self) -> Truth:
        """The target of all rows, which for permuted splits has a line for each split."""
        if self.splits[0].target is None:
            return self.study.truth
        targets = np.array([split.target for split in self.splits])
        return replace(self.study.truth, y=targets if len(targets) > 1 else targets[0])

    @cached_property
    def train(self) -> Rows:
        first, splits = self.splits[0], self.splits
        if self.dense and first.is_partition and first.target is None:
            return AllBut(self.test, lambda: (split.train for split in splits))
        rows = Rows.over_all if self.dense else Rows.of
        return rows(self.truth, [split.train for split in splits])

    @cached_property
    def test(self) -> Rows:
        first = self.splits[0]
        rows = Rows.over_all if self.dense and first.n_test > 1 else Rows.of
        return rows(self.truth, [split.test for split in self.splits])

    def part(self, members: Sequence[int]) -> "Batch":
        """The batch of the splits at these rising positions."""
        if len(members) == len(self.splits):
            return self
        splits = [self.splits[member] for member in members]
        return self.once(
            tuple(members), lambda: Batch(self.study, splits, self.threads, self.dense)
        )

    # The rest is for a batch of one split.

    @property
    def split(self) -> Split:
        (split,) = self.splits
        return split

    @property
    def seed(self) -> int:
        """For each `random_state` that is not set. It has 32 bits."""
        entropy = [self.study.seed, self.split.repeat, self.split.fold]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    @property
    def labels(self) -> np.ndarray:
        """The training rows' target, as the user knows it."""
        y = self.truth.y[self.split.train]
        return self.truth.classes[y] if len(self.truth.classes) else y

    @property
    def weights(self) -> np.ndarray | None:
        """The training rows' weights."""
        weights = self.study.data.weights
        return None if weights is None else weights[self.split.train]

    @property
    def needs(self) -> set[str]:
        """What the metrics and the report ask of a classifier."""
        study = self.study
        needs: set[str] = set().union(*(metric.asks for metric in study.metrics))
        plotted = study.diagnostics and len(study.data.classes) <= MOST_KEPT_CLASSES
        if plotted and self.split.repeat == 0:
            needs |= {"scores", "probabilities", "decisions"}
        return needs
