"""A study's scores, stored by what they are, so that resuming and extending can reuse them.

A record is one model on some splits. It names the model, data and metrics by a hash, and each split
by its repeat, fold and rows. It counts only if its checksum holds, so a kill, a power cut or a full
disk loses the last few at most.
"""

import io
import json
import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import joblib
import numpy as np

from runner.evaluate import Scores, ScoreTable
from runner.evaluate.task import sums_losses
from runner.splits import Split
from runner.store.folders import replacing
from runner.study import Study

FOLDER = "checkpoints"
HEADER = struct.Struct("<QI")  # a record's length and checksum
COMPACT_BYTES = 2**26  # of rows' losses, which a log may gather before they are summed
Record = tuple[str, np.ndarray, Scores]  # the model's key, the splits' keys, the scores


class Checkpoint:
    """The log of one study of a run."""

    def __init__(
        self, run: Path, name: str, study: Study, table: ScoreTable, data_hash: str
    ) -> None:
        self.path, self._study, self._table = log_path(run, name), study, table
        self._model_keys = _model_keys(study, data_hash)
        self._split_keys = np.zeros((len(table.point), 4), np.int64)
        self._compacted_bytes = 0

    def restore(self, logs: Iterable[Path]) -> None:
        """Add to the table whatever it needs from these logs, and start this one with it."""
        if logs := [path for path in logs if path.exists()]:
            self._identify(self._study.plan)
            positions = defaultdict(list)
            for position, key in enumerate(self._split_keys):
                positions[key.tobytes()].append(position)
            for model_key, split_keys, scores in (r for path in logs for r in read_log(path)):
                found = [positions.get(key.tobytes(), []) for key in split_keys]
                # Two sizes can come to the same rows.
                for splits in zip(*found, strict=False):
                    self._reuse(model_key, scores, np.array(splits))
        self.compact()

    def append(self, results: list[Scores], splits: Sequence[Split]) -> None:
        """Failures are not kept, so that resuming tries them again."""
        self._identify(splits)
        with self.path.open("ab") as file:
            self._write(file, results)
            size = file.tell()
        if size > 2 * self._compacted_bytes + COMPACT_BYTES:
            self.compact()

    def compact(self) -> None:
        self.path.parent.mkdir(exist_ok=True)
        with replacing(self.path) as file:
            self._write(file, self._table.records())
            self._compacted_bytes = file.tell()

    def _identify(self, splits: Iterable[Split]) -> None:
        for split in splits:
            rows = _checksum(split.train_rows, split.target), _checksum(split.test)
            self._split_keys[split.position] = split.repeat, split.fold, *rows

    def _reuse(self, model_key: str, scores: Scores, splits: np.ndarray) -> None:
        table, kept = self._table, scores.kept
        if kept:
            kept = kept | {"split": splits[np.searchsorted(scores.splits, kept["split"])]}
        points = set(table.point[splits[table.repeat[splits] == 0]].tolist())
        if not (kept or table.study.diagnostics) and any(map(table.study.judged_by_rows, points)):
            return  # with fewer repeats than before, the estimate needs predictions
        for model, key in enumerate(self._model_keys):
            if key == model_key and not table.done[model, splits].any():
                table.add(replace(scores, model=model, splits=splits, kept=kept))

    def _write(self, file: BinaryIO, results: Iterable[Scores]) -> None:
        for scores in results:
            if scores.error is None:
                keys = self._model_keys[scores.model], self._split_keys[scores.splits]
                content = _encoded([*keys, vars(scores)])
                file.write(HEADER.pack(len(content), zlib.crc32(content)) + content)


def log_path(run: Path, name: str = "main") -> Path:
    return run / FOLDER / f"{name}.log"


def read_log(path: Path) -> Iterator[Record]:
    """The records up to the first that is damaged."""
    size = path.stat().st_size
    with path.open("rb") as file:
        while len(header := file.read(HEADER.size)) == HEADER.size:
            length, checksum = HEADER.unpack(header)
            if not 0 < length <= size or zlib.crc32(content := file.read(length)) != checksum:
                return
            model_key, split_keys, fields = decoded(io.BytesIO(content))
            yield model_key, split_keys, Scores(**fields)


def decoded(file: BinaryIO) -> Any:
    """A line of JSON and the arrays after it. Raises ValueError if the file ends too soon."""
    return json.loads(file.readline(), object_hook=partial(_read_array, file))


def _checksum(*arrays: np.ndarray | None) -> int:
    checksum = 0
    for array in arrays:
        if array is not None:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum


def _encoded(value: Any) -> bytes:
    arrays = []

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        arrays.append(array.tobytes())
        return {"array_of": array.dtype.str, "shape": array.shape}

    return b"".join([json.dumps(value, default=set_aside).encode(), b"\n", *arrays])


def _read_array(file: BinaryIO, fields: dict[str, Any]) -> Any:
    if "array_of" not in fields:
        return fields
    dtype = np.dtype(fields["array_of"])
    content = file.read(dtype.itemsize * math.prod(fields["shape"]))
    return np.frombuffer(content, dtype).reshape(fields["shape"])


def _model_keys(study: Study, data_hash: str) -> list[str]:
    """All that decides a model's scores on a split, besides the split."""
    info = study.info
    names = [metric.name for metric in info.scored]
    scoring = (names, study.costs, study.diagnostics, sums_losses(info))
    shared = (data_hash, study.seed, study.engine, study.options.gap, scoring)
    return [str(joblib.hash((repr(shared), model.fingerprint()), "sha1")) for model in study.models]
