"""Each row's test losses, summed over the splits that test it."""

import heapq
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from runner.evaluate.scores import Scores

Columns = dict[str, np.ndarray]


class RowSums:
    """One model's sums at each point of a plan.

    Losses come with an entry for each tested "row", or already summed, with a "count" for each row
    of the table. They are added in the plan's order, so that no bit depends on the workers.
    """

    def __init__(self, point: np.ndarray, previous: np.ndarray, n_rows: int) -> None:
        """`point` gives each split's point, and `previous` the split before it there, or -1."""
        self._point, self._previous, self._shape = point, previous, (point.max() + 1, n_rows)
        self.added = np.append(np.zeros(len(point), bool), True)
        self._sums: Columns = {}
        self._terms: dict[int, set[str]] = {}
        self._queue: list[tuple[int, Scores]] = []

    def add(self, scores: "Scores") -> None:
        if "row" in scores.losses:
            heapq.heappush(self._queue, (int(scores.splits[0]), scores))
        else:
            self._sum(scores)
        while self._queue and self._is_next(self._queue[0][1].splits):
            self._sum(heapq.heappop(self._queue)[1])

    def waiting(self) -> list["Scores"]:
        return [scores for _, scores in self._queue]

    def finish(self) -> None:
        """Stop waiting for splits that have not come."""
        while self._queue:
            self._sum(heapq.heappop(self._queue)[1])

    def at(self, point: int) -> Columns:
        """Only the terms that every split there gave."""
        terms = self._terms.get(point, ())
        return {name: sums[point] for name, sums in self._sums.items() if name in terms}

    def _is_next(self, splits: np.ndarray) -> bool:
        self.added[splits] = True
        ready = bool(self.added[self._previous[splits]].all())
        self.added[splits] = False
        return ready

    def _sum(self, scores: "Scores") -> None:
        self.added[scores.splits] = True
        if not scores.losses:
            return
        points, terms = self._point[scores.splits], {"count": 1.0} | scores.losses
        if "row" in terms:
            cells = np.repeat(points * self._shape[1], scores.sizes[:, 1]) + terms.pop("row")
        else:
            cells = points[0] * self._shape[1] + np.arange(self._shape[1])
        for name, term in terms.items():
            if name not in self._sums:
                self._sums[name] = np.zeros(self._shape)
            # An unpickled array has a dtype of its own, which would put `at` on its slow path.
            np.add.at(self._sums[name].ravel(), cells, np.asarray(term, float).view(float))
        for point in set(points.tolist()):
            self._terms[point] = self._terms.get(point, set(terms)) & set(terms)
