"""The `budget` key: a limit on a whole run's time."""

import re
from datetime import timedelta
from typing import Any

from runner.errors import InputError

UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
DURATION = re.compile(rf"(\d+\.?\d*|\.\d+)(e[-+]?\d+)? *({'|'.join(UNITS)})")
# What is kept back from the fits, for the estimates and the report.
KEPT_SHARE, MOST_KEPT_SECONDS = 0.1, 20


def budget_seconds(budget: Any) -> float | None:
    if budget is None:
        return None
    found = DURATION.fullmatch(
        str(budget.total_seconds() if isinstance(budget, timedelta) else budget)
    )
    if not found or not (amount := float(found[1] + (found[2] or ""))):
        raise InputError(f"budget: {budget} is not a length of time, such as 90s, 10m or 2h.")
    return amount * UNITS[found[3]]


def deadline(budget: Any, started: float) -> float | None:
    """When fitting must end, as `time.time()` gives it."""
    if (seconds := budget_seconds(budget)) is None:
        return None
    return started + seconds - min(KEPT_SHARE * seconds, MOST_KEPT_SECONDS)
