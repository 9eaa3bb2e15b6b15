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
from runner.io.options import ReadOptions

MAPPED_BYTES = 1 << 22  # copying a larger file would take a third as long as parsing it
KEPT_BYTES = 1 << 27  # unpacked and kept before the whole size is known
OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
ZIP = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

Bytes = bytes | mmap.mmap


def starts_with(data: Bytes, *magic: bytes) -> bool:
    return data[:16].startswith(magic)


def read_bytes(path: Path, options: ReadOptions) -> Bytes:
    """The table in a plain or compressed file. A workbook stays the zip file that it is."""
    try:
        size = path.stat().st_size
        options.check_size(path.name, size)
        with path.open("rb") as file:
            large = size > MAPPED_BYTES
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
        for magic, opener in OPENERS.items():
            if starts_with(data, magic):
                data = _decompress(path.name, opener(io.BytesIO(data)), options)
        # The second round measures a workbook that came inside a zip file.
        for _ in range(2):
            data = _unzip(path.name, data, options) if starts_with(data, ZIP) else data
    except DAMAGED as error:
        raise InputError(f"dataset.path: cannot read {path} ({one_line(error)}).") from error
    return data


def _decompress(name: str, stream: Any, options: ReadOptions) -> bytes:
    with stream:
        start = stream.read(min(KEPT_BYTES, options.max_bytes))
        size = stream.seek(options.max_bytes + 1)  # keeps nothing, and stops at the end
        options.check_size(name, size)
        if size == len(start):
            return start
        stream.seek(0)
        return stream.read(size)


def _unzip(name: str, data: Bytes, options: ReadOptions) -> Bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        options.check_size(name, sum(member.file_size for member in archive.infolist()))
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
