"""The runs under a folder, as a table. It reads no scores, so that hundreds list at once."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from runner.errors import InputError
from runner.models import BASELINE
from runner.store.manifest import read_manifest

COLUMNS = [
    *("folder", "created", "experiment", "status", "dataset", "target", "models", "jobs"),
    *("best", "metric", "estimate", "ci_low", "ci_high", "seconds", "command"),
]


def list_runs(root: Path) -> pd.DataFrame:
    """Oldest first. A multirun's jobs and an audit's studies are not listed apart."""
    if not root.is_dir():
        raise InputError(f"runs: there is no folder {root}. Name one such as outputs.")
    table = pd.DataFrame([_row(folder) for folder in _run_folders(root)], columns=COLUMNS)
    table = table.astype({"jobs": "Int64"})
    return table.sort_values(["created", "folder"], ignore_index=True)


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, within, files in os.walk(root):
        within[:] = [name for name in within if not name.startswith(".")]
        if {"manifest.json", "config.yaml"} <= set(files):
            within.clear()
            yield Path(folder)


def _row(folder: Path) -> dict[str, Any]:
    try:
        manifest = read_manifest(folder)
        row = {key: manifest[key] for key in ("created", "experiment", "status", "command")}
        row["seconds"] = manifest.get("timings", {}).get("total_seconds")
        path = folder / "findings.json"
        findings = json.loads(path.read_bytes()) if path.exists() else []
        describe = _multirun if "jobs" in manifest else _single
        return {"folder": str(folder)} | row | describe(manifest, findings)
    except (OSError, ValueError, KeyError, TypeError):
        return {"folder": str(folder), "status": "unreadable"}


def _single(manifest: dict[str, Any], findings: list[dict[str, Any]]) -> dict[str, Any]:
    row = {
        "dataset": manifest["data"]["name"],
        "target": manifest["data"]["target"],
        "models": ", ".join(label for label in manifest["engines"] if label != BASELINE),
    }
    scores = [each for each in findings if each["code"] == "score"]
    if scores := [each for each in scores if each["numbers"].get("estimate") is not None]:
        sign = 1 if manifest["study"]["metrics"][0]["higher_is_better"] else -1
        best = max(scores, key=lambda each: sign * each["numbers"]["estimate"])
        row["best"] = best["model"]
        row |= {key: value for key, value in best["numbers"].items() if key in COLUMNS}
    return row


def _multirun(manifest: dict[str, Any], findings: list[dict[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {"jobs": len(manifest["jobs"])}
    for each in findings:
        if each["code"] == "ranking" and each["model"]:
            best = {"best": each["model"], "estimate": each["numbers"]["mean_rank"]}
            row |= best | {"metric": "mean rank"}
    return row
