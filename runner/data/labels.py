"""Categories: labels that differ only in letter case, spacing or a full stop are one."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.table import Cells, Column, flags, spell


def distinct(text: Any) -> tuple[Any, np.ndarray]:
    """The different strings, in order of appearance, and each cell's position among them."""
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def tidy(words: Any) -> Any:
    """Text without spaces, or the invisible characters that exports leave, at either end."""
    return pc.utf8_trim(words, " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff")


def read_labels(cells: Cells) -> Column:
    """The column as a category, each level in its commonest spelling."""
    if cells.is_text:
        words, codes = distinct(cells.values)
    else:
        values, codes = np.unique(cells.values, return_inverse=True)
        spelled = ["" if value != value else spell(value) for value in values]
        words = pa.array(spelled, pa.string())
    if cells.verbatim:
        return Column("category", codes, words)
    words = tidy(words)
    markers = pa.array([marker.lower() for marker in cells.style.missing], pa.string())
    keys = pc.replace_substring_regex(pc.utf8_lower(words), r"[\s\xa0]{2,}|[\t\r\n\xa0]", " ")
    if flags(pc.ends_with(keys, ".")).any():  # this pattern takes milliseconds to compile
        keys = pc.replace_substring_regex(keys, r"(\pL)\.$", r"\1")
    absent = pc.is_in(pc.utf8_lower(words), markers)
    words, keys = pc.if_else(absent, "", words), pc.if_else(absent, "", keys)
    if not flags(pc.string_is_ascii(keys)).all():
        keys = pc.utf8_normalize(keys, "NFKD")
    unique_keys, merged = distinct(keys)
    if len(unique_keys) == len(words):
        return Column("category", codes, words)
    by_use = np.lexsort((-np.bincount(codes, minlength=len(words)), merged))
    levels = words.take(by_use[np.unique(merged[by_use], return_index=True)[1]])
    note = None
    if (respelled := flags(pc.not_equal(words, levels.take(merged)))).any():
        word = int(np.argmax(respelled))
        note = f'labels such as "{words[word]}" and "{levels[merged[word]]}" count as one'
    return Column("category", merged[codes], levels, note)


def in_order(column: Column) -> tuple[list[str], np.ndarray]:
    """A category's sorted levels, and each row's position among them."""
    order = pc.sort_indices(column.levels).to_numpy().astype(np.int64)
    return column.levels.take(order).to_pylist(), np.argsort(order)[column.values]
