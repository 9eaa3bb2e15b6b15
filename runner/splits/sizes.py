"""Training sizes as users write them, and as whole rows."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from runner.errors import InputError

MAX_SIZES = 1000
Size = int | float  # a row count, or a fraction


def parse_sizes(sizes: Any, key: str) -> list[Size]:
    """Distinct, rising sizes from "first:last:step", a list or a single size."""
    try:
        if isinstance(sizes, str) and ":" in sizes:
            first, last, step = map(_exact, sizes.split(":"))
            count = int((last - first) // step) + 1 if step > 0 and last >= first else 0
            numbers = [first + index * step for index in range(min(count, MAX_SIZES + 1))]
        elif isinstance(sizes, str):
            numbers = [_exact(size) for size in sizes.strip("[]").split(",")]
        else:
            numbers = [_exact(size) for size in (sizes if isinstance(sizes, Iterable) else [sizes])]
    except (InvalidOperation, ValueError, TypeError):
        numbers = []
    if not 0 < len(numbers) <= MAX_SIZES:
        raise InputError(
            f"{key}: {sizes!r} does not give 1 to {MAX_SIZES} sizes. "
            "Write 0.8, [0.6,0.8] or first:last:step, as in 0.5:0.95:0.05."
        )
    for number in numbers:
        if not number.is_finite() or number <= 0 or (number > 1 and number != int(number)):
            raise InputError(
                f"{key}: {number} is neither a fraction between 0 and 1 nor a whole number of rows."
            )
    if min(numbers) <= 1 < max(numbers) and 1 not in numbers:
        raise InputError(f"{key}: {sizes!r} mixes fractions and row counts. Use one kind.")
    return [int(number) if number > 1 else float(number) for number in sorted(set(numbers))]


def training_count(size: Size, n_rows: int, key: str, n_groups: int | None = None) -> int:
    """floor(size × n) in exact arithmetic, in rows or, given their number, in groups."""
    total, unit = (n_rows, "row") if n_groups is None else (n_groups, "group")
    count = size * total // n_rows if isinstance(size, int) else int(_exact(size) * total)
    if count >= total:
        raise InputError(
            f"{key}: {size} leaves no test row of {n_rows}. "
            f"Use a fraction below 1, or at most {n_rows - 1} rows."
        )
    if count < 1:
        raise InputError(
            f"{key}: {size} of {total} {unit}s leaves no training {unit}. Use a larger size."
        )
    return count


def _exact(number: Any) -> Decimal:
    # Twelve digits drop float noise such as 0.8999999999999999.
    return Decimal(f"{float(number):.12g}")
