"""The `dataset.*` keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from runner.errors import InputError
from runner.io.options import ReadOptions

FILE_KEYS = ("target", "sheet", "encoding", "separator", "header", "decimal", "date_order")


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

    def read_options(self, max_bytes: int) -> ReadOptions:
        return ReadOptions(**{key: getattr(self, key) for key in FILE_KEYS}, max_bytes=max_bytes)


@contextmanager
def prefix_errors(key: str) -> Iterator[None]:
    """Start the message of any bad input in the block with `key`."""
    try:
        yield
    except InputError as error:
        message = str(error).removeprefix("dataset.path: ").removeprefix(f"{key}: ")
        raise InputError(f"{key}: {message}") from error
