"""Run folders: claiming, writing and reading them."""

from runner.store.checkpoints import Checkpoint, remove_checkpoints
from runner.store.folders import claim, hold, write_file
from runner.store.manifest import (
    FORMAT,
    check_resumable,
    git_commit,
    new_manifest,
    read_manifest,
    write_manifest,
)
from runner.store.runs import (
    ERROR_FILE,
    read_config,
    read_run,
    write_config,
    write_pages,
    write_run,
)

__all__ = [
    "ERROR_FILE",
    "FORMAT",
    "Checkpoint",
    "check_resumable",
    "claim",
    "git_commit",
    "hold",
    "new_manifest",
    "read_config",
    "read_manifest",
    "read_run",
    "remove_checkpoints",
    "write_config",
    "write_file",
    "write_manifest",
    "write_pages",
    "write_run",
]
