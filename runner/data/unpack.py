"""A file's bytes, unpacked, within the size limit."""

import bz2
import gzip
import io
import lzma
import mmap
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runner.errors import InputError, one_line

DEFAULT_MAX_BYTES = 4 << 30
CHUNK_BYTES = 1 << 22
TRUSTED_BYTES = 1 << 27  # unpacked and kept before the whole size is known
OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
ZIP = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

Bytes = bytes | mmap.mmap


class Trickle(io.BytesIO):
    """Hands out small pieces, so that its position shows how far unpacking has come."""

    def __init__(self, data: Bytes) -> None:
        super().__init__(data)
        self.piece = max(len(data) // 1000, 16)

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size if size is None else min(size, self.piece))


def check_size(name: str, size: float, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(
            f"limits.file_bytes: {name} holds about {size:,.0f} bytes or more, over the limit of "
            f"{max_bytes:,}. Raise limits.file_bytes if this machine has the memory."
        )


def starts_with(data: Bytes, *magic: bytes) -> bool:
    return data[:16].startswith(magic)


def read_bytes(path: Path, max_bytes: int) -> Bytes:
    """The table in a plain or compressed file. A workbook stays the zip file that it is."""
    try:
        size = path.stat().st_size
        check_size(path.name, size, max_bytes)
        with path.open("rb") as file:
            # Copying a large file takes a third as long as parsing it.
            large = size > CHUNK_BYTES
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
        for magic, opener in OPENERS.items():
            if starts_with(data, magic):
                data = _decompress(path.name, data, opener, max_bytes)
        # The second round measures a workbook that came inside a zip file.
        for _ in range(2):
            data = _unzip(path.name, data, max_bytes) if starts_with(data, ZIP) else data
    except DAMAGED as error:
        raise InputError(f"dataset.path: cannot read {path} ({one_line(error)}).") from error
    return data


def _decompress(name: str, data: Bytes, opener: Callable[..., Any], max_bytes: int) -> bytes:
    packed, kept, size = Trickle(data), [], 0
    with opener(packed) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            size += len(chunk)
            check_size(name, size, max_bytes)
            if size <= TRUSTED_BYTES:
                kept.append(chunk)
            # Counting up to the limit can take a minute; the rate so far tells much sooner.
            elif (projected := size * len(data) / packed.tell()) > 2 * max_bytes:
                check_size(name, projected, max_bytes)
    if size <= TRUSTED_BYTES:
        return b"".join(kept)
    with opener(io.BytesIO(data)) as stream:
        return stream.read(size)


def _unzip(name: str, data: Bytes, max_bytes: int) -> Bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()), max_bytes)
        if WORKBOOK_PARTS.intersection(archive.namelist()):
            return data
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise InputError(
                f"dataset.path: {name} holds {len(members)} files. Unpack it and name the table."
            )
        with archive.open(members[0]) as stream:
            return stream.read(members[0].file_size)
