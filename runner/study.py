"""The shape of a study's scores, in plain values that a run folder can hold."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from runner.data import Task
from runner.metrics import Metric, supporting_metrics
from runner.splits import Point


@dataclass(frozen=True)
class StudyInfo:
    task: Task
    n_rows: int
    axis: str | None
    param: str | None
    values: list[Any]  # along the axis
    points: tuple[Point, ...]
    models: list[tuple[str, int | None]]  # a label, and its place if the axis runs over models
    metrics: tuple[Metric, ...]
    splits: str
    shuffled: bool
    grouped: bool
    timed: bool
    fixed_test: bool
    diagnostics: bool
    spread: dict[str, float]  # the MSE and MAE of predicting the whole table's mean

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
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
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
