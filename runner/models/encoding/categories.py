"""OneHotEncoder and OrdinalEncoder, with an imputer before them, as look-ups on levels' codes."""

from bisect import bisect_left
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from runner.models.encoding.table import Levels, Table, Unsupported


@dataclass(frozen=True)
class Encoder:
    """The fields after the first three are the encoder's own parameters."""

    one_hot: bool
    imputes: str | None  # constant or most_frequent
    fill_value: Any
    categories: tuple[tuple[Any, ...], ...] | None = None
    handle_unknown: str = "error"
    sparse_output: bool = False
    drop: str | None = None
    min_frequency: float | None = None
    max_categories: int | None = None
    unknown_value: float | None = None
    encoded_missing_value: float = np.nan

    @property
    def pools(self) -> bool:
        return self.min_frequency is not None or self.max_categories is not None


class OneHot(NamedTuple):
    """For each row and category, the column that holds its one, or -1."""

    places: np.ndarray
    width: int
    sparse: bool


class Codes(NamedTuple):
    """Some columns' levels, numbered in one run. Each column's last code stands for a gap."""

    matrix: np.ndarray
    starts: np.ndarray  # each column's first code, and then the number of codes
    column: np.ndarray  # of each code
    gappy: list[int]
    fills: list[int]  # each column's code for the imputer's constant
    listed: np.ndarray | None  # each code's place among the given categories, or -1


def codes_of(table: Table, columns: tuple[int, ...], encoder: Encoder) -> Codes:
    def stack() -> Codes:
        levels = [_with_fill(table.levels(column), encoder) for column in columns]
        sizes = [len(each.values) + 1 for each, _ in levels]
        starts = np.cumsum([0, *sizes])
        matrix = np.column_stack([each.codes for each, _ in levels]) + starts[:-1].astype(np.int32)
        gappy = [place for place, (each, _) in enumerate(levels) if each.has_gaps]
        listed = None
        if encoder.categories is not None:
            given = ({v: place for place, v in enumerate(own)} for own in encoder.categories)
            pairs = zip(given, levels, strict=True)
            listed = np.array(
                [at.get(v, -1) for at, (own, _) in pairs for v in [*own.values, None]]
            )
        column = np.repeat(np.arange(len(sizes)), sizes)
        return Codes(matrix, starts, column, gappy, [fill for _, fill in levels], listed)

    return table.keep((columns, repr(encoder)), stack)


def _with_fill(levels: Levels, encoder: Encoder) -> tuple[Levels, int]:
    """With the imputer's constant among the values, and its position there."""
    if encoder.imputes != "constant" or not levels.has_gaps:
        return levels, -1
    values, fill = levels.values, encoder.fill_value
    at = bisect_left(values, fill)
    if values[at : at + 1] == [fill]:
        return levels, at
    return Levels([*values[:at], fill, *values[at:]], levels.codes + (levels.codes >= at), True), at


def encode(
    encoder: Encoder, codes: Codes, rows: tuple[np.ndarray, np.ndarray], warned: list[str]
) -> list[Any]:
    """The training and the test rows, each as `OneHot` or as a matrix of ordinals."""
    train, test = (codes.matrix.take(part, axis=0).astype(np.intp) for part in rows)
    counts = np.bincount(train.ravel(), minlength=len(codes.column))
    alias = _impute(encoder, codes, counts, len(train))
    place, widths = _places(encoder, codes, counts)
    unknown = place < 0
    if encoder.pools:
        _pool(encoder, codes, counts, place, widths)
    if encoder.handle_unknown == "error" or encoder.drop:
        present = (counts > 0) | (np.bincount(alias[test.ravel()], minlength=len(alias)) > 0)
        if (strange := np.unique(codes.column[unknown & present])).size:
            if encoder.handle_unknown == "error":
                raise Unsupported
            warned.append(_unknown_warning(encoder, strange.tolist()))
    if not encoder.one_hot:
        values = np.where(place < 0, encoder.unknown_value or 0, place).astype(float)
        gaps = codes.starts[1:] - 1
        values[gaps[place[gaps] >= 0]] = encoder.encoded_missing_value
        return [values[alias].take(part) for part in (train, test)]
    if encoder.drop:
        dropped = (widths == 2) | (encoder.drop == "first")
        place, widths = place - dropped[codes.column], widths - dropped
    place = np.where(place < 0, -1, place + (np.cumsum(widths) - widths)[codes.column])[alias]
    width = int(widths.sum())
    return [OneHot(place.take(part), width, encoder.sparse_output) for part in (train, test)]


def _impute(encoder: Encoder, codes: Codes, counts: np.ndarray, n_train: int) -> np.ndarray:
    """The code that each code becomes. Gaps' counts move with them."""
    alias = np.arange(len(counts))
    for column in codes.gappy if encoder.imputes else ():
        start, gap = codes.starts[column], codes.starts[column + 1] - 1
        if counts[gap] == n_train:
            raise Unsupported
        is_constant = encoder.imputes == "constant"
        alias[gap] = start + (codes.fills[column] if is_constant else counts[start:gap].argmax())
        counts[alias[gap]] += counts[gap]
        counts[gap] = 0
    return alias


def _places(encoder: Encoder, codes: Codes, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each code's place among its column's known levels, or -1, and how many each column has."""
    if codes.listed is not None:
        return codes.listed, np.array([len(own) for own in encoder.categories or ()])
    before = np.concatenate([[0], np.cumsum(counts > 0)])
    place = np.where(counts > 0, before[:-1] - before[codes.starts[codes.column]], -1)
    return place, np.diff(before[codes.starts])


def _pool(
    encoder: Encoder, codes: Codes, counts: np.ndarray, place: np.ndarray, widths: np.ndarray
) -> None:
    """Give each column's infrequent levels one place, after the others."""
    least, most = encoder.min_frequency or 0, encoder.max_categories
    for column in range(len(widths)):
        own = np.arange(codes.starts[column], codes.starts[column + 1])
        seen = own[counts[own] > 0]
        rare = counts[seen] < (least if isinstance(least, Integral) else counts[own].sum() * least)
        if most is not None and most <= len(seen) - rare.sum():
            rare[np.argsort(counts[seen], kind="stable")[: len(seen) - most + 1]] = True
        if rare.any():
            frequent = seen[~rare]
            pooled = own if encoder.handle_unknown == "infrequent_if_exist" else seen
            place[pooled], widths[column] = len(frequent), len(frequent) + 1
            place[frequent] = np.arange(len(frequent))


def _unknown_warning(encoder: Encoder, columns: list[int]) -> str:
    fate = "all zeros" if encoder.handle_unknown == "ignore" else "infrequent"
    return f"OneHotEncoder met unknown levels in its columns {columns}, and made them {fate}."
