"""A study: models × splits of a dataset, and an axis."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from runner.data import Dataset, Task
from runner.metrics import Metric, Truth, supporting_metrics
from runner.models import Model
from runner.splits import Plan, Point, Structure, given_source, periods

T = TypeVar("T")
UNSET: Any = None


@dataclass
class StudyConfig:
    """The `study.*` keys."""

    kind: str = "split_sweep"
    sizes: Any = "0.5:0.95:0.05"
    train_size: Any = 0.75
    repeats: Any = 1
    folds: Any = 5
    shuffle: bool = True
    param: str | None = None
    values: Any = None
    measure_leaks: bool = False
    cv: Any = None
    gap: Any = None
    window: Any = None
    horizon: Any = None
    origins: Any = None
    unit: Any = "rows"
    permutations: Any = 1000
    columns: Any = None

    def __post_init__(self) -> None:
        if isinstance(self.cv, Iterator):  # several studies may read it
            self.cv = list(self.cv)


class Cache:
    """Values that are worked out once. Each process fills its own."""

    @cached_property
    def cache(self) -> dict[Hashable, Any]:
        return {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = make()
        return self.cache[key]


@dataclass(frozen=True, eq=False)
class Study(Cache):
    axis: str | None
    plan: Plan
    models: tuple[Model, ...]
    values: tuple[Any, ...] = ()  # of an axis that runs over models, not over the plan's points
    param: str | None = None
    diagnostics: bool = False  # report the predictions themselves
    fixed_test: bool = False  # a repeat's test rows are the same all along the axis
    follow_ups: tuple[str, ...] = ()  # "leaks" and "sizes"
    column_sets: dict[str, list[str]] = field(default_factory=dict)  # as in `StudyInfo`
    # A study's own function leaves the rest to `build_study`.
    data: Dataset = UNSET
    options: StudyConfig = UNSET
    metrics: tuple[Metric, ...] = ()
    costs: dict[str, float] | None = None
    seed: int = 0
    engine: str = "auto"

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.data)

    @cached_property
    def structure(self) -> Structure:
        """What splits within the training rows must respect."""
        return Structure.of(self.data)._replace(gap=self.options.gap)

    @cached_property
    def info(self) -> "StudyInfo":
        data, plan = self.data, self.plan
        deviation = data.y - np.average(data.y, weights=data.weights)
        losses = {"mse": deviation**2, "mae": np.abs(deviation)}
        on_axis = plan.points[:-1] if plan.reference else plan.points
        return StudyInfo(
            task=data.task,
            n_rows=data.n_rows,
            axis=self.axis,
            param=self.param,
            values=list(self.values or (point.value for point in on_axis)),
            points=plan.points,
            models=[(model.label, model.point) for model in self.models],
            metrics=self.metrics,
            splits=plan.description,
            shuffled=plan.shuffled,
            grouped=data.groups is not None,
            timed=data.time is not None,
            fixed_test=self.fixed_test,
            diagnostics=self.diagnostics,
            spread={
                name: float(np.average(loss, weights=data.weights)) for name, loss in losses.items()
            },
            grids={
                model.label: {name: list(map(str, values)) for name, values in model.grids.items()}
                for model in self.models
                if model.grids
            },
            costs=self.costs,
            unit=self.options.unit,
            given=given_source(data, self.options.cv) is not None,
            sides_overlap=plan.sides_overlap,
            split_notes=[list(note) for note in plan.notes],
            reference=plan.reference,
            column_sets=self.column_sets,
            periods=None if data.time is None else periods(plan, data.time),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent their splits, so they need no plan."""
        options = StudyConfig(gap=self.options.gap)
        state = vars(self) | {"info": self.info, "plan": None, "options": options}
        local = ("cache", "truth", "structure")
        return {name: value for name, value in state.items() if name not in local}


@dataclass(frozen=True)
class StudyInfo:
    """The shape of a study's scores, in plain values that a run folder can hold."""

    task: Task
    n_rows: int
    axis: str | None
    param: str | None
    values: list[Any]  # along the axis
    points: tuple[Point, ...]
    models: list[tuple[str, int | None]]  # a label, and its place if the axis runs over models
    metrics: tuple[Metric, ...]
    splits: str
    shuffled: bool  # the splits are drawn at random from the whole table
    grouped: bool
    timed: bool
    fixed_test: bool
    diagnostics: bool
    spread: dict[str, float]  # the MSE and MAE of predicting the whole table's mean
    grids: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # by model and parameter
    costs: dict[str, float] | None = None  # of a false positive and a false negative
    unit: str = "rows"  # what whole-number sizes count
    given: bool = False  # the user gave the splits
    sides_overlap: bool = False  # a given split has a row or a group on both sides
    split_notes: list[list[str]] = field(default_factory=list)  # a code, a level and a message
    reference: str | None = None  # as in `Plan`
    # In an ablation, the columns that each value of the axis leaves out. The first leaves none.
    column_sets: dict[str, list[str]] = field(default_factory=dict)
    # With time, each split's first and last training and test times, as ranks. It is not stored.
    periods: np.ndarray | None = field(default=None, compare=False)

    @property
    def axis_points(self) -> range:
        """The points that get estimates: all but a reference."""
        return range(len(self.points) - bool(self.reference))

    @property
    def lead(self) -> Metric:
        return self.metrics[0]

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for label, _ in self.models))

    @cached_property
    def scored(self) -> tuple[Metric, ...]:
        """The user's metrics, then those that only the analysis reads."""
        return self.metrics + supporting_metrics(self.task)

    @cached_property
    def support(self) -> dict[str, int]:
        """The column of each supporting metric."""
        columns = range(len(self.metrics), len(self.scored))
        return {self.scored[column].name: column for column in columns}

    def leaves_one_out(self, point: int) -> bool:
        return self.points[point].value == "loo" or self.points[point].folds == self.n_rows

    def judged_by_rows(self, point: int) -> bool:
        """Whether estimates must come from the test rows, for want of several sizable splits."""
        single = self.points[point].repeats * self.points[point].folds == 1
        return single or self.leaves_one_out(point)

    def describe(self) -> dict[str, Any]:
        stored = [name for name in self.__dataclass_fields__ if name != "periods"]
        return {name: getattr(self, name) for name in stored} | {
            "points": [asdict(point) for point in self.points],
            "models": [list(model) for model in self.models],
            "metrics": [metric.describe() for metric in self.metrics],
        }

    @classmethod
    def from_description(cls, described: dict[str, Any]) -> "StudyInfo":
        rebuilt: dict[str, Any] = {
            "points": tuple(Point(**point) for point in described["points"]),
            "metrics": tuple(Metric(**metric) for metric in described["metrics"]),
        }
        return cls(**(described | rebuilt))
