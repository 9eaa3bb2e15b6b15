"""A finding: an answer or a problem, in plain words with its numbers."""

import math
from typing import Any, Literal, TypedDict

import numpy as np

Level = Literal["info", "warning"]


class Finding(TypedDict):
    code: str
    level: Level
    model: str | None
    message: str
    numbers: dict[str, Any]


def finding(code: str, level: Level, model: str | None, message: str, **numbers: Any) -> Finding:
    plain = {name: _plain(value) for name, value in numbers.items()}
    return Finding(code=code, level=level, model=model, message=message, numbers=plain)


def number(value: float, digits: int = 3) -> str:
    """Significant digits, but whole numbers in full, and no exponent at everyday sizes."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if not -5 < magnitude < 7:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - magnitude, 0)}f}"


def beside(value: float, other: float) -> str:
    """A number that reads 0 if it is only rounding beside another, as an exact fit's error is."""
    return number(0.0 if abs(value) < 1e-12 * abs(other) else value)


def listed(names: list[Any], most: int = 6) -> str:
    """As in a sentence: "a, b and c"."""
    words = [str(name) for name in names[:most]]
    if len(names) > most:
        words.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def by_reason(left_out: dict[str, str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for column, reason in left_out.items():
        columns.setdefault(reason, []).append(column)
    return columns


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
