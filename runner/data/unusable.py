"""Columns that say nothing a model should learn: ids, counters, free text and constants."""

import re

import numpy as np

from runner.data.column import Column, is_whole

IDENTIFIER = "an identifier"
COUNTER = "a row counter"
EMPTY = "empty"
FREE_TEXT = "free text"
NESTED = "lists or records"
ENTITY = (
    "row|record|sample|serial|case|subject|patient|customer|client|user|account|order|invoice"
    "|ticket|phone|employee|student|participant|respondent|member|item|product|transaction|obs"
)
ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({ENTITY}) ?(id|key|code|number|num|no|nr)"
)
INDEX_NAME = re.compile(r"unnamed( \d+)?|index|idx|row|rownames?|level 0|s no|sr no|")
MEASURE_NAME = re.compile(
    r"(.* )?([tx]\d*|time|timestep|step|period|trend|epoch|cycle|age|year|quarter|month|week|day"
    r"|hour|minute|second|dose|size|price|rank)s?( .*)?"
)
TEXT_NAME = re.compile(r"(.* )?(comment|note|remark|description|text|review)s?")
FEW_IDS = 10  # up to here, a column such as store_id is a useful category
MANY_LEVELS = 20
FEWEST_JUDGED = 5
SCATTERED = 0.0005  # if no value has a larger share of the rows, none can be learned from


def named_like_id(name: str) -> bool:
    words = _words(name)
    return bool(ID_NAME.fullmatch(words) or TEXT_NAME.fullmatch(words))


def why_constant(column: Column) -> str | None:
    if column.kind == "category":
        if len(column.levels) > 1:
            return None
        return EMPTY if column.blank.all() else "constant"
    head = column.values[:64]
    if head.min() < head.max():
        return None
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    return EMPTY if np.isnan(low) else "constant" if low == high else None


def why_identifying(name: str, column: Column, rows: np.ndarray) -> str | None:
    """Why the column names or describes its rows instead of measuring them, if it does."""
    if column.kind == "category":
        return _why_text(_words(name), column)
    if column.kind == "date":
        return None
    words, values = _words(name), column.values
    is_index = INDEX_NAME.fullmatch(words)
    # Counting up from anywhere else, as years do, is a measurement.
    start = values[0] - rows[0]
    counts = start in (0, 1) and values[-1] - rows[-1] == start and (values - rows == start).all()
    if counts and len(values) >= FEWEST_JUDGED and not MEASURE_NAME.fullmatch(words):
        return COUNTER
    if (is_index or ID_NAME.fullmatch(words)) and is_whole(values):
        n_values = len(np.unique(values))
        if is_index:
            return COUNTER if n_values == len(values) or words.startswith("unnamed") else None
        return IDENTIFIER if n_values > min(FEW_IDS, len(values) / 2) else None
    return None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _is_scattered(column: Column) -> bool:
    many = len(column.levels) * SCATTERED > 1
    return many and np.bincount(column.values).max() < SCATTERED * len(column.values)


def _why_text(words: str, column: Column) -> str | None:
    blank = column.blank
    n_filled, n_levels = int((~blank).sum()), len(column.levels) - int(blank.any())
    sample = [level for level in column.levels[:1000].to_pylist() if level]
    length = np.mean([len(level.split()) for level in sample or [""]])
    varied = n_levels > max(MANY_LEVELS, n_filled / 2) or (
        n_filled >= FEWEST_JUDGED and n_levels > 0.9 * n_filled
    )
    if (length >= 3 and TEXT_NAME.fullmatch(words)) or (length >= 5 and varied):
        return FREE_TEXT
    if varied or _is_scattered(column) or (ID_NAME.fullmatch(words) and n_levels > FEW_IDS):
        return IDENTIFIER
    return None
