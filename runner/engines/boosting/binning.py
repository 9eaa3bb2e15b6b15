"""Numbers to bins, with scikit-learn's edges. Bin 0 holds the missing values."""

import numpy as np
from numpy import ndarray

from runner.engines.jit import Pointer, inlined, kernel, pointer

EDGES = 256  # for each feature, padded with infinity
ROWS_AT_ONCE = 64
LARGEST = 1e300  # scikit-learn clips its edges here


def find_edges(sample: ndarray, max_bins: int) -> ndarray | None:
    """Each feature's upper bin edges. None if a feature is all missing, or near infinite."""
    columns = np.array(sample.T, order="C")
    columns.sort(axis=1)
    if np.isnan(columns[:, 0]).any() or columns[:, 0].min() < -LARGEST or (columns > LARGEST).any():
        return None
    edges = np.full((len(columns), EDGES), np.inf)
    _find_edges(columns, np.linspace(0, 100, max_bins + 1)[1:-1] / 100, edges)
    return edges


@kernel
def _find_edges(columns: ndarray, quantiles: ndarray, edges: ndarray) -> None:
    """Midpoints between distinct values, or quantiles if there are more values than bins."""
    for feature in range(len(columns)):
        values, n_values = pointer(columns, feature * columns.shape[1]), columns.shape[1]
        while n_values and np.isnan(values[n_values - 1]):
            n_values -= 1
        n_steps = 0
        for i in range(1, n_values):
            n_steps += values[i] != values[i - 1]
        found, n_edges = pointer(edges, feature * EDGES), 0
        if n_steps <= len(quantiles):
            for i in range(1, n_values):
                if values[i] != values[i - 1]:
                    n_edges = _append_new(found, n_edges, (values[i - 1] + values[i]) / 2)
        else:
            for quantile in quantiles:  # by NumPy's method "averaged_inverted_cdf"
                position = n_values * quantile - 1
                below, edge = values[int(position)], values[int(position) + 1]
                if position == int(position):
                    edge -= (edge - below) * 0.5
                n_edges = _append_new(found, n_edges, edge)


@inlined
def _append_new(edges: Pointer, n_edges: int, edge: float) -> int:
    if n_edges and edges[n_edges - 1] == edge:
        return n_edges
    edges[n_edges] = edge
    return n_edges + 1


@kernel
def assign_bins(table: ndarray, rows: ndarray, edges: ndarray, bins: ndarray, first: int) -> None:
    """Put the bins of these rows of the table in `bins[feature, first:]`."""
    n_features, chosen = table.shape[1], pointer(rows, 0)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, len(rows))
        for feature in range(n_features):
            own, column = pointer(edges, feature * EDGES), pointer(table, feature)
            found = pointer(bins, feature * bins.shape[1] + first)
            for i in range(start, stop):
                found[i] = 0
            # A binary search with no branch. Taking each step for many rows lets them overlap.
            for power in range(7, -1, -1):
                probes = pointer(own, (1 << power) - 1)
                for i in range(start, stop):
                    found[i] += (probes[found[i]] < column[chosen[i] * n_features]) << power
            for i in range(start, stop):
                found[i] = 0 if np.isnan(column[chosen[i] * n_features]) else found[i] + 1
