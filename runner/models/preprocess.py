"""The automatic preprocessing: scikit-learn's own steps, for the columns of `Dataset.matrix`."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from runner.data import Dataset, Scaling
from runner.models.columns import UnlessBlank

# 2 GiB of encoded rows. It is fixed, so that scores do not depend on the machine.
MOST_CELLS = 2**28
RARE_SHARE = 1e-4
FEWEST_LEVELS = 10  # that the limit leaves a category


def preprocessor(data: Dataset, scale: bool, dropped: Collection[str] = ()) -> Any:
    """Numbers are imputed and scaled, and categories follow them as one-hot columns."""
    kept = {place: each for place, each in enumerate(data.features) if each.column not in dropped}
    if sparse.issparse(data.matrix):
        return _for_sparse(data.matrix, scale, list(kept))
    default: Scaling | None = "standardise" if scale else None
    numbers = [place for place, each in kept.items() if each.kind != "category"]
    runs = groupby(numbers, lambda place: kept[place].scaling or default)
    blocks = [
        (f"numbers_{run + 1}" if run else "numbers", _numbers(scaling), _key(data, list(places)))
        for run, (scaling, places) in enumerate(runs)
    ]
    if categories := {place: each for place, each in kept.items() if each.kind == "category"}:
        limit = level_limit(data)
        names = {each.name: each.levels for each in categories.values()}
        encoder = OneHotEncoder(
            sparse_output=False,
            handle_unknown="infrequent_if_exist" if limit else "ignore",
            max_categories=limit,
            feature_name_combiner=partial(level_name, names),
        )
        blocks.append(("categories", encoder, list(categories)))
    elif isinstance(data.raw, np.ndarray) and len(blocks) == 1 and not dropped:
        # As a user would write it. A ColumnTransformer changes an array's layout, so its last bits.
        return blocks[0][1]
    return ColumnTransformer(blocks, verbose_feature_names_out=False)


def _for_sparse(matrix: Any, scale: bool, columns: list[int]) -> Any:
    """Centring would fill the matrix, and an imputer is slow on its many columns."""
    imputer = SimpleImputer() if np.isnan(matrix.data).any() else "passthrough"
    steps = Pipeline(
        [("impute", imputer), ("scale", StandardScaler(with_mean=False, with_std=scale))]
    )
    if len(columns) == matrix.shape[1]:
        return steps
    return ColumnTransformer(
        [("numbers", steps, columns)], sparse_threshold=1.0, verbose_feature_names_out=False
    )


def _numbers(scaling: Scaling | None) -> Pipeline:
    steps = [("impute", SimpleImputer())]
    if scaling:
        steps.append(("scale", StandardScaler() if scaling == "standardise" else MinMaxScaler()))
    if scaling == "mean-normalise":
        steps.append(("centre", StandardScaler(with_std=False)))
    return Pipeline(steps)


def _key(data: Dataset, places: list[int]) -> Any:
    has_gaps = (np.isnan(data.matrix[:, place]).any() for place in places)
    return UnlessBlank(places) if all(has_gaps) else places


def level_name(levels: Mapping[str, Sequence[str]], feature: str, code: Any) -> str:
    """The name of a one-hot column, since the encoder sees only the level's code."""
    if isinstance(code, str):
        return f"{feature}_other"
    return f"{feature}_{levels[feature][int(code)] if feature in levels else int(code)}"


def level_limit(data: Dataset) -> int | None:
    """The most columns that a category gets, if that pools any."""
    sizes = [len(each.levels) or 1 for each in data.features]
    most = max(sizes, default=1)
    limit, room = min(data.max_levels or most, most), MOST_CELLS // data.n_rows
    if limit > FEWEST_LEVELS and np.minimum(sizes, limit).sum() > room:
        limits = np.arange(FEWEST_LEVELS, limit + 1)
        widths = sum(np.minimum(size, limits) for size in sizes)
        limit = int(limits[max(int(np.searchsorted(widths, room, side="right")) - 1, 0)])
        limit = min(limit, max(_common_levels(data) + 1, FEWEST_LEVELS))
    return limit if limit < most else None


def _common_levels(data: Dataset) -> int:
    """The most levels of one category that are worth a column when memory is short."""
    columns = (data.matrix[:, at] for at, each in enumerate(data.features) if each.levels)
    counts = (np.bincount(column.astype(int)) for column in columns)
    return max(int((each >= RARE_SHARE * data.n_rows).sum()) for each in counts)


def encoded_width(data: Dataset) -> int:
    """The most columns that the automatic preprocessing gives."""
    limit = level_limit(data) or np.inf
    return int(sum(min(len(each.levels), limit) or 1 for each in data.features))


def pooling_notes(data: Dataset) -> tuple[str, ...]:
    """A sentence for each category whose rarest levels are pooled."""
    if not (limit := level_limit(data)):
        return ()
    why = "as dataset.max_levels asks"
    if limit != data.max_levels:
        why = f"since a column for each would take over {MOST_CELLS * 8 // 2**30} GiB"
    return tuple(
        f"{each.name} has {len(each.levels):,} levels. In each training set the commonest "
        f"{limit - 1:,} are kept and the others pooled, {why}."
        for each in data.features
        if len(each.levels) > limit
    )
