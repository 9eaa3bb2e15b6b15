"""Plain text for the terminal."""

import shutil
import sys
import textwrap
from typing import Any

from runner.errors import printable
from runner.report.reading import IN_WHAT_WAS_READ, understood
from runner.report.run import Run
from runner.report.views import View, views

MOST_NAMES = 12


def before(manifest: dict[str, Any]) -> str:
    lines = understood(manifest, MOST_NAMES)
    return "\n".join(_wrapped(f"{label:<12}", text) for label, text in lines)


def after(run: Run) -> str:
    blocks = [_table(view) for view in views(run) if view.in_terminal]
    # A multirun's table of jobs gives their scores.
    shown = {"score"} if run.is_multirun else IN_WHAT_WAS_READ
    findings = [
        _wrapped("! " if each["level"] == "warning" else "- ", each["message"])
        for each in sorted(run.findings, key=lambda each: each["level"] == "warning")
        if each["code"] not in shown
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(findings)]))


def _wrapped(lead: str, text: str) -> str:
    # Off a terminal, a line stays whole, for whatever reads it next.
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(
        printable(text), width, initial_indent=lead, subsequent_indent=" " * len(lead)
    )


def _table(view: View) -> str:
    rows = [[printable(cell) for cell in row] for row in [view.header, *view.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if column < view.n_labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
    return "\n".join([printable(view.title), *lines])
