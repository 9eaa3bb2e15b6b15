"""The `dataset.*` keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from runner.errors import InputError, suggest

T = TypeVar("T")


@dataclass
class DatasetConfig:
    source: str = "file"  # file, openml, or the name of a bundled table
    name: str | None = None  # shown in reports; for openml, the data set's name or id
    path: str | None = None
    target: str | None = None
    task: str | None = None
    features: list[str] | None = None
    drop: list[str] | None = None
    columns: dict[str, Any] | None = None  # column: a transform, or a list of them
    group: str | None = None
    time: Any = None  # a column, or a list of a date and a time-of-day column
    weight: str | None = None
    fold: str | None = None
    test_path: str | None = None
    positive: str | None = None
    missing: Any = None  # markers for all columns, or lists of them by column
    max_levels: int | None = None
    other_targets: list[str] | None = None  # those of a multirun's other jobs; never features
    sheet: str | None = None
    # Each of these is worked out from the file, and asked for when the file is ambiguous.
    encoding: str | None = None
    separator: str | None = None  # comma, semicolon, tab, bar, spaces, or one character
    header: str | None = None  # the row that holds the names, or "none"
    decimal: str | None = None  # point or comma
    date_order: str | None = None  # what comes first: day, month or year


def choose(key: str, value: object, options: Mapping[str, T]) -> T:
    """The option that a setting names, in any letter case."""
    if (spelling := str(value).strip().casefold()) not in options:
        raise InputError(f'{key}: "{value}" is not valid. {suggest(value, options)}')
    return options[spelling]
