"""Read scikit-learn's steps as an `Encoding`, by an allow-list of classes and parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from runner.data import take_columns
from runner.models.columns import kept_columns, positions_of
from runner.models.encoding import numbers
from runner.models.encoding.categories import Encoder
from runner.models.encoding.encoding import Block, Encoding, Step
from runner.models.encoding.table import Table, Unsupported

NUMERIC: dict[type, Any] = {
    SimpleImputer: numbers.impute,
    sk.StandardScaler: numbers.standardise,
    sk.MinMaxScaler: numbers.min_max,
    sk.MaxAbsScaler: numbers.max_abs,
    sk.RobustScaler: numbers.robust,
}
ENCODERS = (sk.OneHotEncoder, sk.OrdinalEncoder)
# Any parameter that is not listed must have its default.
ALLOWED: dict[type, tuple[str, ...]] = {
    SimpleImputer: ("strategy", "fill_value"),
    sk.StandardScaler: ("with_mean", "with_std"),
    sk.MinMaxScaler: ("feature_range", "clip"),
    sk.MaxAbsScaler: (),
    sk.RobustScaler: ("with_centering", "with_scaling", "quantile_range"),
    sk.OneHotEncoder: (
        *("categories", "handle_unknown", "sparse_output", "drop"),
        *("min_frequency", "max_categories"),
    ),
    sk.OrdinalEncoder: ("categories", "handle_unknown", "unknown_value", "encoded_missing_value"),
    ColumnTransformer: ("transformers", "remainder", "sparse_threshold"),
    Pipeline: ("steps",),
}
# These change no matrix. A column without values is left to scikit-learn in any case.
HARMLESS = (
    *("feature_name_combiner", "keep_empty_features", "memory", "n_jobs", "verbose"),
    "verbose_feature_names_out",
)
LARGEST_EXACT = 2**53


def recognise(steps: Sequence[Any], table: Table) -> Encoding:
    """Raises `Unsupported`, with the reason."""
    head, columns = table.head, np.arange(len(table.kinds))
    if (kept := kept_columns(steps[0])) is not None:
        head, columns, steps = take_columns(head, kept), columns[kept], steps[1:]
    chain = [leaf for step in steps for leaf in _leaves(step)]
    if chain and type(chain[0]) is ColumnTransformer:
        encoding = _side_by_side(chain[0], table, head, columns)
        if chain[1:] and encoding.may_be_sparse(table):
            raise Unsupported("it may get a sparse matrix")
        encoding = replace(encoding, after=tuple(map(_numeric_step, chain[1:])))
    else:
        encoding = Encoding((_block(chain, table, columns, head),))
    if not any(_gives_floats(block, table) for block in encoding.blocks):
        raise Unsupported("it gives no floats")
    return encoding


def _leaves(step: Any) -> Iterator[Any]:
    """The transformers that a step applies in turn, each with allowed parameters only."""
    if step is None or (isinstance(step, str) and step == "passthrough"):
        return
    kind: type = type(step)
    if kind not in ALLOWED:
        raise Unsupported(f"{kind.__name__} is not one of the usual steps")
    if hasattr(step, "_sklearn_output_config") or hasattr(step, "_metadata_request"):
        raise Unsupported(f"{kind.__name__} has set_output or a metadata request")
    for name, default in _fixed(kind).items():
        value = getattr(step, name)
        if value is not default and repr(value) != repr(default):
            raise Unsupported(f"{kind.__name__} sets {name}")
    if kind is Pipeline:
        yield from (leaf for _, inner in step.steps for leaf in _leaves(inner))
    else:
        yield step


@cache
def _fixed(kind: type) -> dict[str, Any]:
    usual = kind([]) if kind in (ColumnTransformer, Pipeline) else kind()
    free = (*ALLOWED[kind], *HARMLESS)
    return {name: value for name, value in usual.get_params(False).items() if name not in free}


def _side_by_side(transformer: Any, table: Table, head: Any, columns: np.ndarray) -> Encoding:
    chosen, unused = [], np.ones(len(columns), bool)
    for _, step, key in transformer.transformers:
        positions = positions_of(key, head)
        if positions is None or np.isscalar(key):
            raise Unsupported("its columns are not given by a list, a slice or their dtype")
        unused[positions] = False
        chosen.append((step, positions, key if isinstance(key, slice) else positions))
    remaining = np.flatnonzero(unused)
    blocks = []
    for step, positions, key in [*chosen, (transformer.remainder, remaining, remaining)]:
        if len(positions) and not (isinstance(step, str) and step == "drop"):
            chain, own = list(_leaves(step)), columns[positions]
            if not chain and len(set(table.kinds[own] == "b")) > 1:
                raise Unsupported("it passes booleans through beside numbers")
            blocks.append(_block(chain, table, own, head, positions if table.is_frame else key))
    return Encoding(tuple(blocks), transformer.sparse_threshold)


def _block(
    chain: Sequence[Any], table: Table, columns: np.ndarray, head: Any, key: Any = slice(None)
) -> Block:
    """`key` picks the block's columns from `head`, as scikit-learn would."""
    own = tuple(columns.tolist())
    if (table.kinds[columns] == "n").any():
        raise Unsupported("scikit-learn keeps float32 at that precision")
    if table.infinite[columns].any():
        raise Unsupported("X has an infinite value")
    imputer = chain[0] if chain and type(chain[0]) is SimpleImputer else None
    at = imputer is not None
    if len(chain) > at and type(chain[at]) in ENCODERS:
        encoder = _encoder(chain[at], imputer, table, own)
        if encoder.sparse_output and chain[at + 1 :]:
            raise Unsupported(f"{type(chain[at + 1]).__name__} gets a sparse matrix")
        steps = tuple(map(_numeric_step, chain[at + 1 :]))
        return Block(own, encoder, steps, _gives_gaps(encoder, table, own), by_rows=True)
    steps, kinds = tuple(map(_numeric_step, chain)), set(table.kinds[columns])
    if "O" in kinds:
        raise Unsupported("a column that is not encoded is not a NumPy array of numbers")
    if imputer and imputer.strategy in ("constant", "most_frequent"):
        _check_dtypes(imputer, kinds)
    rows = np.asarray(head.iloc[:, key] if table.is_frame else head[:, key], dtype=float)
    by_rows = abs(rows.strides[0]) > abs(rows.strides[1])
    return Block(own, None, steps, bool(table.gaps[columns].any()), by_rows)


def _numeric_step(step: Any) -> Step:
    if type(step) not in NUMERIC:
        raise Unsupported(f"{type(step).__name__} follows another step")
    if type(step) is SimpleImputer:
        if callable(step.strategy):
            raise Unsupported("SimpleImputer's strategy is a function")
        if step.strategy == "constant" and not _is_number(step.fill_value or 0):
            raise Unsupported("SimpleImputer fills numbers with something else")
    return Step(NUMERIC[type(step)], {name: getattr(step, name) for name in ALLOWED[type(step)]})


def _check_dtypes(imputer: Any, kinds: set[str]) -> None:
    """With these strategies the imputer keeps its input's dtype, and refuses some."""
    fills_integers = imputer.strategy == "constant" and kinds == {"i"}
    if "b" in kinds or (fills_integers and imputer.fill_value is not None):
        raise Unsupported("SimpleImputer gets booleans, or a constant for integers")


def _encoder(step: Any, imputer: Any, table: Table, columns: tuple[int, ...]) -> Encoder:
    name, params = type(step).__name__, {key: getattr(step, key) for key in ALLOWED[type(step)]}
    if table.is_frame or imputer:  # an array's levels are all numbers, and can wait
        levels = [table.levels(column) for column in columns]
    if step.handle_unknown == "warn" or not isinstance(params.get("drop"), str | None):
        raise Unsupported(f"{name} warns of unknown levels, or lists those to drop")
    fill = None
    if imputer:
        kinds = set(table.kinds[list(columns)])
        _check_dtypes(imputer, kinds)
        fill = imputer.fill_value
        fill = ("missing_value" if "O" in kinds else 0) if fill is None else fill
        if not _can_impute(imputer.strategy, fill, table.kinds[list(columns)], levels):
            raise Unsupported(f"SimpleImputer before {name} does not suit these columns")
    given = params.pop("categories")
    encoder = Encoder(type(step) is sk.OneHotEncoder, imputer and imputer.strategy, fill, **params)
    if not isinstance(given, str):
        given = tuple(tuple(np.asarray(own, dtype=object).tolist()) for own in given)
        fits = table.is_frame and len(given) == len(columns) and not encoder.pools
        if not (fits and all(each.is_text for each in levels) and all(map(_distinct_texts, given))):
            raise Unsupported(f"{name} is given categories other than distinct texts")
        encoder = replace(encoder, categories=given)
    if not encoder.one_hot:
        _check_markers(encoder)
    return encoder


def _can_impute(strategy: Any, fill: Any, kinds: np.ndarray, levels: Sequence[Any]) -> bool:
    if strategy not in ("constant", "most_frequent"):
        return False
    for kind, each in zip(kinds, levels, strict=True):
        exact = kind != "O" and max(map(abs, each.values), default=0) < LARGEST_EXACT
        if not (each.is_text or exact):
            return False
        must_match = strategy == "constant" and (each.has_gaps or "O" not in kinds)
        if must_match and not (isinstance(fill, str) if each.is_text else _is_number(fill)):
            return False
    return True


def _check_markers(encoder: Encoder) -> None:
    """OrdinalEncoder refuses a marker that is also a level's code in some training set."""
    unknown, missing = encoder.unknown_value, encoder.encoded_missing_value
    usable = unknown is None
    if encoder.handle_unknown != "error":
        usable = unknown is not None and (np.isnan(unknown) or isinstance(unknown, Integral))
    if not usable or missing >= 0 or (unknown is not None and unknown >= 0):
        raise Unsupported("OrdinalEncoder's markers are neither negative nor NaN")


def _gives_gaps(encoder: Encoder, table: Table, columns: tuple[int, ...]) -> bool:
    if encoder.one_hot:
        return False
    has_gaps = not encoder.imputes and any(table.levels(column).has_gaps for column in columns)
    markers = [encoder.unknown_value or 0, encoder.encoded_missing_value if has_gaps else 0]
    return bool(np.isnan(markers).any())


def _gives_floats(block: Block, table: Table) -> bool:
    converts = any(
        step.params.get("strategy", "mean") in ("mean", "median") for step in block.steps
    )
    return bool(block.encoder or converts or (table.kinds[list(block.columns)] == "f").any())


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))


def _distinct_texts(values: Sequence[Any]) -> bool:
    return all(isinstance(value, str) for value in values) and 0 < len(set(values)) == len(values)
