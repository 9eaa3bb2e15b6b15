"""Tuning that keeps choosing the edge of its grid."""

from collections import Counter
from collections.abc import Iterator

from runner.evaluate import ScoreTable
from runner.findings.finding import Finding, finding

KEEPS_CHOOSING = 0.6  # of the splits


def grid_edges(table: ScoreTable) -> Iterator[Finding]:
    choices: dict[tuple[str, str], Counter[str]] = {}
    for (model, _), chosen in sorted(table.chosen.items()):
        for param, value in chosen.items():
            choices.setdefault((table.study.models[model][0], param), Counter())[str(value)] += 1
    for (label, param), counts in choices.items():
        ((value, count),), total = counts.most_common(1), counts.total()
        edge = _open_edges(table.study.grids.get(label, {}).get(param, [])).get(value)
        if edge and count >= KEEPS_CHOOSING * total:
            often = f", on {count:,} of {total:,} splits" * (total > 1)
            message = (
                f"The best {param} for {label} may lie beyond its grid: tuning chose {value}, "
                f"the {edge} value{often}. Extend models.{label}.tune that way."
            )
            numbers = {"param": param, "value": value, "count": count, "splits": total}
            yield finding("tuning_edge", "info", label, message, **numbers)


def _open_edges(grid: list[str]) -> dict[str, str]:
    """The ends of a grid of numbers beyond which there are further values to try."""
    try:
        ordered = sorted((value for value in grid if value != "None"), key=float)
    except ValueError:
        return {}
    if len(ordered) < 2:
        return {}
    edges, (least, most) = {}, (float(ordered[end]) for end in (0, -1))
    counts = all(value.isdigit() for value in ordered)
    if least != 0 and not (counts and least == 1):
        edges[ordered[0]] = "smallest"
    # None is "no limit", and a grid from 0.1 to 1 is one of shares.
    if "None" not in grid and not (most == 1 and least >= 0.1 and len(ordered) > 2):
        edges[ordered[-1]] = "largest"
    return edges
