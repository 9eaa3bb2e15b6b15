"""What is fitted on each split."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import ParameterGrid

from runner.data import Task
from runner.models import parameters
from runner.models.encoding import Encoding
from runner.models.searches import grids_inside

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Saved:
    """Predictions that already exist, standing in for an estimator."""

    values: np.ndarray


class Parts(NamedTuple):
    """A model's pipeline for one dataset, and the same as some steps and an estimator."""

    pipeline: Any
    steps: tuple[Any, ...]
    estimator: Any
    encoding: Encoding | None = None  # does the work of the steps, if they are the usual ones
    stopped_by: str | None = None  # the step that keeps the faster engines from the estimator


@dataclass(frozen=True, eq=False)
class Model:
    label: str
    source: Any  # the estimator or pipeline, as the user or a model's file gave it
    preprocess: bool = False  # impute and encode `Dataset.matrix`; otherwise X goes as it is
    scale: bool = False
    from_yaml: bool = False
    grid: Mapping[str, list[Any]] = field(default_factory=dict)  # tuned inside each training set
    curve: tuple[str, list[Any]] | None = None  # what a validation curve varies by default
    point: int | None = None  # its place on an axis that runs over models
    dropped: tuple[str, ...] = ()  # the columns that it does without
    parts: Parts | None = None  # set once the data are known

    @property
    def pipeline(self) -> Any:
        """All that is fitted, as one scikit-learn estimator."""
        return self.parts.pipeline if self.parts else self.source

    @property
    def steps(self) -> tuple[Any, ...]:
        """The pipeline's transformers that come before `estimator`."""
        return self.parts.steps if self.parts else ()

    @property
    def estimator(self) -> Any:
        """What engines look at."""
        return self.parts.estimator if self.parts else self.source

    @property
    def encoding(self) -> Encoding | None:
        return self.parts.encoding if self.parts else None

    @property
    def stopped_by(self) -> str | None:
        return self.parts.stopped_by if self.parts else None

    @property
    def preparation(self) -> Hashable:
        """Equal for models whose estimators get the same rows."""
        return self.preprocess, self.encoding.key if self.encoding else tuple(map(id, self.steps))

    @property
    def grids(self) -> dict[str, list[Any]]:
        """Its own grid, and those of the searches inside it."""
        return grids_inside(self.source) | dict(self.grid)

    def fingerprint(self) -> str:
        """A hash of all that decides its predictions on given data, which stored scores go by."""
        decisive = self.source, self.preprocess, self.scale, self.dropped, dict(self.grid)
        return str(joblib.hash(decisive, "sha1"))

    def without(self, columns: Iterable[str]) -> "Model":
        """A copy that does not get these columns, named as in `Feature.column`."""
        return replace(self, dropped=tuple(sorted({*self.dropped, *columns})), parts=None)

    def with_params(self, params: Mapping[str, Any], key: str) -> "Model":
        """A copy with these parameters. `key` is where the user set them."""
        source = clone(self.source)
        if params:
            named = {self.full_name(name, key): value for name, value in params.items()}
            source.set_params(**{name: clone(value, safe=False) for name, value in named.items()})
        if self.from_yaml:
            parameters.respell(source)
        parameters.check_values(source, key)
        return replace(self, source=source, parts=None)

    def full_name(self, param: str, key: str) -> str:
        return parameters.full_name(self.source, param, self.label, key)

    @cached_property
    def candidates(self) -> list[tuple[dict[str, Any], "Model"]]:
        """Each setting of the grid, with the untuned model that it gives."""
        plain, key = replace(self, grid={}), f"models.{self.label}.tune"
        grid = ParameterGrid({name: list(values) for name, values in self.grid.items()})
        return [(params, plain.with_params(params, key)) for params in grid]


def baseline(task: Task) -> Model:
    """The training mean, or the commonest class."""
    return Model(BASELINE, DummyRegressor() if task == "regression" else DummyClassifier())
