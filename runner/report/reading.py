"""What was understood of the data and the study, as labelled lines."""

from collections.abc import Iterator
from typing import Any

from runner.findings.finding import by_reason, listed
from runner.models import BASELINE

KINDS = {"number": "Numbers", "category": "Categories", "date": "Dates"}
ROLES = ("group", "time", "weight", "fold")
Lines = Iterator[tuple[str, str]]


def understood(manifest: dict[str, Any], most_names: int) -> Lines:
    data, study = manifest["data"], manifest["study"]
    task = data["task"]
    if data["classes"]:
        task += f", classes {listed(data['classes'], most_names)}"
    if data["positive"] is not None:
        task += f"; positive class {data['positive']}"
    tested = f", of which {data['test_rows']:,} are the test set" if data.get("test_rows") else ""
    yield "Data", f"{data['name']}, {data['rows']:,} rows{tested}"
    yield "Target", f"{data['target']} ({task})"
    for kind, names in data["columns"].items():
        yield KINDS[kind], f"{len(names):,}: {listed(names, most_names)}"
    for role in ROLES:
        if data.get(role):
            yield role.title(), data[role]
    yield from remarks(manifest, most_names)
    models = [label for label in manifest["engines"] if label != BASELINE]
    if study["axis"] is None:
        yield "Scored", listed(models, most_names)
        return
    n_splits = sum(point["repeats"] * point["folds"] for point in study["points"])
    yield "Splits", f"{n_splits:,} ({study['splits']}), seed {manifest['seed']}"
    yield "Models" if models[1:] else "Model", listed(models, most_names)


def remarks(manifest: dict[str, Any], most_names: int) -> Lines:
    """What the run left out, guessed or replaced."""
    data = manifest["data"]
    for reason, columns in by_reason(data["left_out"]).items():
        yield "Left out", f"{listed(columns, most_names)}: {reason}"
    for reason, count in data["dropped_rows"].items():
        yield "Left out", f"{count:,} row{'s' * (count != 1)}: {reason}"
    for note in data["notes"]:
        yield "Note", note
