"""Where scores gather as they arrive, in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from runner.evaluate.row_sums import Columns, RowSums
from runner.splits import schedule
from runner.study import StudyInfo

TRAIN, TEST = 0, 1
FAILURES_TO_STOP = 20


@dataclass(frozen=True)
class Scores:
    """One model on some splits. Arrays and lists have an entry for each split."""

    model: int
    splits: np.ndarray  # rising positions in the plan
    sizes: np.ndarray  # n_train and n_test
    values: Any = None  # (splits, subset, metric); None after an error
    error: str | None = None
    seconds: Any = 0.0
    warnings: list[list[str]] = field(default_factory=list)  # empty if no split has any
    chosen: list[dict[str, Any] | None] = field(default_factory=list)  # by tuning; likewise
    kept: Columns = field(default_factory=dict)  # predictions, with their "split" and "row"
    losses: Columns = field(default_factory=dict)  # of the test rows, as `RowSums` takes them


class Problem(NamedTuple):
    """An error or a warning, with all those that differ from it only in their numbers."""

    message: str
    count: int  # type: ignore[assignment]


class ScoreTable:
    """Arrays by model and split."""

    def __init__(self, study: StudyInfo, engines: Iterable[str] = ()) -> None:
        self.study, self.engines = study, list(engines)
        self.point, self.repeat, self.fold = schedule(study.points)
        shape = (len(study.models), len(self.point))
        self.sizes = np.zeros((shape[1], 2), int)
        self.values = np.full((*shape, 2, len(study.scored)), np.nan)
        self.seconds = np.zeros(shape)
        self.done = np.zeros(shape, bool)
        self.failed = np.zeros(shape, bool)
        self.stopped = np.zeros(shape[0], bool)  # models that cannot work, and get no more splits
        self.workers = 1  # that made the last scores side by side
        self.chosen: dict[tuple[int, int], dict[str, Any]] = {}
        self._errors: dict[tuple[int, int], list[str]] = {}
        self._warnings: dict[tuple[int, int], list[str]] = {}
        self._kept: dict[int, list[Columns]] = defaultdict(list)
        self._sums = [RowSums(self.point, self._previous, study.n_rows) for _ in study.models]

    def add(self, scores: Scores) -> None:
        model, splits = scores.model, scores.splits
        if self.stopped[model]:
            return
        self.sizes[splits] = scores.sizes
        self._sums[model].add(scores)
        if scores.error is not None:
            self.failed[model, splits] = True
            self._errors |= {(model, split): [scores.error] for split in splits.tolist()}
            self._stop_if_hopeless(model)
            return
        self.values[model, splits], self.seconds[model, splits] = scores.values, scores.seconds
        self.done[model, splits] = True
        for notes, by_split in ((scores.warnings, self._warnings), (scores.chosen, self.chosen)):
            pairs: Any = zip(splits.tolist(), notes, strict=False) if notes else ()
            by_split.update({(model, split): note for split, note in pairs if note})
        if scores.kept:
            self._kept[model].append(scores.kept)

    def kept(self, model: int, point: int) -> Columns:
        """The predictions that were kept at a point of the plan; empty if there are none."""
        return self._kept_of(model, self.point == point)

    def row_sums(self, model: int, point: int) -> Columns:
        """For each row, how often it was tested there ("count") and the sums of its losses."""
        self._sums[model].finish()
        return self._sums[model].at(point)

    @property
    def errors(self) -> dict[tuple[str, str], Problem]:
        """By model label and wording."""
        return self._problems(self._errors)

    @property
    def warnings(self) -> dict[tuple[str, str], Problem]:
        return self._problems(self._warnings)

    def records(self) -> Iterator[Scores]:
        """All that has been added without an error, in as few records as can hold it."""
        for model, sums in enumerate(self._sums):
            waiting = [each for each in sums.waiting() if each.error is None]
            for point in range(len(self.study.points)):
                here = self.done[model] & sums.added[:-1] & (self.point == point)
                if here.any():
                    yield self._record(model, here, sums.at(point))
            yield from () if self.stopped[model] else waiting

    def up_to(self, stop: int) -> "ScoreTable":
        """The table of a study with only the repeats that the first `stop` splits reach."""
        repeats = int(self.repeat[stop - 1]) + 1
        points = tuple(replace(p, repeats=min(p.repeats, repeats)) for p in self.study.points)
        table = ScoreTable(replace(self.study, points=points), self.engines)
        for scores in self.records():
            table.add(scores)
        table._errors, table.stopped = self._errors, self.stopped
        table.failed = self.failed[:, : len(table.point)]
        return table

    @cached_property
    def _previous(self) -> np.ndarray:
        """The split before each at its point, or -1."""
        order = np.argsort(self.point, kind="stable")
        previous = np.full(len(order), -1)
        previous[order[1:]] = np.where(np.diff(self.point[order]) == 0, order[:-1], -1)
        return previous

    def _stop_if_hopeless(self, model: int) -> None:
        """Random repeats are alike, so if the first all fail in one way, the others would too."""
        if not self.study.shuffled or len(self.repeat) <= FAILURES_TO_STOP:
            return
        tried = int(np.searchsorted(self.repeat, self.repeat[FAILURES_TO_STOP - 1], "right"))
        if tried == len(self.repeat) or not self.failed[model, :tried].all():
            return
        if len({_wording(self._errors[model, split][0]) for split in range(tried)}) == 1:
            # Workers may have got further, and the outcome must not depend on their speed.
            self.stopped[model], self.done[model], self.failed[model, tried:] = True, False, False
            self._errors = {key: said for key, said in self._errors.items() if self.failed[key]}

    def _record(self, model: int, here: np.ndarray, losses: Columns) -> Scores:
        splits = np.flatnonzero(here)
        keys = [(model, split) for split in splits.tolist()]
        return Scores(
            model,
            splits,
            self.sizes[splits],
            self.values[model, splits],
            seconds=self.seconds[model, splits],
            warnings=[self._warnings.get(key, []) for key in keys if self._warnings],
            chosen=[self.chosen.get(key) for key in keys if self.chosen],
            kept=self._kept_of(model, here),
            losses=losses,
        )

    def _kept_of(self, model: int, wanted: np.ndarray) -> Columns:
        pieces = [piece for piece in self._kept[model] if wanted[piece["split"]].any()]
        if not pieces:
            return {}
        split = np.concatenate([piece["split"] for piece in pieces])
        here = np.flatnonzero(wanted[split])
        here = here[np.argsort(split[here], kind="stable")]
        if len(pieces) == 1 and np.array_equal(here, np.arange(len(split))):
            return pieces[0]  # a copy could be large
        names = [name for name in pieces[0] if all(name in piece for piece in pieces)]
        return {n: np.concatenate([each[n] for each in pieces]).take(here, axis=0) for n in names}

    def _problems(self, said: dict[tuple[int, int], list[str]]) -> dict[tuple[str, str], Problem]:
        problems: dict[tuple[str, str], Problem] = {}
        for (model, _), messages in sorted(said.items()):
            for wording, message in {_wording(each): each for each in messages[::-1]}.items():
                key = self.study.models[model][0], wording
                first, count = problems.get(key, (message, 0))
                problems[key] = Problem(first, count + 1)
        return problems


def _wording(message: str) -> str:
    return re.sub(r"-?[\d.]+(e[-+]?\d+)?", "#", message)
