"""A cell is one model at one value of the axis: its scores, estimates and intervals."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner.data import Dataset
from runner.evaluate import TEST, TRAIN, ScoreTable
from runner.metrics import Metric, score
from runner.models import BASELINE
from runner.stats import intervals
from runner.stats.intervals import NO_INTERVAL, Interval, moments
from runner.stats.resampling import FEWEST_UNITS, TestedRows, replicates
from runner.study import StudyInfo

USUAL_SHARE, USUAL_FOLDS = 0.8, 8
# Under leave-one-out the corrected t doubles the variance of a mean over rows.
LEAVE_ONE_OUT_FACTOR = math.sqrt(2)


@dataclass(frozen=True, eq=False)
class Estimate:
    study: StudyInfo
    label: str
    place: int  # on the axis
    point: int  # of the plan
    splits: np.ndarray  # positions of the splits that have scores
    scores: np.ndarray  # (splits, subset, metric)
    sizes: np.ndarray  # mean n_train and n_test
    tested: TestedRows | None  # if the estimates come from rows
    # The test scores whose spread gives the standard error: of splits, or of resamples.
    replicates: np.ndarray

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Count, mean and standard deviation, each by subset and metric."""
        return moments(self.scores)

    @cached_property
    def estimates(self) -> np.ndarray:
        """By subset and metric: the mean, or a pooled figure where the mean misleads."""
        estimates = self.moments[1].copy()
        for column, metric in enumerate(self.study.metrics):
            if metric.pooled_from and len(self.splits) > 1:
                estimates[:, column] = [self._pooled(metric, subset) for subset in (TRAIN, TEST)]
        if self.tested:
            estimates[TEST] = score(self.study.scored, self.tested.sample)[0]
        return estimates

    @property
    def test(self) -> float:
        return float(self.estimates[TEST, 0])

    @property
    def train(self) -> float:
        return float(self.estimates[TRAIN, 0])

    @property
    def where(self) -> str:
        """As in " at size 0.8", or nothing if the axis has one value."""
        study = self.study
        name = study.param or str(study.axis).removeprefix("train_")
        return f" at {name} {study.values[self.place]}" if study.values[1:] or study.param else ""

    @property
    def test_ratio(self) -> float:
        return float(self.sizes[TEST] / max(self.sizes[TRAIN], 1))

    @property
    def row_factor(self) -> float:
        return LEAVE_ONE_OUT_FACTOR if self.study.leaves_one_out(self.point) else 1.0

    def standard_error(self, replicates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column of replicates, with its degrees of freedom."""
        count, _, sd = moments(replicates)
        if self.tested:
            return sd * self.row_factor, np.minimum(count, self.tested.n_units) - 1
        return intervals.corrected_error(sd, count, self.test_ratio), count - 1

    @cached_property
    def intervals(self) -> list[Interval]:
        """For the test estimate of each scored metric."""
        errors, degrees = self.standard_error(self.replicates)
        if self.tested:
            widening = intervals.widening_for_rows(self.tested.n_units)
        else:
            widening = intervals.widening_for_splits(max(len(self.splits), 2))
        rows = len(self.tested.rows) / self.row_factor**2 if self.tested else self._rows_tested
        found = []
        for column, metric in enumerate(self.study.scored):
            estimate = float(self.estimates[TEST, column])
            if math.isnan(estimate) or len(self.replicates) < 2:
                found.append(NO_INTERVAL)
            elif metric.pooled_from:
                found.append(self._pooled_interval(metric, estimate, widening))
            elif trials := self._trials(metric):
                found.append(intervals.wilson(estimate, trials, intervals.quantile(math.inf)))
            else:
                error = widening * float(errors[column])
                found.append(intervals.interval(metric, estimate, error, degrees[column], rows))
        return found

    @property
    def _rows_tested(self) -> float:
        return float(min(self.study.n_rows, self.sizes[TEST] * len(self.splits)))

    @property
    def samples_the_table(self) -> bool:
        return self.study.shuffled or self.study.leaves_one_out(self.point)

    def _trials(self, metric: Metric) -> float | None:
        if not (metric.trials and self.tested and self.tested.independent):
            return None
        trials = float(metric.trials(self.tested.sample)[0]) / self.row_factor**2
        return trials if trials > 0 else None

    def _pooled(self, metric: Metric, subset: int) -> float:
        name, support, means = str(metric.pooled_from), self.study.support, self.moments[1][subset]
        loss = means[support[name]]
        if metric.pooled_as == "root":
            return math.sqrt(loss)
        # Only random test rows stand for the whole table; others are judged by their own spread.
        whole = subset == TEST and self.samples_the_table
        spread = self.study.spread[name] if whole else means[support[f"spread_{name}"]]
        relative = loss / spread if spread else math.nan
        return 1 - relative if metric.pooled_as == "explained" else relative

    def _pooled_interval(self, metric: Metric, estimate: float, widening: float) -> Interval:
        """By the delta method, on the log of the pooled loss, or of its ratio to the spread."""
        name, support = str(metric.pooled_from), self.study.support
        whole = self.samples_the_table and not self.tested
        against = f"reference_{name}" if whole else f"spread_{name}"
        loss, reference = (self.replicates[:, support[each]] for each in (name, against))
        if not loss.any() or not reference.any():
            return estimate, estimate
        if metric.pooled_as == "root":
            shares, mismatch = loss / loss.mean() / 2, 0.0
        else:
            shares = loss / loss.mean() - reference / reference.mean()
            # The estimate divides by the table's spread, which these test rows may not share.
            mismatch = math.log(reference.mean() / self.study.spread[name]) if whole else 0.0
        error, degrees = self.standard_error(shares)
        relative_error = math.hypot(widening * float(error), mismatch)
        t = intervals.quantile(float(degrees))
        if metric.pooled_as != "explained":
            return intervals.on_log_scale(estimate, relative_error, t)
        low, high = intervals.on_log_scale(1 - estimate, relative_error, t)
        return 1 - high, 1 - low


class Estimates:
    """The cells of a study that have scores. Without the data, no estimate comes from rows."""

    def __init__(self, ledger: ScoreTable, data: Dataset | None = None, seed: int = 0) -> None:
        self.ledger, self.data, self.study, self.seed = ledger, data, ledger.study, seed
        self.cells: dict[tuple[str, int], Estimate] = {}
        points = range(len(self.study.points))
        by_rows = [self._by_rows(point) for point in points]
        for model, (label, place) in enumerate(self.study.models):
            for point in points:
                splits = np.flatnonzero(ledger.done[model] & (ledger.point == point))
                if not len(splits):
                    continue
                at = point if place is None else place
                scores, sizes = ledger.values[model, splits], ledger.sizes[splits].mean(axis=0)
                evidence = by_rows[point].get(model, (None, scores[:, TEST]))
                self.cells[label, at] = Estimate(
                    self.study, label, at, point, splits, scores, sizes, *evidence
                )

    def _by_rows(self, point: int) -> dict[int, tuple[TestedRows, np.ndarray]]:
        """Each model's test rows and their replicates, if estimates here come from rows."""
        data, ledger = self.data, self.ledger
        if data is None or not self.study.judged_by_rows(point):
            return {}
        alike: dict[bytes, dict[int, TestedRows]] = defaultdict(dict)
        for model, done in enumerate(ledger.done[:, ledger.point == point]):
            if done.any():
                tested = TestedRows.of(ledger.kept(model, point), data)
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

    def along(self, label: str) -> list[Estimate]:
        return [cell for (name, _), cell in self.cells.items() if name == label]

    def at(self, place: int) -> list[Estimate]:
        return [cell for (_, at), cell in self.cells.items() if at == place]

    def main(self, label: str) -> Estimate | None:
        """The cell that findings speak of: the best value, the most rows, or a usual split."""
        study = self.study
        cells = [cell for cell in self.along(label) if not math.isnan(cell.test)]
        if not cells:
            return None
        if study.param:
            return max(cells, key=lambda cell: study.lead.sign * cell.test)
        if study.fixed_test:
            return cells[-1]
        if study.axis == "train_size":
            return min(cells, key=lambda cell: abs(cell.sizes[TRAIN] / study.n_rows - USUAL_SHARE))
        return min(cells, key=lambda c: abs(math.log(study.points[c.point].folds / USUAL_FOLDS)))

    @cached_property
    def ranked(self) -> list[Estimate]:
        """Each model's main cell, best first, without the baseline."""
        mains = (self.main(label) for label in self.study.labels if label != BASELINE)
        return sorted(filter(None, mains), key=lambda cell: -self.study.lead.sign * cell.test)

    def describe_intervals(self) -> str:
        by_rows = {cell.tested is not None for cell in self.cells.values()}
        methods = []
        if False in by_rows:
            methods.append("the corrected t over splits, widened for safety")
        if True in by_rows:
            methods.append("Wilson's, or by resampling the test rows")
        text = f"95% intervals: {'; '.join(methods)}." if methods else ""
        if any(len(cell.replicates) < 2 for cell in self.cells.values()):
            text += (
                f" None is given for a single split with fewer than {FEWEST_UNITS} independent"
                " test rows, groups or times, as its spread cannot be measured."
            )
        return text
