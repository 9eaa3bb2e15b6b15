"""Run folders: claiming, writing and reading them."""

from runner.store.checkpoints import Checkpoint, log_path
from runner.store.folders import claim, hold, write_file
from runner.store.manifest import (
    FORMAT,
    check_resumable,
    code_changes,
    git_commit,
    new_manifest,
    read_manifest,
    same_data,
    source_hashes,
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
    "code_changes",
    "git_commit",
    "hold",
    "log_path",
    "new_manifest",
    "read_config",
    "read_manifest",
    "read_run",
    "same_data",
    "source_hashes",
    "write_config",
    "write_file",
    "write_manifest",
    "write_pages",
    "write_run",
]
