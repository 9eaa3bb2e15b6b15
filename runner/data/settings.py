"""The `dataset.*` keys."""

from dataclasses import dataclass
from typing import Any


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
    time: str | None = None
    positive: str | None = None
    missing: list[str] | None = None
    sheet: str | None = None
