"""What a user should know about the splits themselves."""

from typing import cast

from runner.findings.finding import Finding, Level, finding
from runner.stats.estimates import Estimates


def with_split_notes(estimates: Estimates, found: list[Finding]) -> list[Finding]:
    notes = estimates.study.split_notes
    return found + [finding(code, cast(Level, level), None, text) for code, level, text in notes]
