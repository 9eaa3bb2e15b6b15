"""Clocks, memory gauges and tables that the benchmarks share."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil


def timed(work):
    """The seconds that it takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def race(*works, tries=9, enough_seconds=6):
    """For each, the median time and the result. They take turns, so that a slow spell hits all."""
    times, results = [[] for _ in works], [None] * len(works)
    for _ in range(tries):
        for position, work in enumerate(works):
            if sum(times[position]) < enough_seconds:
                seconds, results[position] = timed(work)
                times[position].append(seconds)
    return list(zip(map(statistics.median, times), results, strict=True))


def run_python(*arguments):
    """Run Python in an empty folder, and return what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stdout


def watch_python(code):
    """What the code printed, and the peak memory of its process and all workers together."""
    process, peak = psutil.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            # The proportional size counts shared pages once; only Linux has it.
            sizes = (each.memory_full_info() for each in family)
            peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"this failed:\n{code}")
    return process.stdout.read(), peak


def row(work, against, ours, peer, target=None, agreement=""):
    """A line of a table of speed-ups."""
    ratio = peer / ours
    missed = " (missed)" if target and ratio < target else ""
    return {
        "Work": work,
        "Against": against,
        "splitlab": f"{ours:.3g} s",
        "Peer": f"{peer:.3g} s",
        "Ratio": f"{ratio:.0f}×"
        if ratio >= 20
        else f"{ratio:.2f}×"
        if ratio < 4
        else f"{ratio:.1f}×",
        "Target": f"{target}×{missed}" if target else "",
        "Answers": agreement,
    }


def print_table(rows):
    for index, cells in enumerate(rows):
        if index == 0:
            print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")
        print(f"| {' | '.join(map(str, cells.values()))} |", flush=True)
