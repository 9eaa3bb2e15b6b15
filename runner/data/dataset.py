"""A table that is ready for a study: features, target and the structure among its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

Task = Literal["regression", "classification"]
Scaling = Literal["standardise", "min-max", "mean-normalise"]


@dataclass(frozen=True)
class Feature:
    """One column of `Dataset.matrix`."""

    name: str
    kind: Literal["number", "category", "date"] = "number"
    levels: tuple[str, ...] = ()  # of a category, sorted; the column holds positions in it
    scaling: Scaling | None = None  # from dataset.columns; fitted inside each split
    column: str = ""  # the source column, which a date's features share; `name` by default

    def __post_init__(self) -> None:
        if not self.column:
            object.__setattr__(self, "column", self.name)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Nothing here is learned from the rows, so all of it can be shared between splits."""

    name: str
    target: str
    task: Task
    y: np.ndarray  # float64 values, or int64 positions in `classes`
    matrix: Any  # float64, NaN for a missing number; CSR if the caller's X was sparse
    features: tuple[Feature, ...]
    rows: np.ndarray  # each row's position in the source table, from 0
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))  # sorted as by np.unique
    positive: int | None = None  # a position in `classes`, when there are two
    raw: Any = None  # the caller's own X, for estimators that are used as they are
    groups: np.ndarray | None = None  # codes from 0, in the order of np.unique
    time: np.ndarray | None = None  # ranks from 0; equal times share one
    times: np.ndarray | None = None  # what `time` ranks: datetime64[us] or float64
    weights: np.ndarray | None = None  # float64, none negative
    fold: np.ndarray | None = None  # each row's test fold, from 0; -1 is never tested
    is_test: np.ndarray | None = None  # the fixed test rows, which follow the training rows
    group_name: str | None = None
    time_name: str | None = None
    weight_name: str | None = None
    fold_name: str | None = None
    max_levels: int | None = None  # a category's rarer levels are pooled inside each split
    left_out: dict[str, str] = field(default_factory=dict)  # column: why
    dropped_rows: dict[str, int] = field(default_factory=dict)  # why: how many
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)  # left-out ids that repeat
    row_names: np.ndarray | None = None  # codes that differ where a left-out name or ticket does
    notes: tuple[str, ...] = ()  # how the file was read, in sentences

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @cached_property
    def labels(self) -> np.ndarray:
        """The target as the user knows it, and as estimators are fitted on it."""
        return self.classes[self.y] if self.task == "classification" else self.y

    @cached_property
    def original(self) -> Any:
        """The features for an estimator that does its own preprocessing."""
        if self.raw is not None:
            return self.raw
        return pd.DataFrame(
            {
                feature.name: np.array(feature.levels)[column.astype(int)]
                if feature.levels
                else column
                for feature, column in zip(self.features, self.matrix.T, strict=True)
            }
        )

    def subset(self, keep: np.ndarray) -> "Dataset":
        """The same dataset with only the rows at the positions `keep`."""

        def recoded(codes: np.ndarray | None) -> np.ndarray | None:
            return None if codes is None else np.unique(codes[keep], return_inverse=True)[1]

        def kept(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[keep]

        fold = kept(self.fold)
        if fold is not None:
            fold = np.where(fold < 0, -1, np.searchsorted(np.unique(fold[fold >= 0]), fold))
        return replace(
            self,
            y=self.y[keep],
            matrix=self.matrix[keep],
            rows=self.rows[keep],
            raw=None if self.raw is None else take_rows(self.raw, keep),
            groups=recoded(self.groups),
            time=recoded(self.time),
            times=kept(self.times),
            weights=kept(self.weights),
            fold=fold,
            is_test=kept(self.is_test),
            row_names=kept(self.row_names),
            identifiers={name: codes[keep] for name, codes in self.identifiers.items()},
        )

    def fingerprint(self) -> str:
        """A hash of everything in the data that decides results."""
        names = [(feature.name, *feature.levels) for feature in self.features]
        matrix = self.matrix if sparse.issparse(self.matrix) else np.ascontiguousarray(self.matrix)
        parts = (matrix, self.y, self.groups, self.time, repr((names, self.classes.tolist())))
        more = (self.times, self.weights, self.fold, self.is_test, self.max_levels)
        return str(joblib.hash((parts, more), hash_name="sha1"))

    def describe(self) -> dict[str, Any]:
        """What was understood, as plain values: printed before fitting and stored with the run."""
        columns: dict[str, list[str]] = {}
        for feature in self.features:
            columns.setdefault(feature.kind, []).append(feature.name)
        classes = self.classes.tolist()
        return {
            "name": self.name,
            "rows": self.n_rows,
            "target": self.target,
            "task": self.task,
            "classes": classes,
            "positive": None if self.positive is None else classes[self.positive],
            "columns": columns,
            "group": self.group_name,
            "time": self.time_name,
            "weight": self.weight_name,
            "fold": self.fold_name,
            "test_rows": None if self.is_test is None else int(self.is_test.sum()),
            "left_out": self.left_out,
            "dropped_rows": self.dropped_rows,
            "notes": list(self.notes),
        }


def take_rows(table: Any, rows: np.ndarray) -> Any:
    """Rows, by position, of an array, a sparse matrix, a DataFrame or a Series."""
    if isinstance(table, np.ndarray) and table.flags.c_contiguous:
        return table.take(rows, axis=0)  # several times as quick as indexing
    return table.iloc[rows] if hasattr(table, "iloc") else table[rows]
