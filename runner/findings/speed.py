"""A choice of the user's that makes a run much slower than it need be."""

from typing import Any

from runner.engines.forest.engine import PINNED
from runner.findings.finding import Finding, finding, listed


def seeded_forests(manifest: dict[str, Any]) -> list[Finding]:
    labels = [label for label, used in manifest["engines"].items() if PINNED in used["why"]]
    if not labels:
        return []
    message = (
        f"{listed(labels)} would typically run 7 to 15 times as fast without random_state. The "
        "run's seed would still make the results reproducible."
    )
    return [finding("speed", "info", None, message, models=labels)]
