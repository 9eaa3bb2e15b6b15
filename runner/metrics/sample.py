"""What a metric is computed from. The first axis of every array runs over a batch of splits."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from runner.metrics.predictions import MeanErrors, Predictions
from runner.metrics.rows import Rows


@dataclass(eq=False)
class Sample:
    """One model's predictions on one subset of each split."""

    rows: Rows
    predictions: Predictions
    # What users' metrics warned of, by the split's position in the batch.
    warnings: dict[int, list[str]] = field(default_factory=dict, init=False)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.rows.predicted(self.predictions)

    @cached_property
    def _errors(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rows.errors(self.predictions)

    @property
    def absolute_error(self) -> np.ndarray:
        return self._errors[0]

    @property
    def squared_error(self) -> np.ndarray:
        return self._errors[1]

    @cached_property
    def mean_errors(self) -> MeanErrors:
        return self.rows.mean_errors(self.predictions)

    @cached_property
    def hits(self) -> np.ndarray:
        """For each class, the weight of the rows that are rightly given it."""
        return self.rows.count_by_class(self.rows.actual, self.rows.actual == self.predicted)

    @cached_property
    def calls(self) -> np.ndarray:
        """For each class, the weight of the rows that are given it."""
        return self.rows.count_by_class(self.predicted)

    def over_classes(self, by_class: np.ndarray) -> np.ndarray:
        """The positive class's value or, for more than two classes, the mean where defined."""
        if self.rows.truth.positive is not None:
            return by_class[:, self.rows.truth.positive]
        return mean_where_defined(by_class)


def mean_where_defined(by_class: np.ndarray) -> np.ndarray:
    undefined = np.isnan(by_class)
    if not undefined.any():
        return by_class.sum(axis=1) / by_class.shape[1]
    return np.where(undefined, 0.0, by_class).sum(axis=1) / (~undefined).sum(axis=1)
