"""What a metric is, and the register of the built-in ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from runner.data import Task
from runner.metrics.sample import Sample

Compute = Callable[[Sample], np.ndarray]
Needs = Literal["values", "scores", "probabilities", "estimator"]
# Where `Predictions` holds each of those.
FIELDS = {"scores": "scores", "probabilities": "probabilities", "estimator": "fitted"}


@dataclass(frozen=True)
class Metric:
    name: str
    task: Task
    higher_is_better: bool = False
    lowest: float | None = 0.0
    highest: float | None = None
    needs: Needs = "values"
    default: bool = False
    title: str = ""
    undefined_when: str = "it cannot be computed on those rows"
    # Where the mean over splits misleads: the loss to average instead, and how it becomes this.
    pooled_from: Literal["mse", "mae"] | None = None
    pooled_as: Literal["root", "relative", "explained"] | None = None
    # Where it is a mean over rows, each row's term; where a proportion, the number of trials.
    by_row: Compute | None = None
    trials: Compute | None = None
    compute: Compute | None = None  # absent in a metric that was read from a stored run
    # What it uses where a model has it. With "decisions", scores are the decision function's.
    also: Sequence[str] = ()

    @property
    def asks(self) -> set[str]:
        """What an engine should work out for it."""
        return {self.needs, *self.also}

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def perfect(self) -> float | None:
        return self.highest if self.higher_is_better else self.lowest

    def describe(self) -> dict[str, Any]:
        plain = {key: value for key, value in vars(self).items() if not callable(value)}
        return plain | {"also": list(self.also)}


METRICS: dict[str, Metric] = {}


def metric(task: Task, **traits: Any) -> Callable[[Compute], Compute]:
    """Register a function of a `Sample`, under its own name, as a metric."""

    def register(compute: Compute) -> Compute:
        METRICS[compute.__name__] = Metric(compute.__name__, task, compute=compute, **traits)
        return compute

    return register


def score(metrics: Sequence[Metric], sample: Sample) -> np.ndarray:
    """An array of (splits, metrics). A metric is NaN if the model lacks what it needs."""
    values = np.full((len(sample.rows.count), len(metrics)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for column, each in enumerate(metrics):
            given = (
                each.needs == "values"
                or getattr(sample.predictions, FIELDS[each.needs]) is not None
            )
            if each.compute and given:
                values[:, column] = each.compute(sample)
    values[np.isinf(values)] = np.nan
    return values
