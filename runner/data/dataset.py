"""A table that is ready for a study: features, target and the structure among its rows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from runner.data.containers import content_hash, hashable_content, take_columns, take_rows
from runner.data.markers import marker_notes
from runner.errors import InputError

if TYPE_CHECKING:
    from runner.data.schema import Schema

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
    rows: np.ndarray  # each row's position in its source table (or test table), from 0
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
    pairwise: bool = False  # `raw` is a kernel or distance matrix, with a column for each row
    log_target: bool = False  # `y` is the logarithm of the table's values
    schema: "Schema | None" = None
    left_out: dict[str, str] = field(default_factory=dict)  # column: why
    dropped_rows: dict[str, int] = field(default_factory=dict)  # why: how many
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)  # left-out ids that repeat
    row_names: np.ndarray | None = None  # codes that differ where a left-out name or ticket does
    blanked: dict[str, int] = field(default_factory=dict)  # column: cells that were markers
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
        return self.frame() if self.raw is None else self.raw

    @property
    def original_columns(self) -> list[str]:
        """The source of each column of `original`. An array's keep their names when some go."""
        if self.raw is None:
            return [feature.column for feature in self.features]
        assert self.schema is not None
        return self.schema.kept_names

    def source_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """`rows`, parted into those of the training table and those of the test table."""
        n_train = self.n_rows if self.is_test is None else int((~self.is_test).sum())
        return self.rows[:n_train], self.rows[n_train:]

    def frame(self, *, categorical: bool = False) -> pd.DataFrame:
        """The features by name, with categories as text or in pandas' `category` dtype."""

        def column(feature: Feature, values: np.ndarray) -> Any:
            if not feature.levels:
                return values
            labels = np.array(feature.levels, object)[values.astype(int)]
            return pd.Categorical(labels) if categorical else labels

        pairs = zip(self.features, self.matrix.T, strict=True)
        return pd.DataFrame({feature.name: column(feature, values) for feature, values in pairs})

    def reader(self, output: Literal["matrix", "original"] = "matrix") -> Any:
        """A transformer from new rows, written as this table's were, to `matrix` or `original`.

        None if `original` is the caller's X with all of its columns.
        """
        from runner.data.reader import ArrayReader, ColumnSelector, TableReader

        assert self.schema is not None
        if self.pairwise and self.is_test is not None:
            raise InputError(
                "refit: a precomputed kernel has no columns for the test rows, so no model can be "
                "fitted on all rows. Fit your estimator on the training kernel."
            )
        if output == "original" and self.raw is not None:
            return None if self.schema.kept is None else ColumnSelector(self.schema)
        if self.schema.columns:
            return TableReader(self.schema, as_frame=output == "original")
        return ArrayReader(self.schema)

    def subset(self, keep: np.ndarray) -> "Dataset":
        """The same dataset with only the rows at the positions `keep`."""

        def recoded(codes: np.ndarray | None) -> np.ndarray | None:
            return None if codes is None else np.unique(codes[keep], return_inverse=True)[1]

        def kept(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[keep]

        raw = None if self.raw is None else take_rows(self.raw, keep)
        fold = kept(self.fold)
        if fold is not None:
            fold = np.where(fold < 0, -1, np.searchsorted(np.unique(fold[fold >= 0]), fold))
        return replace(
            self,
            y=self.y[keep],
            matrix=self.matrix[keep],
            rows=self.rows[keep],
            raw=take_columns(raw, keep) if self.pairwise else raw,
            groups=recoded(self.groups),
            time=recoded(self.time),
            times=kept(self.times),
            weights=kept(self.weights),
            fold=fold,
            is_test=kept(self.is_test),
            row_names=kept(self.row_names),
            identifiers={name: codes[keep] for name, codes in self.identifiers.items()},
        )

    def without(self, columns: Collection[str], why: str) -> "Dataset":
        """The same dataset less these source columns, which new rows then need not have."""
        assert self.schema is not None
        schema, raw = self.schema, self.raw
        types = tuple(spec for spec in schema.columns if spec.name not in columns)
        schema = replace(schema, columns=types)
        if raw is not None:
            had = schema.kept or range(len(schema.names))
            stay = [at for at, place in enumerate(had) if schema.names[place] not in columns]
            raw, schema = take_columns(raw, stay), replace(schema, kept=tuple(had[i] for i in stay))
        kept = [at for at, feature in enumerate(self.features) if feature.column not in columns]
        return replace(
            self,
            matrix=self.matrix[:, kept],
            features=tuple(self.features[at] for at in kept),
            raw=raw,
            schema=schema,
            left_out=self.left_out | dict.fromkeys(columns, why),
        )

    def fingerprint(self) -> str:
        """A hash of everything in the data that decides results."""
        features = [(each.name, each.kind, each.scaling, each.levels) for each in self.features]
        settings = (features, self.task, self.classes.tolist(), self.positive, self.max_levels)
        raw = None if self.raw is self.matrix else hashable_content(self.raw)
        vectors = (
            self.y,
            self.groups,
            self.time,
            self.times,
            self.weights,
            self.fold,
            self.is_test,
        )
        parts = (hashable_content(self.matrix), raw, vectors, repr(settings))
        return content_hash(parts)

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
            "notes": [*self.notes, *marker_notes(self.blanked)],
        }
