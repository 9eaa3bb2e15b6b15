"""How people spell a number, or the lack of one."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.labels import tidy
from runner.data.table import Style, flags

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
DRESSED = (
    rf"^(?P<sign>[+-]?) ?(?P<currency>{CURRENCY})? ?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][+-]?\d+)?)"
    r"(?P<unit> ?[%$€£¥₹₩₽₺₪°\pL][\pL/°.]{0,9}[23]?| ?%)?$"
)
NUMBER = re.compile(rf"[-+(−]?(?:{CURRENCY})? ?(?:{'|'.join(SPELLINGS.values())}) ?[%€$£)]?")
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
    point, comma = fitting_marks(undress(tidy(words.combine_chunks()))[0])
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def undress(words: Any) -> tuple[Any, Any]:
    """Each word's signed digits and its currency or unit; both are blank if it is no number."""
    words = pc.replace_substring_regex(pc.replace_substring(words, "−", "-"), r"^\((.*)\)$", r"-\1")
    words = pc.replace_substring_regex(words, r"^([\d.,]*\d)-$", r"-\1")  # as ledgers do
    parts = pc.extract_regex(words, DRESSED)
    sign, currency, digits, unit = (part.fill_null("") for part in parts.flatten())
    join = pc.binary_join_element_wise
    return join(sign, digits, ""), join(currency, unit, "")


def fitting_marks(digits: Any) -> list[np.ndarray]:
    """Which can be read with a decimal point, and which with a decimal comma."""
    return [flags(pc.match_substring_regex(digits, f"^{form}$")) for form in SPELLINGS.values()]


def hundredth(text: str) -> str:
    mantissa, _, exponent = text.lower().partition("e")
    return f"{mantissa}e{int(exponent or 0) - 2}"
