"""Metrics for numbers."""

import numpy as np

from runner.metrics.metric import metric
from runner.metrics.sample import Sample

CONSTANT = "the truth is constant, or a single row"


@metric("regression", default=True, title="MSE", by_row=lambda s: s.squared_error)
def mse(sample: Sample) -> np.ndarray:
    return sample.mean_errors[1]


@metric("regression", default=True, title="RMSE", pooled_from="mse", pooled_as="root")
def rmse(sample: Sample) -> np.ndarray:
    return np.sqrt(mse(sample))


@metric("regression", default=True, title="MAE", by_row=lambda s: s.absolute_error)
def mae(sample: Sample) -> np.ndarray:
    return sample.mean_errors[0]


@metric(
    "regression",
    default=True,
    title="R²",
    higher_is_better=True,
    lowest=None,
    highest=1.0,
    undefined_when=CONSTANT,
    pooled_from="mse",
    pooled_as="explained",
)
def r2(sample: Sample) -> np.ndarray:
    return 1 - rse(sample)


@metric(
    "regression",
    default=True,
    title="RAE",
    undefined_when=CONSTANT,
    pooled_from="mae",
    pooled_as="relative",
)
def rae(sample: Sample) -> np.ndarray:
    return mae(sample) / sample.rows.spread[0]


@metric(
    "regression",
    default=True,
    title="RSE",
    undefined_when=CONSTANT,
    pooled_from="mse",
    pooled_as="relative",
)
def rse(sample: Sample) -> np.ndarray:
    return mse(sample) / sample.rows.spread[1]


@metric("regression", title="MAPE", undefined_when="a true value is zero")
def mape(sample: Sample) -> np.ndarray:
    rows = sample.rows
    zero = rows.actual == 0
    shares = sample.absolute_error / np.abs(rows.actual + zero)
    return np.where(rows.mean(zero * 1.0) > 0, np.nan, rows.mean(shares))


def spread_mse(sample: Sample) -> np.ndarray:
    return np.fmax(sample.rows.spread[1], 0)


def spread_mae(sample: Sample) -> np.ndarray:
    return np.fmax(sample.rows.spread[0], 0)


def reference_mse(sample: Sample) -> np.ndarray:
    """What pooled R² is measured against."""
    return sample.rows.reference[1]


def reference_mae(sample: Sample) -> np.ndarray:
    return sample.rows.reference[0]


def fourth_moment(sample: Sample) -> np.ndarray:
    return sample.rows.mean(sample.squared_error**2)
