"""A study's estimates: one for each model at each value of the axis."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from runner.data import Dataset
from runner.evaluate import ScoreTable
from runner.models import BASELINE
from runner.splits import Split
from runner.stats.estimate import Estimate
from runner.stats.influence import row_names
from runner.stats.resampling import FEWEST_UNITS, TestedRows, replicates
from runner.stats.rows import RowLosses

__all__ = ["Estimate", "Estimates"]

USUAL_SHARE, USUAL_FOLDS = 0.8, 8


class Estimates:
    """Those that have scores. Without the data, nothing comes from rows.

    The plan tells which rows a learning curve trained on, which steadies its training scores.
    """

    def __init__(
        self,
        table: ScoreTable,
        data: Dataset | None = None,
        seed: int = 0,
        plan: Iterable[Split] = (),
    ) -> None:
        self._plan = plan
        self.table, self.data, self.study, self.seed = table, data, table.study, seed
        self._by_place: dict[tuple[str, int], Estimate] = {}
        points, names = self.study.axis_points, row_names(self.study)
        n_groups = 0 if data is None or data.groups is None else int(data.groups.max()) + 1
        resampled = [self._resampled(point) for point in points]
        for model, (label, own_place) in enumerate(self.study.models):
            rows = None
            for point in points:
                splits = np.flatnonzero(table.done[model] & (table.point == point))
                if not len(splits):
                    continue
                place = point if own_place is None else own_place
                scores, sizes = table.values[model, splits], table.sizes[splits].mean(axis=0)
                tested, resamples = resampled[point].get(model, (None, None))
                rows = self._row_losses(model, point, tested, smaller=rows)
                self._by_place[label, place] = Estimate(
                    self.study,
                    names,
                    model,
                    place,
                    point,
                    splits,
                    scores,
                    sizes,
                    n_groups,
                    rows,
                    tested,
                    resamples,
                )

    @property
    def all(self) -> list[Estimate]:
        return list(self._by_place.values())

    def get(self, label: str, place: int) -> Estimate | None:
        return self._by_place.get((label, place))

    def along(self, label: str) -> list[Estimate]:
        return [each for each in self.all if each.label == label]

    def at(self, place: int) -> list[Estimate]:
        return [each for each in self.all if each.place == place]

    def main(self, label: str) -> Estimate | None:
        """The one that findings speak of: the best value, the most rows, or a usual split."""
        study = self.study
        if study.column_sets:
            return self.get(label, 0)
        along = [each for each in self.along(label) if not math.isnan(each.test)]
        if len(along) < 2:
            return along[0] if along else None
        if study.param:
            return max(along, key=lambda each: study.lead.sign * each.test)
        if study.axis == "train_size" and not study.fixed_test:
            return min(along, key=lambda each: abs(self._share(each) - USUAL_SHARE))
        if study.axis == "folds":
            folds = [study.points[each.point].folds for each in along]
            return along[np.argmin(np.abs(np.log(np.array(folds) / USUAL_FOLDS)))]
        return along[-1]

    @cached_property
    def ranked(self) -> list[Estimate]:
        """Each model's main estimate, best first, without the baseline."""
        mains = (self.main(label) for label in self.study.labels if label != BASELINE)
        return sorted(filter(None, mains), key=lambda each: -self.study.lead.sign * each.test)

    def describe_intervals(self) -> str:
        """How the intervals were made, or why there are none."""
        study = self.study
        if study.sides_overlap:
            return (
                "No intervals or p values are given: the splits test on rows or groups that they "
                "also train on, so the scores do not estimate those on new data."
            )
        units = "blocks of time" if study.timed else "groups" if study.grouped else "rows"
        methods = []
        for each in self.all:
            if len(each.splits) == 1:
                methods.append("Wilson's, or by resampling the test rows")
            elif not each.varies_by_rows:
                methods.append("the corrected t over splits, widened for safety")
            elif each.samples_the_table or study.timed:
                methods.append(f"from the test losses of {units}, widened for safety")
            else:
                methods.append(f"the wider of those from {units} and from splits")
        text = f"95% intervals: {'; '.join(dict.fromkeys(methods))}." if methods else ""
        single = [each for each in self.all if len(each.splits) == 1 and each.label != BASELINE]
        if any(math.isnan(each.intervals[-1][0]) for each in single):
            text += (
                f" None is given for a single split with fewer than {FEWEST_UNITS} independent"
                " test rows, groups or times, or with no errors, as its spread cannot be measured."
            )
        return text

    def _share(self, estimate: Estimate) -> float:
        """Earlier origins train on fewer rows, so in time a size counts as it was asked for."""
        asked = self.study.values[estimate.place]
        return asked if self.study.timed and isinstance(asked, float) else estimate.train_fraction

    def _row_losses(
        self, model: int, point: int, tested: TestedRows | None, smaller: RowLosses | None
    ) -> RowLosses | None:
        study = self.study
        if self.data is None:
            return None
        if tested and study.leaves_one_out(point):
            return RowLosses.pooled(tested, self.data)
        if not (sums := self.table.row_sums(model, point)):
            return None
        borrows = study.axis == "train_size" and study.shuffled and not tested
        return RowLosses(self.data, sums, smaller if borrows else None, self._trained(model, point))

    def _trained(self, model: int, point: int) -> np.ndarray | None:
        study, done = self.study, self.table.done[model, self.table.point == point]
        if study.fixed_test and study.shuffled and done.all():
            return self._times_trained[point]
        return None

    @cached_property
    def _times_trained(self) -> np.ndarray:
        times = np.zeros((len(self.study.points), self.study.n_rows))
        for point, split in zip(self.table.point.tolist(), self._plan, strict=False):
            times[point, split.train] += 1
        return times

    def _resampled(self, point: int) -> dict[int, tuple[TestedRows, np.ndarray]]:
        """Each model's pooled predictions and their replicates, for one split or leave-one-out."""
        data, table = self.data, self.table
        if data is None:
            return {}
        alike: dict[bytes, dict[int, TestedRows]] = defaultdict(dict)
        for model, done in enumerate(table.done[:, table.point == point]):
            pooled = done.sum() == 1 or self.study.leaves_one_out(point)
            if pooled and (kept := table.kept(model, point)):
                tested = TestedRows.of(kept, data)
                if self.study.models[model][0] == BASELINE and len(data.classes) and done.sum() > 1:
                    tested = tested.by_commonest_class()
                alike[done.tobytes()][model] = tested
        return {
            model: (tested, scores)
            for models in alike.values()
            for (model, tested), scores in zip(
                models.items(),
                replicates(list(models.values()), self.study.scored, self.seed),
                strict=True,
            )
        }
