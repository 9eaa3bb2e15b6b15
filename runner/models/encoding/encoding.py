"""What the recognised steps do to a table, and the matrices that they give for a split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import sklearn
from scipy import sparse
from sklearn.preprocessing import OrdinalEncoder

from runner.models.encoding import numbers
from runner.models.encoding.categories import Encoder, OneHot, codes_of, encode
from runner.models.encoding.table import Table, Unsupported

Rows = tuple[np.ndarray, np.ndarray]  # the training and the test rows


class Step(NamedTuple):
    apply: Callable[..., None]  # from `numbers`
    params: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Block:
    """One transformer of a ColumnTransformer, or a pipeline's leading steps."""

    columns: tuple[int, ...]
    encoder: Encoder | None
    steps: tuple[Step, ...]
    gaps: bool  # NaN can reach the steps
    by_rows: bool  # C order; sums differ in their last bits between layouts

    @property
    def leaves_gaps(self) -> bool:
        return self.gaps and not _imputes(self.steps)

    @cached_property
    def _positions(self) -> np.ndarray | None:
        """None for columns 0, 1, 2 and so on."""
        positions = np.array(self.columns)
        return None if (positions == np.arange(len(positions))).all() else positions

    def apply(self, table: Table, rows: Rows, warned: list[str]) -> list[Any]:
        if self.encoder:
            parts = encode(self.encoder, codes_of(table, self.columns, self.encoder), rows, warned)
            if self.steps and self.encoder.one_hot:
                parts = [_dense([part]) for part in parts]
            elif not self.encoder.one_hot:
                parts = [np.asarray(part, order=_ordinal_order()) for part in parts]
        else:
            columns = self._positions
            if columns is None and len(self.columns) < len(table.kinds):
                columns = np.arange(len(self.columns))
            parts = [table.numbers(part, columns, self.by_rows) for part in rows]
        _run(self.steps, parts, self.gaps)
        return parts

    def width(self, table: Table) -> int:
        """The most columns that it gives."""
        encoder = self.encoder
        if not encoder or not encoder.one_hot:
            return len(self.columns)
        if encoder.categories:
            return sum(map(len, encoder.categories))
        sizes = [len(each.values) + each.has_gaps for each in map(table.levels, self.columns)]
        return sum(min(size, encoder.max_categories or size) for size in sizes)


@dataclass(frozen=True, eq=False)
class Encoding:
    blocks: tuple[Block, ...]
    sparse_threshold: float = np.inf  # without a ColumnTransformer, sparse stays sparse
    after: tuple[Step, ...] = ()  # on the blocks side by side

    @cached_property
    def key(self) -> str:
        """Equal for encodings that do the same."""
        return repr(self)

    @property
    def leaves_gaps(self) -> bool:
        return any(block.leaves_gaps for block in self.blocks) and not _imputes(self.after)

    def width(self, table: Table) -> int:
        return sum(block.width(table) for block in self.blocks)

    def may_be_sparse(self, table: Table) -> bool:
        """Whether some training set could fill less of the matrix than the threshold."""
        if not any(block.encoder and block.encoder.sparse_output for block in self.blocks):
            return False
        filled = empty = 0
        for block in self.blocks:
            encoder = block.encoder
            if encoder and encoder.sparse_output:
                ones = 0 if encoder.drop or encoder.categories else len(block.columns)
                filled, empty = filled + ones, empty + block.width(table) - ones
            elif not encoder:
                filled += int((~table.gaps[list(block.columns)]).sum())
        return filled / (filled + empty) < self.sparse_threshold

    def apply(self, table: Table, rows: Rows, dense: bool = False) -> tuple[Any, Any, list[str]]:
        """The training and test matrices, and the warnings that are due. Raises `Unsupported`."""
        warned: list[str] = []
        sides = list(zip(*(block.apply(table, rows, warned) for block in self.blocks), strict=True))
        if not sum(map(_width, sides[0])):
            raise Unsupported
        join = _sparse if not dense and _density(sides[0]) < self.sparse_threshold else _dense
        train, test = map(join, sides)
        _run(self.after, (train, test), any(block.leaves_gaps for block in self.blocks))
        return train, test, warned


@cache
def _ordinal_order() -> Any:
    """The layout of OrdinalEncoder's matrix, which scikit-learn 1.10 changed."""
    return "C" if OrdinalEncoder().fit_transform(np.eye(2)).flags.c_contiguous else "F"


def _imputes(steps: Sequence[Step]) -> bool:
    return any(step.apply is numbers.impute for step in steps)


def _run(steps: Sequence[Step], parts: Sequence[np.ndarray], gaps: bool) -> None:
    for step in steps:
        step.apply(parts, gaps, **step.params)
        gaps = gaps and step.apply is not numbers.impute


def _width(part: Any) -> int:
    return part.width if isinstance(part, OneHot) else part.shape[1]


def _cells(part: Any) -> np.ndarray:
    return part.places if isinstance(part, OneHot) else part


def _density(parts: Sequence[Any]) -> float:
    """As ColumnTransformer counts it, for which a dense block is full."""
    ones = [part for part in parts if isinstance(part, OneHot) and part.sparse]
    if not ones:
        return np.inf
    n_rows = len(ones[0].places)
    empty = sum(n_rows * part.width - np.count_nonzero(part.places >= 0) for part in ones)
    total = n_rows * sum(map(_width, parts))
    return float((total - empty) / total)


def _dense(parts: Sequence[Any]) -> np.ndarray:
    """In the layout that `np.hstack` would choose: Fortran only if all that have one are so."""
    if len(parts) == 1 and not isinstance(parts[0], OneHot):
        return parts[0]
    wide = [part for part in parts if _width(part) != 1]
    by_columns = wide and not any(isinstance(p, OneHot) or p.flags.c_contiguous for p in wide)
    n_rows, width = len(_cells(parts[0])), sum(map(_width, parts))
    matrix = np.zeros((n_rows, width), order="F" if by_columns else "C")
    down, across = (1, n_rows) if by_columns else (width, 1)
    start = 0
    for part in parts:
        if isinstance(part, OneHot):
            cells = part.places * across if by_columns else part.places
            cells = cells + (np.arange(n_rows) * down + start * across)[:, None]
            known = part.places >= 0
            matrix.ravel("K")[cells.ravel() if known.all() else cells[known]] = 1.0
        else:
            matrix[:, start : start + part.shape[1]] = part
        start += _width(part)
    return matrix


def _sparse(parts: Sequence[Any]) -> Any:
    shape = len(_cells(parts[0])), sum(_cells(part).shape[1] for part in parts)
    values, columns = np.empty(shape), np.empty(shape, np.int32)
    start = width = 0
    for part in parts:
        own = slice(start, start + _cells(part).shape[1])
        if isinstance(part, OneHot):
            values[:, own], columns[:, own] = part.places >= 0, part.places + width
        else:
            values[:, own], columns[:, own] = part, np.arange(width, width + part.shape[1])
        start, width = own.stop, width + _width(part)
    stored = np.flatnonzero(values != 0)
    ends = np.searchsorted(stored, np.arange(shape[0] + 1) * shape[1])
    ends = ends.astype(np.int32 if len(stored) < 2**31 else np.int64)
    as_array = sklearn.get_config()["sparse_interface"] == "sparray"
    kind = sparse.csr_array if as_array else sparse.csr_matrix
    return kind((values.take(stored), columns.take(stored), ends), (shape[0], width))
