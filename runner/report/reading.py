"""What was understood of the data and the study, as labelled lines."""

from collections.abc import Iterator
from typing import Any

from runner.findings.finding import by_reason, listed
from runner.models import BASELINE

IN_WHAT_WAS_READ = {"dropped_column", "dropped_rows"}  # findings that these lines already give
KINDS = {"number": "Numbers", "category": "Categories", "date": "Dates"}


def understood(manifest: dict[str, Any], most_names: int) -> Iterator[tuple[str, str]]:
    data, study = manifest["data"], manifest["study"]
    task = data["task"]
    if data["classes"]:
        task += f", classes {listed(data['classes'], most_names)}"
    if data["positive"] is not None:
        task += f"; positive class {data['positive']}"
    yield "Data", f"{data['name']}, {data['rows']:,} rows"
    yield "Target", f"{data['target']} ({task})"
    for kind, names in data["columns"].items():
        yield KINDS[kind], f"{len(names):,}: {listed(names, most_names)}"
    for key in ("group", "time"):
        if data[key]:
            yield key.title(), data[key]
    for reason, columns in by_reason(data["left_out"]).items():
        yield "Left out", f"{listed(columns, most_names)}: {reason}"
    for reason, count in data["dropped_rows"].items():
        yield "Left out", f"{count:,} row{'s' * (count != 1)}: {reason}"
    for note in data["notes"]:
        yield "Note", note
    if study["axis"] is None:
        yield "Scored", listed(list(manifest["engines"]), most_names)
        return
    n_splits = sum(point["repeats"] * point["folds"] for point in study["points"])
    yield "Splits", f"{n_splits:,} ({study['splits']}), seed {manifest['seed']}"
    for label, used in manifest["engines"].items():
        if label != BASELINE:
            yield "Model", f"{label}, on the {used['engine']} engine ({used['why']})"
