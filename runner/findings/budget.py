"""What a budget left out."""

from typing import Any

from runner.findings.finding import Finding, finding, listed


def cut_short(manifest: dict[str, Any], parts: dict[str, dict[str, Any]]) -> list[Finding]:
    """From the manifests of a run and of its further studies."""
    losses = [
        _loss(each) for each in (manifest, *parts.values()) if "splits" in each.get("budget", ())
    ]
    if skipped := manifest.get("budget", {}).get("skipped"):
        losses.append(f"{listed(skipped)} did not run")
    if not losses:
        return []
    message = (
        f"The budget cut this run short: {'; '.join(losses)}. To fit only the rest, use "
        "extend= with this run's folder, and budget=null."
    )
    return [finding("budget", "info", None, message, **manifest.get("budget", {}))]


def _loss(manifest: dict[str, Any]) -> str:
    budget, points = manifest["budget"], manifest["study"]["points"]
    repeats = max(point["repeats"] for point in points)
    if budget["splits"] == sum(point["repeats"] * point["folds"] for point in points):
        amount = f"{repeats:,} of {budget['planned_repeats']:,} repeats"
    else:
        amount = f"{budget['splits']:,} of {budget['planned_splits']:,} splits"
    return f"{manifest['experiment']} made {amount}"
