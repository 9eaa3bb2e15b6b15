"""One model at one value of the axis: its scores, and what they say of its true score."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner.evaluate import TEST, TRAIN
from runner.metrics import Metric, score
from runner.models import BASELINE
from runner.stats.influence import MEANS_OVER_ROWS, RowScore, RowScores
from runner.stats.intervals import Interval, log_slope, moments
from runner.stats.resampling import TestedRows
from runner.stats.rows import RowLosses
from runner.stats.uncertainty import FEW_SPLITS, intervals_of
from runner.study import StudyInfo


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arrays with an axis of metrics follow `study.scored`."""

    study: StudyInfo
    names: list[str | None]  # of the metrics, as `row_scores` knows them
    model: int  # a position in study.models
    place: int  # on the axis
    point: int  # of the plan
    splits: np.ndarray  # positions of the splits that have scores
    scores: np.ndarray  # (splits, subset, metric)
    sizes: np.ndarray  # mean n_train and n_test
    n_groups: int = 0  # in the table
    rows: RowLosses | None = None
    # For one split or leave-one-out: the pooled predictions, and their scores on resamples.
    tested: TestedRows | None = None
    replicates: np.ndarray | None = None

    @property
    def label(self) -> str:
        return self.study.models[self.model][0]

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Count, mean and standard deviation over splits, each by subset and metric."""
        return moments(self.scores)

    @cached_property
    def estimates(self) -> np.ndarray:
        """By subset and metric: the mean, or a steadier or pooled figure where there is one."""
        study, estimates = self.study, self.moments[1].copy()
        if self.steady:
            self._from_rows(estimates)
        for column, metric in enumerate(study.metrics):
            if metric.pooled_from and len(self.splits) > 1:
                # The baseline's training error is the spread itself, which the plain means keep.
                plain = self.label == BASELINE and metric.pooled_as != "root"
                train = self.moments[1] if plain else estimates
                estimates[TRAIN, column] = self._pooled(metric, train, TRAIN)
                estimates[TEST, column] = self._pooled(metric, estimates, TEST)
        if self.tested:
            pooled = score(study.scored, self.tested.sample)[0]
            from_predictions = [metric.needs != "estimator" for metric in study.scored]
            estimates[TEST] = np.where(from_predictions, pooled, estimates[TEST])
        return estimates

    @cached_property
    def intervals(self) -> list[Interval]:
        """For the test estimate of the user's metrics, and of the first supporting one."""
        return intervals_of(self)

    @property
    def test(self) -> float:
        return float(self.estimates[TEST, 0])

    @property
    def train(self) -> float:
        return float(self.estimates[TRAIN, 0])

    @property
    def error(self) -> float:
        """How far the lead metric is from perfect; its size, if it has no perfect value."""
        return abs(self.test - (self.study.lead.perfect or 0.0))

    @property
    def where(self) -> str:
        """As in " at size 0.8", or nothing if the axis has one value."""
        study = self.study
        if study.column_sets:
            return f" without {study.values[self.place]}" if self.place else ""
        name = study.param or str(study.axis).removeprefix("train_")
        return f" at {name} {study.values[self.place]}" if study.values[1:] or study.param else ""

    @property
    def test_ratio(self) -> float:
        return float(self.sizes[TEST] / max(self.sizes[TRAIN], 1))

    @property
    def most_rows_tested(self) -> float:
        return float(min(self.study.n_rows, self.sizes[TEST] * len(self.splits)))

    @property
    def train_fraction(self) -> float:
        return float(self.sizes[TRAIN] / self.study.n_rows)

    @property
    def samples_the_table(self) -> bool:
        return self.study.shuffled or self.study.leaves_one_out(self.point)

    @cached_property
    def steady(self) -> bool:
        """Whether chance tested some rows more than others, so that averaging by row helps."""
        if not self.rows or self.tested or not self.study.shuffled or len(self.splits) < 2:
            return False
        return bool(self.rows.count.min() < self.rows.count.max())

    @property
    def varies_by_rows(self) -> bool:
        """Whether standard errors come from the rows' losses, not just the spread of the splits."""
        n_splits = len(self.splits)
        if not self.rows or n_splits < 2:
            return False
        # However many splits there are, they show no more than their few groups do.
        if n_splits <= FEW_SPLITS or self.study.grouped or not self.study.shuffled:
            return True
        return self.rows.count.max() == 1

    @cached_property
    def row_scores(self) -> RowScores:
        assert self.rows
        return RowScores(self.rows)

    @cached_property
    def by_split(self) -> np.ndarray:
        """Each split's test scores in the user's metrics; pooled ones are linear in their loss."""
        study, estimates = self.study, self.estimates[TEST].tolist()
        scores = self.scores[:, TEST, : len(study.metrics)].copy()
        for column, metric in enumerate(study.metrics):
            if metric.pooled_from:
                loss = study.support[metric.pooled_from]
                mean, estimate = estimates[loss], estimates[column]
                slope = log_slope(metric, estimate) / mean if mean else 0.0
                scores[:, column] = slope * self.scores[:, TEST, loss] + (estimate - slope * mean)
        return scores

    @cached_property
    def monte_carlo_errors(self) -> np.ndarray:
        """Of the test estimates: their standard deviation over seeds, on this same table."""
        study, point = self.study, self.study.points[self.point]
        if not study.shuffled or point.repeats < 2 or self.tested:
            return np.full(len(study.metrics), np.nan)
        scores = self.by_split
        if point.folds > 1 and len(scores) == point.repeats * point.folds:
            scores = moments(scores.reshape(point.repeats, point.folds, -1).swapaxes(0, 1))[1]
        count, _, sd = moments(scores)
        errors = sd / np.sqrt(np.maximum(count, 1))
        if self.steady and self.rows:
            train_share = 1 - self.sizes[TEST] / study.n_rows
            losses = ("mse", "mae") if study.task == "regression" else ("accuracy",)
            left = {loss: self.rows.noise_left(loss, train_share) for loss in losses}
            for column, metric in enumerate(study.metrics):
                name = metric.pooled_from or self.names[column]
                if name in self._averaged:
                    errors[column] *= left.get(str(name), left[losses[-1]])
        return errors

    @cached_property
    def _averaged(self) -> dict[str | None, RowScore]:
        """By name, the metrics whose steady estimate is an average over rows."""
        pairs = zip(self.study.scored, self.names, strict=True)
        names = {name: None for metric, name in pairs if not metric.pooled_from}
        # Pooling would count against a baseline whose commonest class changes with the split.
        if self.label == BASELINE and self.study.task == "classification":
            names = {name: None for name in names if name in MEANS_OVER_ROWS}
        return {name: found for name in names if (found := self.row_scores.get(name))}

    def _from_rows(self, estimates: np.ndarray) -> None:
        """Even out how often each row was tested, and how often it was trained on."""
        assert self.rows
        trained = self.rows.trained
        if trained is None and math.isclose(sum(self.sizes), self.study.n_rows):
            trained = len(self.splits) - self.rows.count
        shares = None if trained is None else self.rows.as_shares(trained * self.rows.known)
        plain = estimates[TRAIN].tolist()
        for column, (metric, name) in enumerate(zip(self.study.scored, self.names, strict=True)):
            if not (found := self._averaged.get(name)):
                continue
            estimates[TEST, column] = _clipped(metric, value := float(found.value))
            if shares is not None:
                perfect = metric.perfect or 0.0
                test, train = value - perfect, plain[column] - perfect
                on_trained = test + float(np.dot(shares, found.influence))
                if test * on_trained > 0:
                    # The more a model memorises, the less its training error follows hard rows.
                    train *= (test / on_trained) ** min(abs(train / test), 1)
                    estimates[TRAIN, column] = _clipped(metric, perfect + train)

    def _pooled(self, metric: Metric, estimates: np.ndarray, subset: int) -> float:
        name, support = str(metric.pooled_from), self.study.support
        loss = estimates[subset, support[name]]
        if metric.pooled_as == "root":
            return math.sqrt(loss)
        # Only random test rows stand for the whole table; others are judged by their own spread.
        whole = subset == TEST and self.samples_the_table and not self.steady
        spread = self.study.spread[name] if whole else estimates[subset, support[f"spread_{name}"]]
        relative = loss / spread if spread and self.study.spread[name] else math.nan
        return 1 - relative if metric.pooled_as == "explained" else relative


def _clipped(metric: Metric, value: float) -> float:
    lowest = -math.inf if metric.lowest is None else metric.lowest
    return min(max(value, lowest), math.inf if metric.highest is None else metric.highest)
