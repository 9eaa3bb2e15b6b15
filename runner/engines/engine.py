"""The contract between the loop and the engines."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from runner.data import Dataset
from runner.metrics import AllBut, Metric, Predictions, Rows, Truth
from runner.metrics.ranking import roc_auc
from runner.models import Model, from_sklearn
from runner.splits import Split

T = TypeVar("T")
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
NOT_DENSE = "X is not dense and finite"


class Remembering:
    @cached_property
    def cache(self) -> dict[Hashable, Any]:
        return {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = make()
        return self.cache[key]


@dataclass(frozen=True, eq=False)
class Workspace(Remembering):
    """What all fits of a study share. Each process fills its own cache."""

    data: Dataset
    metrics: tuple[Metric, ...]
    seed: int = 0
    sklearn_only: bool = False
    keeps_scores: bool = False  # for ROC plots, whichever the metrics are

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, (self.data, self.metrics, self.seed, self.sklearn_only, self.keeps_scores)

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.data)

    def needs(self, split: Split) -> set[str]:
        plotted = {"scores"} if self.keeps_scores and split.repeat == 0 else set()
        # Other metrics of scores, as scikit-learn has them, prefer decisions to probabilities.
        ranks = any(each.needs == "scores" and each.compute is not roc_auc for each in self.metrics)
        return (
            {metric.needs for metric in self.metrics}
            | plotted
            | ({"decisions"} if ranks else set())
        )

    @cached_property
    def plain_matrix(self) -> np.ndarray | None:
        """The user's X as scikit-learn would convert it, if it is dense, numeric and finite."""
        table = self.data.original
        if isinstance(table, pd.DataFrame):
            if not all(isinstance(t, np.dtype) and t.kind in "fiub" for t in table.dtypes):
                return None
            table = table.to_numpy(np.result_type(*table.dtypes))
        dense = isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "fiub"
        return table if dense and np.isfinite(table).all() else None

    def dense_matrix(self, model: Model) -> np.ndarray | None:
        """What this model's rows are made from, unless that is beyond the faster engines."""
        matrix = self.data.matrix if model.preprocess else self.plain_matrix
        return matrix if isinstance(matrix, np.ndarray) else None

    def beyond_float32(self, model: Model) -> str | None:
        """Why this model's rows cannot go to a tree unchecked, if they cannot."""
        matrix = self.dense_matrix(model)
        if matrix is None:
            return NOT_DENSE
        largest = self.once(("largest", model.preprocess), lambda: _largest(matrix))
        return "X overflows float32" if largest > LARGEST_FLOAT32 else None

    def beyond_float64(self, model: Model) -> str | None:
        """Why scikit-learn would not get this model's rows as finite float64, if it would not."""
        matrix = self.dense_matrix(model)
        if matrix is None:
            return NOT_DENSE
        narrow = matrix.dtype.kind == "f" and matrix.dtype != np.float64
        return f"scikit-learn fits {matrix.dtype} at that precision" if narrow else None

    def split_seed(self, split: Split) -> int:
        return int(
            np.random.SeedSequence([self.seed, split.repeat, split.fold]).generate_state(1)[0]
        )


@dataclass(frozen=True, eq=False)
class Batch(Remembering):
    """Splits that are handled together, and what the models share on them."""

    workspace: Workspace
    splits: Sequence[Split]
    threads: int = 1  # that an engine may use

    @cached_property
    def train(self) -> Rows:
        splits, n_rows = self.splits, self.workspace.data.n_rows
        if len(splits) > 1 and all(split.n_train + split.n_test == n_rows for split in splits):
            return AllBut(self.test, lambda: (split.train for split in splits))
        return Rows.of(self.workspace.truth, [split.train for split in splits])

    @cached_property
    def test(self) -> Rows:
        return Rows.of(self.workspace.truth, [split.test for split in self.splits])

    @property
    def singles(self) -> Sequence["Batch"]:
        """A batch for each split."""
        return [self] if len(self.splits) == 1 else self._singles

    @cached_property
    def _singles(self) -> list["Batch"]:
        return [self.part(member, member + 1) for member in range(len(self.splits))]

    def part(self, start: int, stop: int) -> "Batch":
        whole = stop - start == len(self.splits)
        return self if whole else replace(self, splits=self.splits[start:stop])

    @property
    def split(self) -> Split:
        """The only split, for an engine that takes one at a time."""
        (split,) = self.splits
        return split


class Stack(Batch):
    """Splits of a small table that are fitted one by one and, as that is quicker, scored together.

    A split's scores are the same to the bit in a stack of any size.
    """

    @cached_property
    def train(self) -> Rows:
        return Rows.over_all(self.workspace.truth, [split.train for split in self.splits])

    @cached_property
    def test(self) -> Rows:
        return Rows.over_all(self.workspace.truth, [split.test for split in self.splits])


class Fitted(NamedTuple):
    predictions: Predictions
    chosen: dict[str, Any] | None = None  # the parameters that tuning picked


@dataclass(frozen=True)
class Engine:
    """An engine reproduces a model's whole pipeline, or says why it cannot."""

    name: str
    summary: str
    # Results for the models of one family, in their order.
    fit: Callable[[Sequence[Model], Batch], Iterator[Fitted]]
    # Why not; an empty string if the model is simply not of this engine's kind.
    decline: Callable[[Model, Workspace], str | None] = lambda model, workspace: None
    # Models with equal keys share work, and are fitted in one call.
    family: Callable[[Model], Hashable] = id
    batched: bool = False  # takes many splits at once
    takes_stacks: bool = False  # in one call, though it fits split by split
    threaded: bool = False  # can keep the batch's threads busy


def _largest(matrix: np.ndarray) -> float:
    return max(float(np.nanmax(matrix)), -float(np.nanmin(matrix)))


def is_stock_class(estimator: Any, *names: str) -> bool:
    """By name, so that scikit-learn's slower modules need not be imported to ask."""
    return type(estimator).__name__ in names and from_sklearn(estimator)


def other_params(model: Model, estimator: Any, *varied: str) -> Hashable:
    """A family key: the model's preprocessing, and all parameters but these."""
    params = {key: value for key, value in estimator.get_params().items() if key not in varied}
    return model.preparation, repr((type(estimator), params))
