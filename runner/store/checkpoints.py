"""Finished work, appended as it arrives: a line of JSON for each model and batch.

A line counts only once its newline is written, so a kill or a full disk loses one line at most.
"""

import json
import shutil
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from runner.evaluate import Scored

FOLDER = "checkpoints"


class Checkpoint:
    def __init__(self, run: Path, study: str = "main") -> None:
        self.path = run / FOLDER / f"{study}.jsonl"
        self._intact_bytes = 0

    def read(self) -> Iterator[Scored]:
        self._intact_bytes = 0
        if not self.path.exists():
            return
        with self.path.open("rb") as lines:
            for line in lines:
                try:
                    fields = json.loads(line, object_hook=_decode)
                except ValueError:
                    return
                if line.endswith(b"\n"):
                    self._intact_bytes += len(line)
                    yield Scored(**fields)

    def append(self, results: list[Scored]) -> None:
        """Write after the last line that `read` found intact. Failures are not kept."""
        worked = (vars(scored) for scored in results if scored.error is None)
        lines = "".join(json.dumps(fields, default=_encode) + "\n" for fields in worked).encode()
        if not self._intact_bytes:
            self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            if file.tell() > self._intact_bytes:
                file.truncate(self._intact_bytes)
            file.write(lines)
        self._intact_bytes += len(lines)


def remove_checkpoints(run: Path) -> None:
    shutil.rmtree(run / FOLDER, ignore_errors=True)


def _encode(array: np.ndarray) -> dict[str, Any]:
    content = b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": content}


def _decode(fields: dict[str, Any]) -> Any:
    if fields.keys() != {"dtype", "shape", "base64"}:
        return fields
    return np.frombuffer(b64decode(fields["base64"]), fields["dtype"]).reshape(fields["shape"])
