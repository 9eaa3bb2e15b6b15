"""Studies. Each only describes models × splits and an axis; `evaluate` runs them all."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.errors import InputError, suggest
from runner.models import BASELINE, Model
from runner.models.column_sets import column_sets
from runner.splits import (
    TIME_KEYS,
    Note,
    Plan,
    Point,
    Split,
    Structure,
    bootstrap_plan,
    check_weights,
    fold_plan,
    given_plan,
    given_source,
    growing_plan,
    grown_plan,
    is_count,
    parse_sizes,
    permutation_plan,
    replaced_by,
    sized_plan,
)
from runner.study import Study, StudyConfig

Models = tuple[Model, ...]
Describe = Callable[[Dataset, Models, StudyConfig, int], Study]

STUDIES: dict[str, Describe] = {}
STUDY_KEYS: dict[str, tuple[str, ...]] = {}
FOLD_KEYS = ("folds", "repeats", "shuffle", "cv")
UNITS = ("rows", "groups")
# More rows need fewer repeats, so an audit aims at this many test predictions.
AUDIT_TESTS, MOST_AUDIT_REPEATS = 20_000, 4


def study(*keys: str) -> Callable[[Describe], Describe]:
    """Register a study under its function's name, with the `study.*` keys that it reads."""

    def register(describe: Describe) -> Describe:
        def checked(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
            _check_keys(describe.__name__, keys, data, options)
            described = describe(data, models, options, seed)
            check_weights(described.plan, data.weights)
            return described

        STUDIES[describe.__name__], STUDY_KEYS[describe.__name__] = checked, keys
        return describe

    return register


@study("sizes", "repeats", "shuffle", "unit", "origins", *TIME_KEYS)
def split_sweep(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    return Study("train_size", _by_size(sized_plan, data, options, "sizes", seed), models)


@study("train_size", "repeats", "shuffle", "unit", "cv", "origins", *TIME_KEYS)
def holdout(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    if key := given_source(data, options.cv):
        plan = _folds(data, options, seed)
        if (point := plan.points[0]).folds > 1:
            raise InputError(
                f"{key}: it gives {point.folds} folds, and a holdout takes one split. "
                "Use cross_validation."
            )
        share = round(next(iter(plan)).n_train / data.n_rows, 4)
        plan = replace(plan, points=(replace(point, value=share),))
    else:
        plan = _by_size(sized_plan, data, options, "train_size", seed)
    return Study("train_size", plan, models, diagnostics=True)


@study(*FOLD_KEYS, *TIME_KEYS, "measure_leaks")
def cross_validation(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    if options.measure_leaks and (key := given_source(data, options.cv)):
        raise InputError(
            f"study.measure_leaks: it changes the splits, which {key} fixes. Set only one of them."
        )
    plan, follow_ups = _folds(data, options, seed), ("leaks",) if options.measure_leaks else ()
    return Study("folds", plan, models, diagnostics=True, follow_ups=follow_ups)


@study("sizes", "repeats", "shuffle", "unit", "cv", "origins", "gap", "horizon")
def learning_curve(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    if given_source(data, options.cv):
        rows, given = _structure(data, options), _folds(data, options, seed)
        sizes = parse_sizes(options.sizes, "study.sizes", options.unit)
        plan = grown_plan(rows, given, sizes, options.repeats, seed, options.shuffle)
    else:  # its sizes take the place of an audit's window
        plan = _by_size(growing_plan, data, replace(options, window=None), "sizes", seed)
    return Study("train_size", plan, models, fixed_test=True)


@study("param", "values", *FOLD_KEYS, *TIME_KEYS)
def validation_curve(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    plan = _one_way_of_folds(data, options, seed)
    param, values = _curve(models[0], options)
    varied = tuple(
        replace(
            model if model.label == BASELINE else model.with_params({param: value}, "study.param"),
            point=point,
        )
        for model in models
        for point, value in enumerate(values)
    )
    if any(param in model.grid for model in models):
        raise InputError(f"study.param: {param} is also tuned. Remove it from the model's tune.")
    shown = [value if isinstance(value, int | float | str) else str(value) for value in values]
    if len(set(shown)) < len(shown):  # 1 and 1.0 can mean different things
        shown = list(map(str, values))
    return Study("param_value", plan, varied, tuple(shown), param)


@study()
def score_predictions(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    everything = Split(np.arange(0), np.arange(data.n_rows))
    plan = Plan((Point(None, 1),), lambda: [iter([everything])], "all rows", shuffled=False)
    return Study(None, plan, models, diagnostics=True)


@study("repeats")
def bootstrap(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    return Study("samples", bootstrap_plan(Structure.of(data), options.repeats, seed), models)


@study("permutations", *FOLD_KEYS)
def permutation_test(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    def plan_for(data: Dataset) -> Plan:
        return _one_way_of_folds(data, options, seed, dealt=True)

    return Study("folds", permutation_plan(data, plan_for, options.permutations, seed), models)


@study("columns", *FOLD_KEYS, *TIME_KEYS)
def ablation(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    sets = column_sets(data, options.columns)
    varied = tuple(
        replace(model.without(columns) if columns else model, point=place)
        for model in models
        for place, columns in enumerate(sets.values())
        if model.label != BASELINE or not columns
    )
    plan = _one_way_of_folds(data, options, seed)
    return Study("without", plan, varied, tuple(sets), column_sets=sets)


@study(*FOLD_KEYS, *TIME_KEYS, "sizes", "unit", "origins")
def audit(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    usual = min(max(round(AUDIT_TESTS / data.n_rows), 1), MOST_AUDIT_REPEATS)
    repeats = usual if options.repeats is None else options.repeats
    plan, given = (
        _folds(data, replace(options, repeats=repeats), seed),
        given_source(data, options.cv),
    )
    if options.repeats is None and usual < MOST_AUDIT_REPEATS and plan.shuffled and not given:
        message = (
            f"Cross-validation has {usual} repeat{'s' * (usual > 1)}, not {MOST_AUDIT_REPEATS}, "
            f"since {data.n_rows:,} rows need fewer. study.repeats sets the number."
        )
        plan = replace(plan, notes=(*plan.notes, Note("repeats", "info", message)))
    follow_ups = ("sizes",) if given else ("leaks", "sizes")
    return Study("folds", plan, models, diagnostics=True, follow_ups=follow_ups)


def _check_keys(kind: str, keys: tuple[str, ...], data: Dataset, options: StudyConfig) -> None:
    """Refuse keys that this table and this study cannot honour together."""
    source = given_source(data, options.cv)
    if source and "cv" not in keys:
        instead = "learning_curve" if "sizes" in keys else "cross_validation"
        raise InputError(f"{source}: {kind} makes its own splits. For given ones, use {instead}.")
    for key in (*TIME_KEYS, "origins"):
        if key in keys and getattr(options, key) is not None:
            if source and (key == "origins" or not is_count(options.cv)):
                raise InputError(f"study.{key}: {source} gives the splits. Set only one of them.")
            if data.time is None:
                raise InputError(f"study.{key}: it needs the rows' times. Set dataset.time.")
    if "unit" in keys and options.unit != "rows":
        if options.unit not in UNITS:
            hint = suggest(str(options.unit), UNITS)
            raise InputError(f'study.unit: there is no "{options.unit}". {hint}')
        if data.groups is None:
            raise InputError("study.unit: there are no groups to count. Set dataset.group.")
        if data.time is not None:
            raise InputError("study.unit: with dataset.time, sizes count rows. Leave one out.")


def _structure(data: Dataset, options: StudyConfig) -> Structure:
    keys = {key: getattr(options, key) for key in (*TIME_KEYS, "origins", "unit")}
    return Structure.of(data)._replace(**keys)


def _folds(data: Dataset, options: StudyConfig, seed: int, dealt: bool = False) -> Plan:
    rows = _structure(data, options)
    if is_count(options.cv, 2):  # as in scikit-learn, that many unshuffled folds
        plan = fold_plan(rows, options.cv, 1, seed, shuffle=False, dealt=dealt)
        return replace(plan, unused=replaced_by("study.cv"))
    if given_source(data, options.cv):
        return given_plan(data, options.cv, seed)
    return fold_plan(rows, options.folds, options.repeats, seed, options.shuffle, dealt=dealt)


def _one_way_of_folds(data: Dataset, options: StudyConfig, seed: int, dealt: bool = False) -> Plan:
    plan = _folds(data, options, seed, dealt)
    if len(plan.points) > 1:
        raise InputError(f"study.folds: {options.kind} takes one value, not {options.folds}.")
    return plan


def _by_size(
    make_plan: Callable[..., Plan], data: Dataset, options: StudyConfig, key: str, seed: int
) -> Plan:
    sizes = parse_sizes(getattr(options, key), f"study.{key}", options.unit)
    rows = _structure(data, options)
    return make_plan(rows, sizes, options.repeats, seed, options.shuffle, f"study.{key}")


def _curve(model: Model, options: StudyConfig) -> tuple[str, list[Any]]:
    usual_param, usual_values = model.curve or (None, None)
    param = options.param or usual_param
    if param is None:
        raise InputError(
            f"study.param: name the parameter of {model.label} to vary, and its study.values."
        )
    model.full_name(param, "study.param")
    values = usual_values if options.values is None and param == usual_param else options.values
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise InputError(f"study.values: list the values of {param} to try, as in [1,10,100].")
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return param, list({repr(value): value for value in plain}.values())
