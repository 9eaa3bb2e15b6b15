"""Work in a run's folder: holding it, and leaving it fit to resume however the work ends."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from runner import store
from runner.cli.status import DONE, FAILED, INTERRUPTED, complain, say
from runner.processes import import_quickly
from runner.report.run import Run


def run_locked(folder: Path, work: Callable[[], Run]) -> int:
    """Return the exit status. If the work is cut short, say how to go on."""
    again = f"python -m runner {shlex.quote(f'resume={folder}')}"
    try:
        import_quickly("runner.report.files")  # matplotlib, which every run ends with
        with store.hold(folder):
            complete = work().manifest["status"] == "complete"
    except KeyboardInterrupt:
        complain(f"Interrupted. Finished work is saved; to go on, run: {again}")
        return INTERRUPTED
    except (OSError, MemoryError) as error:
        complain(f"Stopped: {error}. Finished work is saved; to go on, run: {again}")
        return FAILED
    say(f"Saved to {folder}; open report.html there.")
    if not complete:
        complain(f"Some fits or jobs failed. To try those again, run: {again}")
    return DONE if complete else FAILED


@contextmanager
def marked_running(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    store.write_manifest(folder, manifest | {"status": "running"})
    try:
        yield
    except BaseException:
        with suppress(OSError):  # the disk may be full
            store.write_manifest(folder, manifest | {"status": "interrupted"})
        raise


def manifest_if_any(folder: Path) -> dict[str, Any] | None:
    """A multirun's job has none until it begins."""
    return store.read_manifest(folder) if (folder / "manifest.json").exists() else None
