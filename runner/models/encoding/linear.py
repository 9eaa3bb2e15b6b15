"""The encodings that least squares can apply to a Gram matrix in place of the rows."""

from typing import NamedTuple

import numpy as np

from runner.models.encoding import numbers
from runner.models.encoding.categories import codes_of
from runner.models.encoding.encoding import Block, Encoding, Step
from runner.models.encoding.table import Table

MIN_MAX = Step(numbers.min_max, {"feature_range": (0, 1), "clip": False})
SCALINGS = {
    "none": [],
    "standardise": [Step(numbers.standardise, {"with_mean": True, "with_std": True})],
    "min-max": [MIN_MAX],
    "mean-normalise": [MIN_MAX, Step(numbers.standardise, {"with_mean": True, "with_std": False})],
}


class LinearColumns(NamedTuple):
    """A preprocessing of mean imputation, scaling and plain one-hot columns, and its table."""

    table: np.ndarray  # NaN for a gap, and a category's codes; ablated models share it
    n_levels: list[int]  # of each column; 0 for numbers
    scalings: np.ndarray  # of each column of numbers
    used: np.ndarray  # the columns that the model gets, rising


def as_linear(
    encoding: Encoding, table: Table, n_levels: list[int] | None = None
) -> tuple[LinearColumns, np.ndarray] | None:
    """With the position in the source of each column. `n_levels` is for a source of codes."""
    found = [_scaling(block, table) for block in encoding.blocks]
    if encoding.after or None in found:
        return None
    sources = np.concatenate([block.columns for block in encoding.blocks])
    order = np.argsort(sources, kind="stable")
    how = np.repeat(np.array(found, dtype=str), [len(b.columns) for b in encoding.blocks])[order]
    is_category = how == "one-hot"
    if np.array_equal(sources[order], range(len(table.kinds))) and (
        n_levels or not is_category.any()
    ):
        matrix, sizes = table.matrix, n_levels or [0] * len(order)
    else:
        parts = [_columns(block, table) for block in encoding.blocks]
        matrix = np.hstack([values for values, _ in parts])[:, order]
        sizes = np.concatenate([own for _, own in parts])[order].tolist()
    return LinearColumns(matrix, sizes, how[~is_category], np.arange(len(order))), sources[order]


def _scaling(block: Block, table: Table) -> str | None:
    steps = list(block.steps)
    if encoder := block.encoder:
        gaps = encoder.imputes and any(table.levels(c).has_gaps for c in block.columns)
        learns = encoder.pools or (gaps and encoder.imputes != "constant")
        plain = encoder.one_hot and not (steps or learns or encoder.drop or encoder.categories)
        return "one-hot" if plain and encoder.handle_unknown != "error" else None
    imputer = steps.pop(0) if steps and steps[0].apply is numbers.impute else None
    if block.gaps and not (imputer and imputer.params["strategy"] == "mean"):
        return None
    return next((name for name, usual in SCALINGS.items() if steps == usual), None)


def _columns(block: Block, table: Table) -> tuple[np.ndarray, list[int]]:
    if not block.encoder:
        return table.matrix[:, block.columns], [0] * len(block.columns)
    codes = codes_of(table, block.columns, block.encoder)
    matrix, sizes = (codes.matrix - codes.starts[:-1]).astype(float), np.diff(codes.starts) - 1
    for column in codes.gappy:
        if block.encoder.imputes:
            matrix[matrix[:, column] == sizes[column], column] = codes.fills[column]
        else:
            sizes[column] += 1
    return matrix, sizes.tolist()
