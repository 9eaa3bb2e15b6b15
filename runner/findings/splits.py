"""What a user should know about the splits themselves."""

from typing import cast

from runner.data import Dataset
from runner.findings.finding import Finding, Level, finding
from runner.stats.estimates import Estimates


def with_split_notes(estimates: Estimates, found: list[Finding]) -> list[Finding]:
    for code, level, message in estimates.study.split_notes:
        if code == "panel" and estimates.data is not None:
            message += _unseen_group(estimates.data)
        found = [*found, finding(code, cast(Level, level), None, message)]
    return found


def _unseen_group(data: Dataset) -> str:
    """In a panel, the group is often the best predictor."""
    if any(feature.column == data.group_name for feature in data.features):
        return ""
    return " The group is not a feature: to let the models use it, list it in dataset.features."
