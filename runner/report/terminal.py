"""Plain text for the terminal."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import Any
from unicodedata import combining, east_asian_width

from runner.errors import printable
from runner.findings.order import LEFT_OUT
from runner.report.fonts import missing_font_note
from runner.report.reading import remarks, understood
from runner.report.run import Run
from runner.report.view import MANY_MODELS, View
from runner.report.views import terminal_views

MOST_NAMES, MOST_ROWS = 12, 60


def before(manifest: dict[str, Any]) -> str:
    return labelled(understood(manifest, MOST_NAMES))


def after(run: Run) -> str:
    # A multirun's table of jobs gives their scores, and `before` says what was left out.
    said = {"score"} if run.is_multirun else LEFT_OUT
    lines, notes, unshown = [], Counter[str](), 0
    for each in (each for each in run.findings if each["code"] not in said):
        notes[each["code"]] += each["level"] == "info"
        if each["level"] == "warning":
            lines.append(_wrapped("! ", each["message"]))
        elif notes[each["code"]] <= MANY_MODELS:
            lines.append(_wrapped("- ", each["message"]))
        else:
            unshown += 1
    if unshown:
        lines.append(f"… and {unshown:,} more like these, which the report shows")
    if note := missing_font_note(run):
        lines.append(_wrapped("- ", note))
    return "\n\n".join(filter(None, [*map(table, terminal_views(run)), "\n".join(lines)]))


def summary(run: Run) -> str:
    """For a reader who has not seen `before`: with what the run left out or guessed."""
    first = "" if run.is_multirun else labelled(remarks(run.manifest, MOST_NAMES))
    return "\n\n".join(filter(None, [first, after(run)]))


def labelled(lines: Iterable[tuple[str, str]]) -> str:
    return "\n".join(_wrapped(f"{label:<12}", text) for label, text in lines)


def _wrapped(lead: str, text: str) -> str:
    # Off a terminal, a line stays whole, for whatever reads it next.
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(
        printable(text), width, initial_indent=lead, subsequent_indent=" " * len(lead)
    )


def _width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character fills two."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(char) in "WF") for char in text if not combining(char))


def table(view: View, most_rows: int | None = MOST_ROWS) -> str:
    rows = [[printable(cell) for cell in row] for row in [view.header, *view.rows[:most_rows]]]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - _width(cell))
        return cell + space if column < view.n_labels else space + cell

    lines = ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
    if further := len(view.rows) + 1 - len(rows):
        lines.append(f"… and {further:,} more rows, which the report shows")
    return "\n".join([printable(view.title), *lines])
