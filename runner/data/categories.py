"""Categories: labels that differ only in letter case, spacing or a full stop are one."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.column import EXACT_INTEGERS, Column
from runner.io.table import Cells
from runner.io.text import as_text, distinct, simplify, strip, to_mask


def read_labels(cells: Cells) -> Column:
    """The column as a category, each level in its commonest spelling."""
    if cells.is_text:
        words, codes = cells.distinct
    else:
        values, codes = np.unique(cells.values, return_inverse=True)
        words = pa.array([as_text(value) for value in values], pa.string())
    if cells.verbatim:
        return Column("category", codes, words)
    words = strip(words)
    keys, merged = distinct(_keys(words))
    if len(keys) == len(words):
        return Column("category", codes, words)
    by_use = np.lexsort((-np.bincount(codes, minlength=len(words)), merged))
    levels = words.take(by_use[np.unique(merged[by_use], return_index=True)[1]])
    note = None
    if (respelled := to_mask(pc.not_equal(words, levels.take(merged)))).any():
        word = int(np.argmax(respelled))
        note = f'labels such as "{words[word]}" and "{levels[merged[word]]}" count as one'
    return Column("category", merged[codes], levels, note)


def after_levels(
    known: Any, column: Column, *, exact: bool, by_value: bool
) -> tuple[Any, np.ndarray]:
    """The `known` levels followed by the column's unseen ones, and its positions among them."""
    pair = (column.levels, known) if exact else (_keys(column.levels), _keys(known))
    found = np.array(pc.index_in(*pair).fill_null(-1), dtype=np.int64)
    if by_value and (found < 0).any():
        keys = {label_key(level): position for position, level in enumerate(known.to_pylist())}
        unmatched = column.levels.filter(found < 0).to_pylist()
        found[found < 0] = [keys.get(label_key(level), -1) for level in unmatched]
    unseen = column.levels.filter(found < 0)
    found[found < 0] = len(known) + np.arange(len(unseen))
    return pa.concat_arrays([known, unseen]), found[column.values]


def label_key(label: object) -> str:
    """The same text for Yes and yes, and for 1 and 1.0."""
    with suppress(ValueError):
        if abs(number := float(str(label))) < EXACT_INTEGERS:
            return as_text(number + 0.0)
    return simplify(label)


def _keys(words: Any) -> Any:
    keys = pc.replace_substring_regex(pc.utf8_lower(words), r"[\s\xa0]{2,}|[\t\r\n\xa0]", " ")
    if to_mask(pc.ends_with(keys, ".")).any():  # this pattern takes milliseconds to compile
        keys = pc.replace_substring_regex(keys, r"(\pL)\.$", r"\1")
    return keys if to_mask(pc.string_is_ascii(keys)).all() else pc.utf8_normalize(keys, "NFKD")
