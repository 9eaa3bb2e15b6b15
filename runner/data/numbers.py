"""Numbers as people type them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.labels import distinct, tidy
from runner.data.table import Cells, Column, Style, flags

MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "..", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null"}
    | {"none", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
EXPONENT = r"(?:[eE][+-]?\d+)?"
SPELLINGS = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+|(?:[ '’]\d{{3}})+))(?:\.\d*)?"
    rf"|\.\d+){EXPONENT}",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. '’]\d{{3}})+)(?:,\d+)?|,\d+){EXPONENT}",
}
INFINITY = r"[+-]?(?i:inf|infinity)"
CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF"
DRESSED = (
    rf"^(?P<sign>[+-]?) ?(?P<currency>{CURRENCY})? ?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][+-]?\d+)?)"
    r"(?P<unit> ?[%$€£¥₹₩₽₺₪°\pL][\pL/°.]{0,9}[23]?| ?%)?$"
)
NUMBER = re.compile(rf"[-+(−]?(?:{CURRENCY})? ?(?:{'|'.join(SPELLINGS.values())}) ?[%€$£)]?")
FEW = 10  # distinct values
SAMPLED_ROWS = 200


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(" ".join(text.split())))


def is_missing(words: Any, style: Style) -> np.ndarray:
    markers = [*MISSING, *(marker.lower() for marker in style.missing)]
    return flags(pc.is_in(pc.utf8_lower(words), pa.array(markers)))


def usual_decimal(columns: list[Any]) -> str | None:
    """The decimal mark of the first rows, if the numbers that show one all agree."""
    texts = [values[:SAMPLED_ROWS] for values in columns if not isinstance(values, np.ndarray)]
    if not texts:
        return None
    words = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    point, comma = _fits(_undress(tidy(words.combine_chunks()))[0])
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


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
    return mark == "," or (mark is None and style.semicolons)


def _plain(cells: Cells) -> Column | None:
    """The quick way, for numbers as programs write them."""
    if _points_are_doubtful(cells.style):
        return None
    markers = pa.array(["", "?", "NA", "N/A", "null", "NULL", *cells.style.missing])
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


def _undress(words: Any) -> tuple[Any, Any]:
    """Each word's signed digits and its currency or unit; both are blank if it is no number."""
    words = pc.replace_substring_regex(pc.replace_substring(words, "−", "-"), r"^\((.*)\)$", r"-\1")
    parts = pc.extract_regex(words, DRESSED)
    sign, currency, digits, unit = (part.fill_null("") for part in parts.flatten())
    join = pc.binary_join_element_wise
    return join(sign, digits, ""), join(currency, unit, "")


def _fits(digits: Any) -> list[np.ndarray]:
    return [flags(pc.match_substring_regex(digits, f"^{form}$")) for form in SPELLINGS.values()]


def _as_typed(cells: Cells) -> Column | None:
    words, codes = distinct(cells.values)
    words = tidy(pc.utf8_normalize(words, "NFKC"))
    present = ~is_missing(words, cells.style)
    if not present.any():
        return Column("number", np.full(len(codes), np.nan))
    if not pc.any(pc.match_substring_regex(words, rf"^[-+(−., ]*(?:{CURRENCY})?[-., ]*\d")).as_py():
        return None
    digits, units = _undress(words)
    point, comma = _fits(digits)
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
        digits = pa.array([_hundredth(text) for text in digits.to_pylist()])
    if unit:
        note = "12% is read as 0.12" if "%" in unit else f"the unit is {unit.strip()}"
    text = pc.if_else(numeric, digits, pc.if_else(infinite, words, "nan"))
    return Column("number", text.cast(pa.float64()).to_numpy()[codes], note=note)


def _hundredth(text: str) -> str:
    mantissa, _, exponent = text.lower().partition("e")
    return f"{mantissa}e{int(exponent or 0) - 2}"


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
    quantities = flags(pc.match_substring_regex(words, r"\d[.,]\d|\d \pL|[%$€£]")) & measured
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
    return mark, "the decimal mark is a comma" if only[","].any() else None
