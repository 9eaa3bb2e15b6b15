"""Folders that are never shared, and files that are never half written."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from filelock import FileLock, Timeout

from runner.errors import InputError


def claim(parent: Path, fill: Callable[[Path], None]) -> Path:
    """Make the next of v001, v002, … under `parent`. Of several racers, each gets its own.

    It appears with the files that `fill` writes already in it, so it can always be resumed.
    """
    draft = parent / f".draft-{uuid4().hex}"
    try:
        draft.mkdir(parents=True)
        fill(draft)
        names = (path.name for path in parent.iterdir())
        version = max((int(name[1:]) for name in names if re.fullmatch(r"v\d+", name)), default=0)
        while True:
            version += 1
            folder = parent / f"v{version:03d}"
            try:
                return draft.rename(folder)  # fails if a racer's files are there
            except OSError:
                if not folder.exists():
                    raise
    except OSError as error:
        raise InputError(
            f"output_dir: cannot make a folder in {parent}. {error.strerror}."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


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
