"""The user's own splits: a splitter, a list of rows, a fold column or fixed test rows."""

import copy
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import model_selection as sk

from runner.data import Dataset
from runner.errors import InputError, one_line
from runner.splits.plan import Note, Plan, Point, Split, Structure
from runner.splits.timeline import is_panel

MOST_SPLITS = 1_000_000
SHUFFLE_SPLITS = (sk.ShuffleSplit, sk.StratifiedShuffleSplit, sk.GroupShuffleSplit)
LEAVE_ONE_OUT = (sk.LeaveOneOut, sk.LeaveOneGroupOut)
NEED_GROUPS = (
    sk.GroupKFold,
    sk.GroupShuffleSplit,
    sk.StratifiedGroupKFold,
    sk.LeaveOneGroupOut,
    sk.LeavePGroupsOut,
)

Pair = tuple[np.ndarray, np.ndarray]


def given_source(data: Dataset, cv: Any) -> str | None:
    """The key that gives the splits, if one does."""
    sources = {"study.cv": cv, "dataset.fold": data.fold, "dataset.test_path": data.is_test}
    keys = [key for key, value in sources.items() if value is not None]
    if len(keys) > 1:
        raise InputError(f"{keys[0]}: {keys[1]} gives the splits too. Set only one of them.")
    return keys[0] if keys else None


def given_plan(data: Dataset, cv: Any, seed: int) -> Plan:
    """They are drawn once and held, so that every model gets the same ones."""
    key = str(given_source(data, cv))
    pairs: Iterable[Pair]
    if data.is_test is not None:
        pairs = [(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))]
        description = "fixed test rows"
    elif data.fold is not None:
        pairs = sk.PredefinedSplit(data.fold).split()
        description = f"folds from {data.fold_name or 'the fold column'}"
    elif hasattr(cv, "split") and not isinstance(cv, str | type):
        pairs, description = _from_splitter(data, cv, seed), f"splits from {type(cv).__name__}"
    elif isinstance(cv, Iterable) and not isinstance(cv, str | dict):
        pairs, description = _from_source_rows(data, cv), "given splits"
    else:
        raise InputError(
            f"study.cv: {cv!r} is neither a splitter, such as KFold(5), nor a list of "
            "(train, test) rows."
        )
    splits = [_held(pair, data.n_rows, key, index) for index, pair in enumerate(pairs)]
    if not splits:
        raise InputError(f"{key}: it gives no split. A generator can be used only once.")
    notes = tuple(_leaks(Structure.of(data), splits))
    return Plan(
        (_point(cv, len(splits)),),
        lambda: [iter(splits)],
        description,
        shuffled=_shuffles(cv),
        sides_overlap=any(note.code == "split_overlap" for note in notes),
        notes=notes,
        unused=replaced_by(key),
    )


def replaced_by(source: str) -> dict[str, str]:
    """The keys that have no effect on given splits, as in `Plan.unused`."""
    return {
        key: f"study.{key}: {source} gives the splits, so it would have no effect. Leave it out."
        for key in ("folds", "repeats", "shuffle", "train_size")
    }


def _shuffles(cv: Any) -> bool:
    return bool(getattr(cv, "shuffle", isinstance(cv, SHUFFLE_SPLITS) or hasattr(cv, "n_repeats")))


def _point(cv: Any, n_splits: int) -> Point:
    repeats = n_splits if isinstance(cv, SHUFFLE_SPLITS) else getattr(cv, "n_repeats", 1)
    repeats = 1 if n_splits % repeats else repeats
    folds = n_splits // repeats
    return Point("loo" if isinstance(cv, LEAVE_ONE_OUT) else folds, repeats, folds)


def _from_splitter(data: Dataset, cv: Any, seed: int) -> Iterator[Pair]:
    name = type(cv).__name__
    if isinstance(cv, sk.PredefinedSplit):
        if len(cv.test_fold) != (n_source := _source_rows(data)):
            raise InputError(
                f"study.cv: {name} has {len(cv.test_fold):,} rows, and the table {n_source:,}."
            )
        yield from sk.PredefinedSplit(cv.test_fold[data.rows]).split()
        return
    if isinstance(cv, NEED_GROUPS) and data.groups is None:
        raise InputError(f"study.cv: {name} needs groups. Set dataset.group.")
    cv = copy.deepcopy(cv)
    if getattr(cv, "random_state", 0) is None:
        cv.random_state = seed
    stock = type(cv).__module__.startswith("sklearn.")
    X = data.matrix if stock or sparse.issparse(data.matrix) else data.original
    try:
        with warnings.catch_warnings():
            # Findings say both, with the numbers.
            warnings.filterwarnings("ignore", "The least populated class|The groups parameter is")
            if stock and (count := cv.get_n_splits(X, data.labels, data.groups)) > MOST_SPLITS:
                raise ValueError(f"It makes {count:,} splits, and the limit is {MOST_SPLITS:,}.")
            pairs = cv.split(X, data.labels, data.groups)
            yield from (_sides(pair, data.n_rows, index) for index, pair in _numbered(pairs))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"study.cv: {name} cannot split this table. {one_line(error)}") from error


def _source_rows(data: Dataset) -> int:
    return max(data.n_rows + sum(data.dropped_rows.values()), int(data.rows.max()) + 1)


def _from_source_rows(data: Dataset, pairs: Iterable[Any]) -> Iterator[Pair]:
    """The user counts all their rows, those that were left out too."""
    position = np.full(_source_rows(data), -1)
    position[data.rows] = np.arange(data.n_rows)
    for index, pair in _numbered(pairs):
        train, test = (position[side] for side in _sides(pair, len(position), index))
        # A split that tested only rows without a target has nothing to score.
        if (test >= 0).any() or not len(test):
            yield train[train >= 0], test[test >= 0]


def _numbered(pairs: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    pairs = iter(pairs)
    yield from enumerate(islice(pairs, MOST_SPLITS))
    if next(pairs, None) is not None:
        raise InputError(f"study.cv: it gives more than {MOST_SPLITS:,} splits.")


def _sides(pair: Any, n_rows: int, index: int) -> Pair:
    """From positions or boolean masks."""
    where = f"study.cv: split {index}"
    try:
        sides = [np.asarray(side) for side in pair]
    except (TypeError, ValueError):
        sides = []
    if len(sides) != 2 or any(side.ndim != 1 for side in sides):
        raise InputError(f"{where} is not two lists of rows. Write [[train, test], ...].")
    for place, side in enumerate(sides):
        if side.dtype == bool:
            if len(side) != n_rows:
                raise InputError(f"{where} has a mask of {len(side):,} rows, not {n_rows:,}.")
            side = np.flatnonzero(side)
        elif len(side) and side.dtype.kind not in "iu":
            raise InputError(
                f"{where} has the row {side[:1].tolist()[0]!r}. Give positions from 0."
            )
        elif len(outside := side[(side >= n_rows) | (side.astype(np.int64) < -n_rows)]):
            raise InputError(
                f"{where} has the row {outside[0]}, and the table's last is {n_rows - 1}. "
                "Give positions from 0, not index labels."
            )
        sides[place] = side.astype(np.int64) % n_rows
    return sides[0], sides[1]


def _held(pair: Pair, n_rows: int, key: str, index: int) -> Split:
    for side, rows in zip(("training", "test"), pair, strict=True):
        if not len(rows):
            raise InputError(f"{key}: split {index} has no {side} row.")
    split = Split.of(*pair, n_rows)
    if split.is_partition and (np.diff(split.train) > 0).all():
        return split._replace(train_rows=None)  # or leave-one-out would hold n² positions
    return split


def _leaks(rows: Structure, splits: list[Split]) -> Iterator[Note]:
    def among(count: int) -> str:
        return f"{count:,} of the {len(splits):,} splits" if splits[1:] else "the split"

    def sharing(codes: np.ndarray, suspects: Iterable[Split]) -> int:
        return sum(bool(np.isin(codes[each.test], codes[each.train]).any()) for each in suspects)

    flattered = "so the scores flatter the models, and no interval or test of a difference is given"
    time, past = rows.time, 0
    if time is not None:
        past = sum(bool(time[each.test].min() <= time[each.train].max()) for each in splits)
    # A panel that is split by time has its groups on both sides by design.
    groups = None if not past and is_panel(rows) else rows.groups
    if count := sharing(np.arange(rows.n), (each for each in splits if not each.is_partition)):
        message = f"In {among(count)}, some rows both train and test, {flattered}."
        yield Note("split_overlap", "warning", message)
    elif groups is not None and (count := sharing(groups, splits)):
        message = (
            f"In {among(count)}, a group has both training and test rows, {flattered}. "
            "Keep each group on one side, or leave dataset.group out."
        )
        yield Note("split_overlap", "warning", message)
    if past:
        message = (
            f"In {among(past)}, some test rows are no later than the training rows, so the scores "
            "are not those of a forecast. Without given splits, dataset.time keeps them in order."
        )
        yield Note("tests_on_past", "warning", message)
