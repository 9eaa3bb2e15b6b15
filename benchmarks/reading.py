"""Time and peak memory of `load_dataset` against `pandas.read_csv`, on 20 columns."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

TRIES = 3
OURS = (
    "from runner.data import DatasetConfig, load_dataset",
    "load_dataset(DatasetConfig(path=sys.argv[1], target='y'))",
)
PEER = ("import pandas", "pandas.read_csv(sys.argv[1])")
# Linux hands a parent's ru_maxrss down to its child, so there the peak comes from /proc.
PROBE = """
import json, pathlib, resource, sys, time
{}
start = time.perf_counter()
{}
seconds = time.perf_counter() - start
status = pathlib.Path("/proc/self/status")
if status.exists():
    peak = int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([seconds, peak]))
"""


def numeric_table(rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=rows) for name in [*(f"x{i}" for i in range(19)), "y"]}


def mixed_table(rows: int) -> dict[str, Any]:
    """An id, a date, five categories, counts, and measurements of which some have gaps."""
    rng = np.random.default_rng(0)
    columns: dict[str, Any] = {
        "id": np.arange(rows),
        "sold": np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
    }
    for levels in (2, 5, 12, 50, 1000):
        names = pa.array([f"kind {level}" for level in range(levels)])
        columns[f"kind{levels}"] = names.take(rng.integers(levels, size=rows))
    for i in range(4):
        columns[f"count{i}"] = rng.integers(1000, size=rows)
        columns[f"gappy{i}"] = pa.array(rng.normal(size=rows).round(4), mask=rng.random(rows) < 0.1)
        columns[f"size{i}"] = rng.normal(100, 20, size=rows).round(2)
    return columns | {"y": rng.normal(size=rows)}


def probe(code: tuple[str, str], path: Path) -> list[float]:
    """Seconds after imports, and the whole peak memory, of a fresh process."""
    command = [sys.executable, "-c", PROBE.format(*code), str(path)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def measure(rows: int = 1_000_000) -> list[dict[str, Any]]:
    results = []
    for kind, make in (("numeric", numeric_table), ("mixed", mixed_table)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            csv.write_csv(pa.table(make(rows)), path, csv.WriteOptions(quoting_style="none"))
            tries = [(probe(OURS, path), probe(PEER, path)) for _ in range(TRIES)]
        ours, peer = map(min, zip(*tries, strict=True))
        results.append(
            {
                "work": f"read {rows:,} × 20, {kind}",
                "ours_seconds": ours[0],
                "peer_seconds": peer[0],
                "ours_bytes": ours[1],
                "peer_bytes": peer[1],
            }
        )
    return results
