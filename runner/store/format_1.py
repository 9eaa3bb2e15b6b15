"""What differs in run folders of format 1: their checkpoints, and their hash of the data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from runner.data import Dataset
from runner.data.containers import content_hash
from runner.evaluate import Scores
from runner.store.checkpoints import decoded


def read_log(path: Path) -> Iterator[Scores]:
    """Enough to show an interrupted run's scores. Without checksums, they are not reused."""
    with path.open("rb") as file:
        while True:
            try:
                fields = decoded(file)
            except ValueError:
                return
            sizes, chosen = fields["sizes"], [fields["chosen"]] * len(fields["sizes"])
            if sizes.any():  # a power cut can leave zeros
                splits = fields["first"] + np.arange(len(sizes))
                yield Scores(fields["model"], splits, sizes, fields["values"], chosen=chosen)


def data_hash(data: Dataset) -> str:
    names = [(feature.name, *feature.levels) for feature in data.features]
    matrix = data.matrix if sparse.issparse(data.matrix) else np.ascontiguousarray(data.matrix)
    parts = (matrix, data.y, data.groups, data.time, repr((names, data.classes.tolist())))
    return content_hash(parts)
