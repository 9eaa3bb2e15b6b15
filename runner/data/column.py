"""One typed column."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

Kind = Literal["number", "category", "date"]
EXACT_INTEGERS = 2**53  # beyond this, floats skip whole numbers


@dataclass(frozen=True, eq=False)
class Column:
    kind: Kind
    values: np.ndarray  # numbers, days since 1970, or positions in `levels`
    levels: Any = None  # Arrow text in no order; "" stands for a blank
    note: str | None = None  # how it was read, when that is not obvious
    n_marked: int = 0  # the cells that dataset.missing blanked
    # What its cells showed of how they are written. New rows are read the same way.
    unit: str = ""
    decimal: str | None = None
    date_order: str | None = None
    by_value: bool = False  # a category of numbers, in which 1 and 1.0 are one level

    @property
    def blank(self) -> np.ndarray:
        if self.kind != "category":
            return np.isnan(self.values)
        return self.values == self.levels.index("").as_py()


def in_order(levels: Any, codes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A category's sorted levels, and each row's position among them."""
    order = pc.sort_indices(levels).to_numpy().astype(np.int64)
    return levels.take(order).to_pylist(), np.argsort(order)[codes]


def ranks(column: Column) -> np.ndarray:
    """Each row's position among the sorted values."""
    if column.kind == "category":
        return in_order(column.levels, column.values)[1]
    return np.unique(column.values, return_inverse=True)[1]


def is_whole(values: np.ndarray) -> bool:
    """Whether no number has a fraction."""
    parts = (values[:64], values) if values.dtype.kind == "f" else ()
    return not any((np.abs(part - np.rint(part)) > 0).any() for part in parts)
