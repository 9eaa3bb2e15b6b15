"""A table of text, as the terminal, the page and a paper show it."""

import math
import re
from typing import Any, NamedTuple

import pandas as pd

from runner.findings.finding import number
from runner.models import BASELINE
from runner.report.run import Run

DIGITS = 4
MANY_MODELS = 8  # beyond which less is shown of each


class View(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1  # leading columns of text, as against numbers
    in_terminal: bool = True
    name: str = ""  # of its file, where the title would not do

    @property
    def file_name(self) -> str:
        return self.name or "_".join(re.findall("[a-z0-9]+", self.title.lower())[:5])


def axis_name(run: Run) -> str:
    study = run.study
    return study.param or str(study.axis).replace("train_size", "training size")


def has_moved_sizes(run: Run) -> bool:
    """Whether `train_fraction` places the sizes. With a horizon, it is near 1 for them all."""
    return "train_fraction" in run.tables["summary"] and not run.study.timed


def show(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    # In a column, digits compare more easily than "456.7 million" and "1.179 billion".
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e13 else number(value, DIGITS)


def show_place(value: Any) -> str:
    """A value of the axis, with no padding zeros."""
    return f"{value:g}" if isinstance(value, float) else str(value)


def span(low: float | None, high: float | None) -> str:
    if low is None or high is None or math.isnan(low):
        return "–"
    return f"{number(low)} to {number(high)}"


def cells(table: pd.DataFrame) -> list[list[str]]:
    return [[show(value) for value in row] for row in table.to_numpy(object).tolist()]


def fitted_only(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["model"] != BASELINE]
