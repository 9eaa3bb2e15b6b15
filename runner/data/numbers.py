"""A column of numbers, as people type them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.labels import distinct, tidy
from runner.data.numerals import (
    COMMON_MISSING,
    CURRENCY,
    EXPONENT,
    INFINITY,
    fitting_marks,
    hundredth,
    is_missing,
    undress,
)
from runner.data.table import Cells, Column, Style, flags

FEW = 10  # distinct values


def read_numbers(cells: Cells) -> Column | None:
    """The column as numbers, or None if it is not a column of numbers."""
    if not cells.is_text:
        column: Column | None = Column("number", np.asarray(cells.values, dtype=float))
    else:
        column = _plain(cells) or _as_typed(cells)
    markers = [float(m.replace(",", ".")) for m in cells.style.missing if _is_plain(m)]
    if column is None or not markers:
        return column
    values = np.where(np.isin(column.values, markers), np.nan, column.values)
    return Column("number", values, note=column.note)


def _is_plain(marker: str) -> bool:
    return bool(re.fullmatch(rf"[+-]?\d+([.,]\d+)?{EXPONENT}|{INFINITY}", marker))


def _points_are_doubtful(style: Style) -> bool:
    mark = style.decimal or style.usual_decimal
    return mark == "," or (mark is None and style.any_locale)


def _plain(cells: Cells) -> Column | None:
    """The quick way, for numbers as programs write them."""
    if _points_are_doubtful(cells.style) and pc.any(pc.match_substring(cells.values, ".")).as_py():
        return None
    markers = pa.array([*COMMON_MISSING, *cells.style.missing])
    parts = [np.empty(0)]
    for chunk in cells.values.chunks:
        absent = pc.is_in(chunk, markers)
        present = pc.if_else(absent, "nan", chunk) if absent.true_count else chunk
        try:
            present[:FEW].cast(pa.float64())  # a failing cast is slow, so try a few first
            parts.append(present.cast(pa.float64()).to_numpy())
        except pa.ArrowInvalid:
            return None
    return Column("number", np.concatenate(parts))


def _as_typed(cells: Cells) -> Column | None:
    words, codes = distinct(cells.values)
    words = tidy(pc.utf8_normalize(words, "NFKC"))
    present = ~is_missing(words, cells.style)
    if not present.any():
        return Column("number", np.full(len(codes), np.nan))
    if not pc.any(pc.match_substring_regex(words, rf"^[-+(−., ]*(?:{CURRENCY})?[-., ]*\d")).as_py():
        return None
    digits, units = undress(words)
    point, comma = fitting_marks(digits)
    counts = np.bincount(codes, minlength=len(words))
    measured = (point | comma) & present
    if not measured.any():
        return None
    unit, same_unit = _usual_unit(units, measured, counts)
    infinite = flags(pc.match_substring_regex(words, f"^{INFINITY}$")) & present
    numeric = measured & same_unit
    stray = present & ~numeric & ~infinite
    if _are_labels(words, unit, measured, numeric, stray, counts):
        return None
    if stray.any():
        raise cells.fault(
            stray[codes],
            f"is not a number{f' in {unit.strip()}' if unit else ''}, unlike others in the column",
            "Correct it, list it in dataset.missing, mark the column one-hot in "
            "dataset.columns, or add the column to dataset.drop.",
        )
    mark, note = _decimal_mark(cells, codes, digits, point & numeric, comma & numeric)
    digits = pc.replace_substring_regex(digits, rf"[^\deE+\-{mark}]", "")
    digits = pc.replace_substring(digits, ",", ".")
    if unit.strip() == "%":  # shifting the exponent rounds once, where dividing would round twice
        digits = pa.array([hundredth(text) for text in digits.to_pylist()])
    if unit:
        note = "12% is read as 0.12" if "%" in unit else f'the unit is "{unit.strip()}"'
    text = pc.if_else(numeric, digits, pc.if_else(infinite, words, "nan"))
    return Column("number", text.cast(pa.float64()).to_numpy()[codes], note=note)


def _usual_unit(units: Any, measured: np.ndarray, counts: np.ndarray) -> tuple[str, np.ndarray]:
    """The commonest unit, and the words that have it. A currency sign may be left off."""
    names, codes = distinct(tidy(units))
    weights = np.bincount(codes, counts * measured)
    money = flags(pc.match_substring_regex(names, f"^(?:{CURRENCY})$")) & (weights > 0)
    best = int(np.argmax(weights * money if money.any() else weights))
    same = (codes == best) | (money.any() & flags(pc.equal(units, "")))
    return units[int(np.argmax(codes == best))].as_py(), same


def _are_labels(
    words: Any,
    unit: str,
    measured: np.ndarray,
    numeric: np.ndarray,
    stray: np.ndarray,
    counts: np.ndarray,
) -> bool:
    """Whether a column that has some numbers is one of labels or codes all the same."""
    quantities = (
        flags(pc.match_substring_regex(words, r"\d[.,]\d|\d(?: \pL{1,3}|k)$|[%$€£]")) & measured
    )
    if quantities.sum() > max(FEW, stray.sum() / 2):
        return False
    if unit[:1].isalpha() and not quantities[numeric].any() and numeric.sum() <= FEW:
        return True  # 3G, 4G; 1st, 2nd
    if unit.strip()[:1].isalpha() and counts[numeric].sum() < 0.9 * counts.sum():
        return bool(stray.any() and not quantities.all())  # seat 12A; 1 year, 10+ years
    if stray.sum() > FEW and counts[stray].sum() > counts.sum() / 10:
        return True  # ticket 3101 and ticket A/5 2117
    return bool(counts[numeric].sum() < counts[stray].sum() and numeric.sum() <= 2 * stray.sum())


def _decimal_mark(
    cells: Cells, codes: np.ndarray, digits: Any, point: np.ndarray, comma: np.ndarray
) -> tuple[str, str | None]:
    """The column's decimal mark, given which of its words can be read with each."""
    style, fix = cells.style, "Set dataset.decimal=point or dataset.decimal=comma."
    only = {".": point & ~comma, ",": comma & ~point}
    mark = style.decimal or max(only, key=lambda mark: only[mark].sum())
    if (other := only["." if mark == "," else ","]).any():
        problem = f'does not have "{mark}" as its decimal mark'
        raise cells.fault(other[codes], problem, "Correct it, or check dataset.decimal.")
    if not style.decimal and not only[mark].any():
        doubt = "[.,]" if _points_are_doubtful(style) else ","
        if not (doubtful := point & flags(pc.match_substring_regex(digits, doubt))).any():
            return ".", None
        if style.usual_decimal is None:
            raise cells.fault(doubtful[codes], "could have a decimal or a thousands mark", fix)
        mark = style.usual_decimal
        return mark, f'"{mark}" is read as the decimal mark, as elsewhere in the table'
    unusual = only[","].any() and style.usual_decimal != ","
    return mark, "the decimal mark is a comma" if unusual else None
