"""The built-in metrics from rows' mean losses, with each row's influence on them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runner.metrics import METRICS, Metric
from runner.metrics.losses import placement_weights
from runner.stats.rows import RowLosses
from runner.study import StudyInfo

FROM_CONFUSION = ("precision", "recall", "f1", "balanced_accuracy", "mcc")
MEANS_OVER_ROWS = ("mse", "mae", "accuracy", "log_loss", "brier")
SPREADS = ("spread_mse", "spread_mae")


class RowScore(NamedTuple):
    """Under slightly different shares of the rows, the metric is value + shares @ influence."""

    value: float
    influence: np.ndarray


def row_names(study: StudyInfo) -> list[str | None]:
    """Each scored metric's name here.

    Users may rename a built-in metric, or give its name to a function of their own.
    """
    known = {id(each.compute): name for name, each in METRICS.items()}
    own, supporting = study.metrics, study.scored[len(study.metrics) :]
    return [known.get(id(each.compute)) for each in own] + [
        each.name if each.name in (*SPREADS, *METRICS) else None for each in supporting
    ]


class RowScores:
    """Each metric is worked out when it is first asked for; None if the rows cannot give it."""

    def __init__(self, rows: RowLosses) -> None:
        self.rows, self.data = rows, rows.data
        self._found: dict[str | None, RowScore | None] = {None: None}

    def get(self, name: str | None) -> RowScore | None:
        if name not in self._found:
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                found = self._compute(str(name))
            self._found[name] = found if found and math.isfinite(found.value) else None
        return self._found[name]

    def trials(self, name: str | None) -> float:
        """How many independent rows a share rests on: few, if it hangs on a rare class."""
        shares = self.rows.shares
        rows = 1 / (shares @ shares) if shares.any() else 0.0
        if name not in (*FROM_CONFUSION, "roc_auc", "average_precision"):
            return rows
        counted = self._support
        if name == "precision" and self._calls is not None:
            counted = self._calls
        elif name == "f1" and self._calls is not None and (f1 := self.get(name)):
            counted = (self._calls + self._support) / (2 - f1.value)
        every = name in ("balanced_accuracy", "mcc", "roc_auc")
        weights = self._class_weights(counted, every)
        spread = weights**2 @ _inverse(counted)
        return rows / spread if spread else rows

    def _compute(self, name: str) -> RowScore | None:
        means = self.rows.means
        if name in MEANS_OVER_ROWS:
            return self._mean(means[name]) if name in means else None
        if name in SPREADS:
            return self._mean(self._deviation**2 if name == "spread_mse" else self._deviation)
        if name == "mape":
            known, size = self.rows.known, np.abs(self.data.y)
            return self._mean(means["mae"] / np.where(known, size, 1))
        if name in FROM_CONFUSION:
            return self._from_confusion(name)
        if name == "roc_auc":
            return self._roc_auc() if "placed" in self.rows.sums else None
        return self._pooled(METRICS[name]) if METRICS[name].pooled_from else None

    @cached_property
    def _deviation(self) -> np.ndarray:
        return np.abs(self.data.y - self.rows.shares @ self.data.y)

    def _mean(self, losses: np.ndarray) -> RowScore:
        value = np.dot(self.rows.shares, losses)
        return RowScore(value, losses - value)

    def _pooled(self, metric: Metric) -> RowScore | None:
        if (loss := self.get(metric.pooled_from)) is None:
            return None
        if metric.pooled_as == "root":
            root = np.sqrt(loss.value)
            return RowScore(root, loss.influence / (2 * root or 1))
        if (spread := self.get(f"spread_{metric.pooled_from}")) is None:
            return None
        ratio = loss.value / spread.value
        influence = (loss.influence - ratio * spread.influence) / spread.value
        if metric.pooled_as == "explained":
            return RowScore(1 - ratio, -influence)
        return RowScore(ratio, influence)

    def _by_class(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.data.y, values, len(self.data.classes))

    @cached_property
    def _support(self) -> np.ndarray:
        return self._by_class(self.rows.shares)

    @cached_property
    def _called(self) -> np.ndarray | None:
        """By class and row, the share of the row's tests that predicted the class."""
        means, n_classes = self.rows.means, len(self.data.classes)
        if n_classes == 2:
            second = np.where(self.data.y, means["accuracy"], 1 - means["accuracy"])
            return np.array([1 - second, second])
        if "predicted_0" not in means:
            return None
        return np.array([means[f"predicted_{label}"] for label in range(n_classes)])

    @cached_property
    def _calls(self) -> np.ndarray | None:
        return None if self._called is None else self._called @ self.rows.shares

    def _class_weights(self, denominators: np.ndarray, every: bool = False) -> np.ndarray:
        """The positive class alone, or a mean over the classes for which a ratio is defined."""
        counted = denominators > 0
        if self.data.positive is not None and not every:
            counted &= np.arange(len(counted)) == self.data.positive
        return counted / max(counted.sum(), 1)

    def _from_confusion(self, name: str) -> RowScore | None:
        """By the metric's gradient in each class's hits, calls and support."""
        y, right, support = self.data.y, self.rows.means["accuracy"], self._support
        hits, calls = self._by_class(self.rows.shares * right), self._calls
        by_calls = None
        if name in ("recall", "balanced_accuracy"):
            by_hits = self._class_weights(support, name != "recall") * _inverse(support)
            value, by_support = by_hits @ hits, -by_hits * hits * _inverse(support)
        elif calls is None:
            return None
        elif name == "precision":
            by_hits = self._class_weights(calls) * _inverse(calls)
            value, by_calls = by_hits @ hits, -by_hits * hits * _inverse(calls)
            by_support = np.zeros(len(hits))
        elif name == "f1":
            by_hits = 2 * self._class_weights(calls + support) * _inverse(calls + support)
            value = by_hits @ hits
            by_calls = by_support = -by_hits * hits * _inverse(calls + support)
        elif min(np.count_nonzero(calls), np.count_nonzero(support)) < 2:
            return None
        else:
            of_calls, of_support = 1 - calls @ calls, 1 - support @ support
            by_hits = np.full(len(hits), 1 / np.sqrt(of_calls * of_support))
            value = (hits.sum() - calls @ support) * by_hits[0]
            by_calls = value * calls / of_calls - support * by_hits
            by_support = value * support / of_support - calls * by_hits
        if not by_hits.any():
            return None
        influence = by_hits[y] * right + by_support[y]
        if by_calls is not None:
            influence += by_calls @ self._called
        return RowScore(value, influence - self.rows.shares @ influence)

    def _roc_auc(self) -> RowScore | None:
        y, placed, total = self.data.y, self.rows.sums["placed"], self.rows.sums["placement"]
        shares, tests = self.rows.as_shares(placed > 0), self.rows.as_shares(placed)
        support = self._by_class(shares)
        if np.count_nonzero(support) < 2:
            return None
        placement = total / np.maximum(placed, 1)
        importance = placement_weights(support).sum(axis=1) / np.count_nonzero(support)
        by_rows = self._by_class(shares * placement) * _inverse(support)
        by_tests = self._by_class(tests * placement) * _inverse(self._by_class(tests))
        # A pair has two rows. Evening out each side's rows, in turn, corrects the plain mean twice.
        value = (support * importance) @ (by_rows - by_tests / 2)
        scale = self.rows.shares @ (placed > 0)
        return RowScore(value, (placed > 0) * importance[y] * (placement - by_rows[y]) / scale)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)
