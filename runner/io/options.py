"""The settings that say how a file is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from runner.errors import InputError, suggest

T = TypeVar("T")
DEFAULT_MAX_BYTES = 4 << 30


@dataclass(frozen=True)
class ReadOptions:
    """The `dataset.*` keys of the same names. Those that are None are worked out from the file."""

    target: str | None = None  # a column to expect, which shows the sheet and the header row
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    max_bytes: int = DEFAULT_MAX_BYTES
    # For a test file or new rows. The settings were made for the training file, so what this
    # file shows comes first; and its cells stay text, to be typed as the training file's were.
    second_file: bool = False

    def check_size(self, name: str, size: float) -> None:
        if size > self.max_bytes:
            raise InputError(
                f"limits.file_bytes: {name} holds about {size:,.0f} bytes or more, over the limit "
                f"of {self.max_bytes:,}. Raise limits.file_bytes if this machine has the memory."
            )


def choose(key: str, value: object, options: Mapping[str, T]) -> T:
    """The option that a setting names, in any letter case."""
    if (spelling := str(value).strip().casefold()) not in options:
        raise InputError(f'{key}: "{value}" is not valid. {suggest(value, options)}')
    return options[spelling]
