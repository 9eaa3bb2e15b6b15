"""Finished work, appended as it arrives: for each model and batch, a line of JSON and its arrays.

A record counts only once all its bytes are there, so a kill or a full disk loses one at most.
"""

import json
import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from runner.evaluate import Scored

FOLDER = "checkpoints"


class Checkpoint:
    def __init__(self, run: Path, study: str = "main") -> None:
        self.path = run / FOLDER / f"{study}.log"
        self._intact_bytes = 0

    def read(self) -> Iterator[Scored]:
        self._intact_bytes = 0
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            while (line := file.readline()).endswith(b"\n"):
                try:
                    fields = json.loads(line, object_hook=partial(_read_array, file))
                except ValueError:
                    return
                self._intact_bytes = file.tell()
                yield Scored(**fields)

    def append(self, results: list[Scored]) -> None:
        """Write after the last record that `read` found intact. Failures are not kept."""
        if not self._intact_bytes:
            self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            if file.tell() > self._intact_bytes:
                file.truncate(self._intact_bytes)
            for scored in results:
                if scored.error is None:
                    self._intact_bytes += sum(map(file.write, _record(scored)))


def remove_checkpoints(run: Path) -> None:
    shutil.rmtree(run / FOLDER, ignore_errors=True)


def _record(scored: Scored) -> list[bytes]:
    contents = []

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        contents.append(array.tobytes())
        return {"array_of": array.dtype.str, "shape": array.shape}

    return [json.dumps(vars(scored), default=set_aside).encode() + b"\n", *contents]


def _read_array(file: BinaryIO, fields: dict[str, Any]) -> Any:
    """Raises ValueError if the file ends too soon."""
    if "array_of" not in fields:
        return fields
    dtype = np.dtype(fields["array_of"])
    content = file.read(dtype.itemsize * math.prod(fields["shape"]))
    return np.frombuffer(content, dtype).reshape(fields["shape"])
