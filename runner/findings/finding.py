"""A finding: an answer or a problem, in plain words with its numbers."""

import math
from typing import Any, Literal, TypedDict

import numpy as np

Level = Literal["info", "warning"]
LARGE = {2: "million", 3: "billion", 4: "trillion"}  # by the power of 1,000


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
    """Significant digits, as in 0.0123, 12,345 and 12.3 million. Only extremes get an exponent."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if name := LARGE.get(magnitude // 3):
        return f"{number(value / 1000 ** (magnitude // 3), digits)} {name}"
    if not -5 < magnitude < 6:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - magnitude, 0)}f}"


def beside(value: float, other: float) -> str:
    """A number that reads 0 if it is only rounding beside another, as an exact fit's error is."""
    return number(unless_rounding(value, other))


def unless_rounding(value: float, other: float) -> float:
    return 0.0 if abs(value) < 1e-12 * abs(other) else value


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
