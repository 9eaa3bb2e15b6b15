"""Numbers as people type them: with thousands marks, decimal commas, currencies and units."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.io.table import Cells, Notation
from runner.io.text import distinct, matches, strip, to_mask

COMMON_MISSING = ("", "?", "NA", "N/A", "NaN", "null", "NULL")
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
CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|INR|Rs\.?"
WITH_UNIT = (
    rf"^(?P<sign>[+-]?) ?(?P<currency>{CURRENCY})? ?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][+-]?\d+)?)"
    r"(?P<unit> ?[%$€£¥₹₩₽₺₪°\pL][\pL/°.]{0,9}[23]?| ?%)?$"
)
# These tell 8GB from labels such as 4G and 2nd.
KNOWN_UNIT = re.compile(
    r"(?i:[kmgt]i?b|[kmg]bps|[kmg]?hz|[km]g|[kcm]m[23]?|m[23]|ml|cc|b?hp|kwh?|mah|mp|px|dpi|rpm"
    r"|mph|km/h|lbs?|oz|ft|sqft|ms|sec|mins?|hrs?|kcal|°[cf])|[gmhLWV]"
)
NUMBER = re.compile(rf"[-+(−]?(?:{CURRENCY})? ?(?:{'|'.join(SPELLINGS.values())}) ?[%€$£)]?")
SAMPLED_ROWS = 200
FEW = 10  # distinct values


class Numbers(NamedTuple):
    values: np.ndarray
    note: str | None = None
    unit: str = ""
    mark: str | None = None  # the decimal mark, if the column shows one


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(" ".join(text.split())))


def is_missing(words: Any) -> np.ndarray:
    return to_mask(pc.is_in(pc.utf8_lower(words), pa.array(MISSING)))


def usual_decimal(columns: list[Any]) -> str | None:
    """The decimal mark of the first rows, if the numbers that show one all agree."""
    texts = [values[:SAMPLED_ROWS] for values in columns if not isinstance(values, np.ndarray)]
    if not texts:
        return None
    words = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    point, comma = _fitting_marks(_strip_units(strip(words.combine_chunks()))[0])
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def parse_numbers(cells: Cells, unit: str | None = None) -> Numbers | None:
    """The cells as numbers, or None if they are labels.

    With a `unit`, which may be "", they are known to be numbers in it, and other text is an error.
    """
    if not cells.is_text:
        # 64-bit integers stay exact, as they may be ids or classes.
        exact = cells.values.dtype in (np.int64, np.uint64)
        return Numbers(cells.values if exact else np.asarray(cells.values, dtype=float))
    return (None if unit == "%" else _parse_plain(cells)) or _parse_formatted(cells, unit)


def _points_are_doubtful(notation: Notation) -> bool:
    mark = notation.decimal or notation.usual_decimal
    return mark == "," or (mark is None and notation.any_locale)


def _parse_plain(cells: Cells) -> Numbers | None:
    """The quick way, for numbers as programs write them."""
    markers = pa.array(COMMON_MISSING)
    parts = [np.empty(0)]
    for chunk in cells.values.chunks:
        try:
            for part in (chunk[:FEW], chunk):  # a failing cast is slow, so try a few first
                absent = pc.is_in(part, markers)
                values = pc.if_else(absent, "nan", part) if absent.true_count else part
                values = values.cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        parts.append(values.to_numpy())
    if (
        _points_are_doubtful(cells.notation)
        and pc.any(pc.match_substring(cells.values, ".")).as_py()
    ):
        return None
    return Numbers(np.concatenate(parts))


def _parse_formatted(cells: Cells, known_unit: str | None) -> Numbers | None:
    words, codes = cells.distinct
    words = strip(pc.utf8_normalize(words, "NFKC"))
    present = ~is_missing(words)
    if not present.any():
        return Numbers(np.full(len(codes), np.nan))
    guessing = known_unit is None
    if guessing and not matches(words, rf"^[-+(−., ]*(?:{CURRENCY})?[-., ]*\d").any():
        return None
    digits, units = _strip_units(words)
    point, comma = _fitting_marks(digits)
    counts = np.bincount(codes, minlength=len(words))
    measured = (point | comma) & present
    if guessing and not measured.any():
        return None
    bare, zero = to_mask(pc.equal(units, "")), matches(words, "^[-+]?0+([.,]0*)?$")
    unit = _usual_unit(units, counts * (measured & ~zero)) if known_unit is None else known_unit
    # Zero is the same in every unit, and a currency sign is often left off.
    optional = re.fullmatch(CURRENCY, unit) or (not guessing and unit != "%")
    numeric = measured & (to_mask(pc.equal(units, unit)) | (bare if optional else zero))
    unit_alone = present & to_mask(pc.equal(words, unit))
    infinite = matches(words, f"^{INFINITY}$") & present
    stray = present & ~numeric & ~infinite & ~unit_alone
    if guessing and _are_labels(words, unit, measured, numeric, stray, counts):
        return None
    if stray.any():
        others = "others in the column" if guessing else "the training rows"
        raise cells.error(
            stray[codes],
            f"is not a {f'number in {unit}' if unit else 'plain number'}, unlike {others}",
            f"Correct it, list it in dataset.missing={{{cells.name}:[…]}}, mark the column one-hot "
            "in dataset.columns, or add the column to dataset.drop.",
        )
    mark, note = _decimal_mark(cells, codes, digits, point & numeric, comma & numeric)
    digits = pc.replace_substring_regex(digits, rf"[^\deE+\-{mark or '.'}]", "")
    digits = pc.replace_substring(digits, ",", ".")
    if unit == "%":  # shifting the exponent rounds once, where dividing would round twice
        digits = pa.array([_hundredth(text) for text in digits.to_pylist()])
    if unit:
        note = "12% is read as 0.12" if "%" in unit else f'the unit is "{unit}"'
        if unit_alone.any():
            note += f", and cells with only the unit ({counts[unit_alone].sum():,}) are missing"
    text = pc.if_else(numeric, digits, pc.if_else(infinite, words, "nan"))
    return Numbers(text.cast(pa.float64()).to_numpy()[codes], note, unit, mark)


def _strip_units(words: Any) -> tuple[Any, Any]:
    """Each word's signed digits and its currency or unit; both are blank if it is no number."""
    words = pc.replace_substring_regex(pc.replace_substring(words, "−", "-"), r"^\((.*)\)$", r"-\1")
    words = pc.replace_substring_regex(words, r"^([\d.,]*\d)-$", r"-\1")  # as accountants write
    parts = pc.extract_regex(words, WITH_UNIT)
    sign, currency, digits, unit = (part.fill_null("") for part in parts.flatten())
    join = pc.binary_join_element_wise
    return join(sign, digits, ""), strip(join(currency, unit, ""))


def _fitting_marks(digits: Any) -> list[np.ndarray]:
    """Which can be read with a decimal point, and which with a decimal comma."""
    return [matches(digits, f"^{form}$") for form in SPELLINGS.values()]


def _hundredth(text: str) -> str:
    mantissa, _, exponent = text.lower().partition("e")
    return f"{mantissa}e{int(exponent or 0) - 2}"


def _usual_unit(units: Any, counts: np.ndarray) -> str:
    """The commonest currency, or failing that the commonest unit."""
    if not counts.any():
        return ""
    names, codes = distinct(units)
    totals = np.bincount(codes, counts)
    money = totals * matches(names, f"^(?:{CURRENCY})$")
    return names[int(np.argmax(money if money.any() else totals))].as_py()


def _are_labels(
    words: Any,
    unit: str,
    measured: np.ndarray,
    numeric: np.ndarray,
    stray: np.ndarray,
    counts: np.ndarray,
) -> bool:
    """Whether a column that has some numbers is one of labels or codes all the same."""
    quantities = matches(words, r"\d[.,]\d|\d(?: \pL{1,3}|k)$|[%$€£]") & measured
    if quantities.sum() > max(FEW, stray.sum() / 2):
        return False
    if KNOWN_UNIT.fullmatch(unit) and not stray.any():
        return False
    if unit[:1].isalpha():
        attached = not matches(words, r"\d \pL")[numeric].any()
        if attached and not quantities[numeric].any() and numeric.sum() <= FEW:
            return True  # 3G, 4G; 1st, 2nd
        if counts[numeric].sum() < 0.9 * counts.sum():
            return bool(stray.any() and not quantities.all())  # seat 12A; 1 year, 10+ years
    if stray.sum() > FEW and counts[stray].sum() > counts.sum() / 10:
        return True  # ticket 3101 and ticket A/5 2117
    return bool(counts[numeric].sum() < counts[stray].sum() and numeric.sum() <= 2 * stray.sum())


def _decimal_mark(
    cells: Cells, codes: np.ndarray, digits: Any, point: np.ndarray, comma: np.ndarray
) -> tuple[str | None, str | None]:
    """The column's decimal mark and a note, given which of its words can be read with each."""
    notation, fix = cells.notation, "Set dataset.decimal=point or dataset.decimal=comma."
    only = {".": point & ~comma, ",": comma & ~point}
    mark = notation.decimal or max(only, key=lambda mark: only[mark].sum())
    if (other := only["." if mark == "," else ","]).any():
        problem = f'does not have "{mark}" as its decimal mark'
        raise cells.error(other[codes], problem, "Correct it, or check dataset.decimal.")
    if not notation.decimal and not only[mark].any():
        doubtful = point & matches(digits, "[.,]" if _points_are_doubtful(notation) else ",")
        if not doubtful.any():
            return None, None
        if notation.usual_decimal is None:
            raise cells.error(doubtful[codes], "could have a decimal or a thousands mark", fix)
        mark = notation.usual_decimal
        return mark, f'"{mark}" is read as the decimal mark, as elsewhere in the table'
    unusual = only[","].any() and notation.usual_decimal != ","
    return mark, "the decimal mark is a comma" if unusual else None
