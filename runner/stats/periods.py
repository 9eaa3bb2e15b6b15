"""When each split trains and tests, for a table with times."""

import numpy as np
import pandas as pd

from runner.evaluate import TEST, TRAIN
from runner.stats.estimates import Estimates

EDGES = ["train_start", "train_end", "test_start", "test_end"]


def period_tables(estimates: Estimates) -> dict[str, pd.DataFrame]:
    study, data, table = estimates.study, estimates.data, estimates.table
    if study.periods is None or study.axis is None or data is None or data.time is None:
        return {}
    times = data.time if data.times is None else data.times
    distinct = np.empty(data.time.max() + 1, times.dtype)
    distinct[data.time] = times
    splits = np.flatnonzero((table.done | table.failed).any(axis=0))
    splits = splits[np.argsort(table.point[splits], kind="stable")]
    axis = "train_size" if study.axis == "train_size" else "folds"
    columns = {
        axis: [study.points[point].value for point in table.point[splits]],
        "repeat": table.repeat[splits],
        "fold": table.fold[splits],
        "n_train": table.sizes[splits, TRAIN],
        "n_test": table.sizes[splits, TEST],
    }
    edges = distinct[study.periods[splits].reshape(-1, len(EDGES))]
    return {"splits": pd.DataFrame(columns | dict(zip(EDGES, edges.T, strict=True)))}
