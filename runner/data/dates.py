"""Dates and times in their usual spellings, as days since 1970."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.column import Column
from runner.io.numbers import is_missing
from runner.io.table import Cells
from runner.io.text import distinct, strip, to_mask

EPOCH = datetime(1970, 1, 1)
SECONDS_A_DAY = 86_400
# By the shape of the fields: Y is four digits, n is one or two, and b is a word.
CLEAR_FORMATS = {
    **{"Ynn": "%Y %m %d", "nbY": "%d %b %Y", "bnY": "%b %d %Y", "Ybn": "%Y %b %d"},
    **{"nbn": "%d %b %y", "bnn": "%b %d %y"},
    **{"Yn": "%Y %m", "nY": "%m %Y", "bY": "%b %Y", "Yb": "%Y %b"},
}
FORMATS = {
    "day": CLEAR_FORMATS | {"nnY": "%d %m %Y", "nnn": "%d %m %y"},
    "month": CLEAR_FORMATS | {"nnY": "%m %d %Y", "nnn": "%m %d %y"},
    "year": CLEAR_FORMATS | {"nnn": "%y %m %d"},
}
MOMENT = (
    r"(?i)^(?P<day>.*?)(?:(?:^|T|,? +)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:\.\d+)?))?[ \x{202f}]?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
MONTH_NAME = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:r?uary|t?ember|ober|ust|ch|il|[eyt])?"
)
DECORATION = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b")
SAMPLED = 30
CLOCK = "time of day"  # the unit of such a column


def read_dates(cells: Cells) -> Column | None:
    """The column as dates, or None if it does not hold dates. Bare times of day are hours."""
    if not cells.is_text:
        return _from_datetimes(cells.values) if cells.values.dtype.kind == "M" else None
    sample = strip(pc.unique(cells.values[: SAMPLED * 100]))
    sample = sample.filter(~is_missing(sample))[:SAMPLED]
    n_likely = sum(map(_could_be_date, _split(sample)["day"].to_pylist()))
    if len(sample) and n_likely <= len(sample) / 2:
        return None
    with suppress(pa.ArrowInvalid):
        return _from_datetimes(cells.values.cast(pa.timestamp("us")).to_numpy())
    return _parse_formatted(cells)


def calendar_parts(days: np.ndarray) -> dict[str, np.ndarray]:
    """The month (from 1), weekday (Monday is 0) and hour of each date."""
    known = np.isfinite(days)
    if not known.all():
        parts = calendar_parts(np.where(known, days, days[known][0] if known.any() else 0))
        return {name: np.where(known, part, np.nan) for name, part in parts.items()}
    hours = np.floor(days * 24 + 0.5 / 3600).astype(np.int32)  # to the nearest second
    whole_days = hours // 24
    # Calendar arithmetic is slow, so it is done once for each day of the span.
    first = whole_days.min()
    span = np.arange(first, whole_days.max() + 1, dtype=np.int64)
    months = span.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    by_day = {"month": months, "weekday": (span + 3) % 7}
    parts = {name: part.astype(np.int8)[whole_days - first] for name, part in by_day.items()}
    return parts | {"hour": (hours - 24 * whole_days).astype(np.int8)}


def to_datetimes(days: np.ndarray) -> np.ndarray:
    return np.rint(days * SECONDS_A_DAY * 1e6).astype("datetime64[us]")


def _from_datetimes(moments: np.ndarray) -> Column:
    seconds = (moments.astype("datetime64[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "s")
    return Column("date", seconds / SECONDS_A_DAY)


def _split(words: Any) -> dict[str, Any]:
    parts = pc.extract_regex(words, MOMENT)
    filled = (part.fill_null("?" if i == 0 else "") for i, part in enumerate(parts.flatten()))
    return dict(zip((field.name for field in parts.type), filled, strict=True))


def _could_be_date(text: str) -> bool:
    return not text or any(not np.isnan(_day_number(text, order)) for order in FORMATS)


def _day_number(text: str, order: str) -> float:
    if not re.search(r"\d\d", text):
        return np.nan
    text = MONTH_NAME.sub(r" \1 ", DECORATION.sub("", text.lower()))
    if quarter := re.fullmatch(r"(\d{4})[- ]?q([1-4])|q([1-4])[- ]?(\d{4})", text):
        text = f"{quarter[1] or quarter[4]} {int(quarter[2] or quarter[3]) * 3 - 2}"
    if re.fullmatch(r"\d\.\d+\.\d\d|\d+\.\d\.\d\d", text):  # a version number
        return np.nan
    fields = re.findall(r"[^-/.,\s]+", text)
    shape = "".join("b" if part.isalpha() else "Y" if len(part) == 4 else "n" for part in fields)
    form = FORMATS[order].get(shape)
    if shape == "bn":  # Excel's Jan-24 is a month; Jan 24 is a day of no known year
        form = "%b %y" if "-" in text else None
    with suppress(ValueError):
        if form:
            return (datetime.strptime(" ".join(fields), form) - EPOCH).days
    return np.nan


def _seconds(parts: dict[str, Any]) -> np.ndarray:
    """Seconds after midnight, in UTC where a zone is given."""

    def number(name: str) -> np.ndarray:
        return pc.utf8_lpad(parts[name], 1, "0").cast(pa.float64()).to_numpy()

    half = pc.utf8_lower(parts["half"])
    hour = number("hour")
    hour = np.where(
        to_mask(pc.equal(half, "")), hour, hour % 12 + 12 * to_mask(pc.equal(half, "pm"))
    )
    zone = number("zone_hour") * 60 + number("zone_minute")
    zone = np.where(to_mask(pc.equal(parts["sign"], "-")), -zone, zone)
    return (hour * 60 + number("minute") - zone) * 60 + number("second")


def _parse_formatted(cells: Cells) -> Column | None:
    words, codes = cells.distinct
    words = strip(words)
    present = ~is_missing(words)
    parts = _split(words)
    seconds = np.where(present, _seconds(parts), np.nan)
    spellings, day_codes = distinct(pc.if_else(present, parts["day"], ""))
    days = spellings.to_pylist()
    if days == [""]:
        hours = seconds[codes] / 3600
        return Column("number", hours, note="times of day are read as hours", unit=CLOCK)
    orders = [cells.notation.date_order] if cells.notation.date_order else ["day", "month"]
    if not cells.notation.date_order and any(re.fullmatch(r"\d\d-\d\d-\d\d", day) for day in days):
        orders.append("year")
    readings = {o: np.array([_day_number(day, o) for day in days])[day_codes] for o in orders}
    unread = {order: np.isnan(reading) & present for order, reading in readings.items()}
    best, *others = sorted(orders, key=lambda order: unread[order].sum())
    if unread[best].any():
        if sum(not _could_be_date(day) for day in days) > max(2, len(days) / 5):
            return None
        raise cells.error(
            unread[best][codes],
            "is not a date like the others in the column",
            "Correct it, list it in dataset.missing, check dataset.date_order, "
            "or add the column to dataset.drop.",
        )
    note = None
    for other in others:
        differs = (readings[other] != readings[best]) & present
        if differs.any() and not unread[other].any():
            raise cells.error(
                differs[codes],
                f"could have the {best} or the {other} first",
                f"Set dataset.date_order={best} or dataset.date_order={other}.",
            )
        note = f"dates have the {best} first" if differs.any() else note
    moments = (readings[best] * SECONDS_A_DAY + seconds) / SECONDS_A_DAY
    return Column("date", moments[codes], note=note, date_order=best if note else None)
