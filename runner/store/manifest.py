"""A run's manifest: what was run, on what, with which libraries, and how it ended."""

import hashlib
import json
import platform
import site
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from runner.data import Dataset
from runner.errors import InputError
from runner.store import format_1
from runner.store.folders import write_file

FORMAT = 2
DECIDING_LIBRARIES = ("splitlab", "scikit-learn", "numpy", "scipy", "pandas", "numba")


def new_manifest(
    experiment: str, command: str, modules: frozenset[str] = frozenset()
) -> dict[str, Any]:
    """`modules` are the top-level modules that the estimators come from."""
    return {
        "format": FORMAT,
        "status": "running",
        "experiment": experiment,
        "command": command,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": dict(_versions(modules - {"sklearn", "runner"})),
    }


def git_commit() -> str | None:
    try:
        answer = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True)
    except OSError:
        return None
    return answer.stdout.strip() if answer.returncode == 0 else None


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    write_file(folder / "manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        newer = manifest["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        hint = "Name a folder such as outputs/split_sweep/v001."
        raise InputError(f"{folder} is not a run: it has no manifest.json. {hint}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: manifest.json is damaged ({error}).") from error
    if newer:
        raise InputError(
            f"{folder} has format {manifest['format']}, which is newer than this splitlab reads "
            f"(format {FORMAT}). Upgrade splitlab."
        )
    return manifest


def source_hashes() -> dict[str, str]:
    """Of the user's own modules: all that are imported, and not installed or part of splitlab."""
    installed = (sys.prefix, sys.base_prefix, *site.getsitepackages(), site.getusersitepackages())
    hashes = {}
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        is_ours = name.partition(".")[0] in ("runner", "__main__", "__mp_main__")
        if isinstance(path, str) and not is_ours and not path.startswith(installed):
            with suppress(OSError):
                hashes[name] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return hashes


def code_changes(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """What has changed in the libraries and the user's modules, between two manifests."""
    versions, sources = current["versions"], current.get("sources", {})
    return [
        f"{library} has changed from {version} to {versions[library]}"
        for library, version in stored["versions"].items()
        if library != "python" and versions.get(library, version) != version
    ] + [
        f"your module {module} has changed"
        for module, digest in stored.get("sources", {}).items()
        if sources.get(module, digest) != digest
    ]


def same_data(stored: dict[str, Any], current: dict[str, Any], data: Dataset) -> bool:
    now = format_1.data_hash(data) if stored["format"] == 1 else current["data_hash"]
    return bool(stored["data_hash"] == now)


def check_resumable(folder: Path, stored: dict[str, Any], current: dict[str, Any]) -> None:
    """Old and new scores may be mixed only if the same inputs decided them."""
    if stored["format"] < FORMAT:
        raise InputError(
            f"resume: an earlier splitlab began {folder}. To run it again, use extend={folder}."
        )
    changes = code_changes(stored, current)
    if stored["config_hash"] != current["config_hash"]:
        changes.append("its config.yaml has changed")
    elif stored["data_hash"] != current["data_hash"]:
        changes.append("the data has changed")
    if changes:
        raise InputError(
            f"resume: {folder} cannot go on, since {' and '.join(changes)}. "
            "Undo that, or start a new run."
        )


@cache
def _versions(modules: frozenset[str]) -> dict[str, str]:
    providers = metadata.packages_distributions() if modules else {}
    others = sorted({name for module in modules for name in providers.get(module, [])})
    versions = {"python": platform.python_version()}
    for library in (*DECIDING_LIBRARIES, *others):
        with suppress(metadata.PackageNotFoundError):  # as for a checkout that is not installed
            versions[library] = metadata.version(library)
    return versions
