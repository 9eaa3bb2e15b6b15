"""`dataset.columns`: transforms by column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.data.dataset import Scaling
from runner.errors import InputError
from runner.io.options import choose
from runner.io.table import Cells, Table

SCALINGS: tuple[Scaling, ...] = ("standardise", "min-max", "mean-normalise")
STEPS = {step: step for step in ("log", "one-hot", *SCALINGS)}
ALIASES = {"minmax": "min-max", "onehot": "one-hot", "meannormalise": "mean-normalise"}


@dataclass(frozen=True)
class Transform:
    log: bool = False
    one_hot: bool = False
    scaling: Scaling | None = None


NO_TRANSFORM = Transform()


def parse_transforms(table: Table, columns: dict[str, Any] | None) -> dict[str, Transform]:
    """The transforms, by the table's own column names."""
    return {
        table.find("dataset.columns", name).name: _parse(f"dataset.columns.{name}", steps)
        for name, steps in (columns or {}).items()
        if steps is not None
    }


def take_log(cells: Cells, values: np.ndarray) -> np.ndarray:
    if (undefined := values <= 0).any():
        raise cells.error(undefined, "has no logarithm", "Remove log from dataset.columns.")
    return np.log(values)


def _parse(key: str, given: Any) -> Transform:
    steps = set()
    for step in [given] if isinstance(given, str) or not np.iterable(given) else given:
        spelling = str(step).casefold().replace("_", "-").replace("ize", "ise")
        steps.add(choose(key, ALIASES.get(spelling, spelling), STEPS))
    scalings = [scaling for scaling in SCALINGS if scaling in steps]
    if len(scalings) > 1 or ("one-hot" in steps and len(steps) > 1):
        raise InputError(
            f"{key}: {' and '.join(sorted(steps))} do not combine. "
            "Use one-hot alone, or log and at most one scaling."
        )
    return Transform("log" in steps, "one-hot" in steps, scalings[0] if scalings else None)
