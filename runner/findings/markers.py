"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from runner.data import Dataset
from runner.findings.finding import Finding, finding, listed, number
from runner.findings.patterns import sample_rows

FEWEST_CELLS, COMMON = 3, 0.01
NINES = re.compile(r"-9|-?99+(\.9+)?|-?9{2,}[78]")
ROUND = re.compile(r"-?\d0*")
# For nines, and for other round values: the distance from the other values as a multiple of
# their range, how many distinct ones there must be, and the marker's largest share of the cells.
NINES_RULE, ROUND_RULE = (0.5, 2, 1.0), (2.0, 10, 0.5)


def missing_markers(data: Dataset) -> Iterator[Finding]:
    by_value: dict[float, dict[str, np.ndarray]] = {}
    for name, column, value in _candidates(data):
        if _is_marker(column, value):
            by_value.setdefault(value, {})[name] = column
    for value, columns in by_value.items():
        counts = {name: int((column == value).sum()) for name, column in columns.items()}
        name, column = next(iter(columns.items()))
        others = column[column != value]
        where = listed([f"{name} ({count:,} rows)" for name, count in counts.items()])
        message = (
            f"{value:.10g} looks like a marker of missing values in {where}, and the scores treat "
            f"it as a number. The rest of {name} runs from {number(np.nanmin(others))} to "
            f"{number(np.nanmax(others))}. If so, set dataset.missing="
        )
        # Other columns may hold an ordinary value such as 0 or 99 in earnest.
        everywhere = value <= -99 and NINES.fullmatch(f"{value:.10g}")
        by_column = ",".join(f"{name}:[{value:.10g}]" for name in columns)
        message += f"[{value:.10g}]." if everywhere else f"{{{by_column}}}."
        numbers = {"value": value, "columns": list(counts), "counts": list(counts.values())}
        yield finding("missing_marker", "warning", None, message, **numbers)


def _candidates(data: Dataset) -> Iterator[tuple[str, np.ndarray, float]]:
    """Columns whose least or greatest value, in a sample of rows, is common and stands apart."""
    rows = sample_rows(data)
    tables = [([data.target], data.y[:, None], [0])] if data.task == "regression" else []
    if not sparse.issparse(data.matrix):
        numbers = [at for at, feature in enumerate(data.features) if feature.kind == "number"]
        tables.append(([feature.name for feature in data.features], data.matrix, numbers))
    for names, table, columns in tables:
        sample = table[np.ix_(rows, np.array(columns, int))]
        lowest, highest = np.fmin.reduce(sample), np.fmax.reduce(sample)
        for ends, nearest in ((lowest, np.fmin), (highest, np.fmax)):
            at_end = sample == ends
            common = at_end.sum(axis=0) >= max(FEWEST_CELLS, COMMON * len(rows) / 2)
            if not common.any():
                continue
            gaps = np.abs(nearest.reduce(np.where(at_end, np.nan, sample)) - ends)
            apart = (gaps >= (highest - lowest) / 4) & (gaps < highest - lowest) | (ends <= -9)
            for at in np.flatnonzero(common & apart):
                yield names[columns[at]], table[:, columns[at]], float(ends[at])


def _is_marker(column: np.ndarray, value: float) -> bool:
    nines = NINES.fullmatch(f"{value:.10g}")
    if not nines and not ROUND.fullmatch(f"{value:.10g}"):
        return False
    distance, fewest_values, largest_share = NINES_RULE if nines else ROUND_RULE
    others = np.unique(column[(column != value) & ~np.isnan(column)])
    if len(others) < fewest_values or not COMMON <= np.mean(column == value) <= largest_share:
        return False
    if nines and value < 0 <= others[0]:
        return True
    return bool(max(others[0] - value, value - others[-1]) > distance * (others[-1] - others[0]))
