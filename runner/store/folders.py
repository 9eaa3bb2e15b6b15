"""Folders that are never shared, and files that are never half written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from runner.errors import InputError


def claim(parent: Path) -> Path:
    """Make the next of v001, v002, … under `parent`. Of several racers, each gets its own."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        taken = [
            int(path.name[1:]) for path in parent.iterdir() if re.fullmatch(r"v\d+", path.name)
        ]
        for version in count(max(taken, default=0) + 1):
            folder = parent / f"v{version:03d}"
            with suppress(FileExistsError):
                folder.mkdir()
                break
    except OSError as error:
        raise InputError(
            f"output_dir: cannot make a folder in {parent}. {error.strerror}."
        ) from error
    return folder


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Keep other processes out of a run. The system lets go if this one dies."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is held by another process, which is still running.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
