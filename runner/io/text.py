"""Small operations on text, in Python strings and Arrow arrays."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def simplify(text: object) -> str:
    """Text without differences of letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def as_text(value: object) -> str:
    """A value as a user would type it: 3.0 is 3, and a missing value is blank."""
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def text_array(strings: Any) -> Any:
    return pa.chunked_array([pa.array(list(strings), pa.string())])


def to_mask(booleans: Any) -> np.ndarray:
    return np.asarray(booleans, dtype=bool)


def matches(words: Any, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(words, pattern))


def distinct(text: Any) -> tuple[Any, np.ndarray]:
    """The different strings, in order of appearance, and each cell's position among them."""
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def strip(words: Any) -> Any:
    """Text without spaces, or the invisible characters that exports leave, at either end."""
    return pc.utf8_trim(words, " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff")
