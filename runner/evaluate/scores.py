"""Where scores gather as they arrive, in any order."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.evaluate.task import Scored
from runner.splits import schedule
from runner.study import StudyInfo

TRAIN, TEST = 0, 1
MIN_FAILURES_TO_STOP = 10


@dataclass
class Problem:
    """An error or a warning, with all those that differ from it only in their numbers."""

    message: str
    first: int
    count: int = 0


class ScoreTable:
    def __init__(self, study: StudyInfo) -> None:
        self.study = study
        self.point, self.repeat, self.fold = schedule(study.points)
        shape = (len(study.models), len(self.point))
        self.sizes = np.zeros((shape[1], 2), int)
        self.values = np.full((*shape, 2, len(study.scored)), np.nan)
        self.done = np.zeros(shape, bool)
        self.failed = np.zeros(shape, bool)
        self.errors: dict[tuple[str, str], Problem] = {}  # by model label and wording
        self.warnings: dict[tuple[str, str], Problem] = {}
        self.chosen: dict[tuple[int, int], dict[str, Any]] = {}  # by model and split
        self._kept: dict[int, dict[int, dict[str, np.ndarray]]] = defaultdict(dict)
        self._has_scores = [False] * shape[0]
        # A batch that partly failed is run again whole on resuming, and so brings some rows twice.
        self._redone = False

    def add(self, scored: Scored) -> None:
        model, splits = scored.model, slice(scored.first, scored.first + len(scored.sizes))
        if self.done[model, splits].all():
            return
        self._redone |= bool(self.done[model, splits].any())
        self.sizes[splits] = scored.sizes
        self.failed[model, splits] = scored.error is not None
        if scored.error is not None:
            self._note(self.errors, scored, scored.error)
            return
        self.values[model, splits] = scored.values
        self.done[model, splits] = self._has_scores[model] = True
        for warning in scored.warnings:
            self._note(self.warnings, scored, warning)
        if scored.chosen is not None:
            for split in range(splits.start, splits.stop):
                self.chosen[model, split] = scored.chosen
        if scored.kept:
            self._kept[model][scored.first] = scored.kept

    def hopeless(self, model: int) -> bool:
        """Whether it has never worked, and has failed at the start at every point of the axis."""
        tried = max(MIN_FAILURES_TO_STOP, sum(point.folds == 1 for point in self.study.points))
        return not self._has_scores[model] and bool(self.failed[model, :tried].all())

    def kept(self, model: int, point: int) -> dict[str, np.ndarray]:
        """The predictions that were kept at a point of the plan; empty if there are none."""
        pieces = [piece for _, piece in sorted(self._kept[model].items())]
        if not pieces:
            return {}
        names = [name for name in pieces[0] if all(name in piece for piece in pieces)]
        joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in names}
        here = self.point[joined["split"]] == point
        if self._redone:
            here[here] = ~pd.Index(joined["row"][here]).duplicated()
        return (
            {name: column.compress(here, axis=0) for name, column in joined.items()}
            if here.any()
            else {}
        )

    def _note(self, problems: dict[tuple[str, str], Problem], scored: Scored, message: str) -> None:
        key = self.study.models[scored.model][0], re.sub(r"-?[\d.]+(e[-+]?\d+)?", "#", message)
        problem = problems.setdefault(key, Problem(message, scored.first))
        problem.count += len(scored.sizes)
        problem.first, problem.message = min(
            (problem.first, problem.message), (scored.first, message)
        )
