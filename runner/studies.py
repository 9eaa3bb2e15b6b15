"""Studies. Each only describes models × splits and an axis; `evaluate` runs them all."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.errors import InputError
from runner.models import BASELINE, Model
from runner.splits import (
    Plan,
    Point,
    Split,
    Structure,
    fold_plan,
    growing_plan,
    parse_sizes,
    sized_plan,
)
from runner.study import Study, StudyConfig

Models = tuple[Model, ...]


Describe = Callable[[Dataset, Models, StudyConfig, int], Study]
STUDIES: dict[str, Describe] = {}
STUDY_KEYS: dict[str, tuple[str, ...]] = {}


def study(*keys: str) -> Callable[[Describe], Describe]:
    """Register a study under its function's name, with the `study.*` keys that it reads."""

    def register(describe: Describe) -> Describe:
        STUDIES[describe.__name__] = describe
        STUDY_KEYS[describe.__name__] = keys
        return describe

    return register


@study("sizes", "repeats", "shuffle")
def split_sweep(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    return Study("train_size", _by_size(sized_plan, data, options, "sizes", seed), models)


@study("train_size", "repeats", "shuffle")
def holdout(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    plan = _by_size(sized_plan, data, options, "train_size", seed)
    return Study("train_size", plan, models, diagnostics=True)


@study("folds", "repeats", "shuffle", "measure_leaks")
def cross_validation(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    plan = fold_plan(Structure.of(data), options.folds, options.repeats, seed, options.shuffle)
    follow_ups = ("leaks",) if options.measure_leaks else ()
    return Study("folds", plan, models, diagnostics=True, follow_ups=follow_ups)


@study("sizes", "repeats", "shuffle")
def learning_curve(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    plan = _by_size(growing_plan, data, options, "sizes", seed)
    return Study("train_size", plan, models, fixed_test=True)


@study("param", "values", "folds", "repeats", "shuffle")
def validation_curve(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    plan = cross_validation(data, models, options, seed).plan
    if len(plan.points) > 1:
        raise InputError(f"study.folds: a validation curve takes one value, not {options.folds}.")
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


@study("folds", "repeats", "shuffle", "sizes")
def audit(data: Dataset, models: Models, options: StudyConfig, seed: int) -> Study:
    return replace(cross_validation(data, models, options, seed), follow_ups=("leaks", "sizes"))


def _by_size(
    make_plan: Callable[..., Plan], data: Dataset, options: StudyConfig, key: str, seed: int
) -> Plan:
    sizes = parse_sizes(getattr(options, key), f"study.{key}")
    rows = Structure.of(data)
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
