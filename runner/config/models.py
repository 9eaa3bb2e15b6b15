"""From a model's YAML, or a user's estimator, to a Model."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sklearn.base import clone

from runner.config.files import find_files, read_file
from runner.config.literals import escaped
from runner.config.schema import ModelConfig, field_names, validate
from runner.data import Task
from runner.errors import InputError, one_line, suggest
from runner.models import Model, is_pairwise, settled_task
from runner.models.boosters import THREADS


def model_settings(name: str, files: Mapping[str, Path]) -> dict[str, Any]:
    """A model's file, over those that its `defaults` name."""
    if name not in files:
        raise InputError(f'model: there is no model "{name}". {suggest(name, files)}')
    content, settings = read_file(files[name]), dict[str, Any](params={})
    others = {other: path for other, path in files.items() if other != name}
    for base in content.pop("defaults", []):
        if base != "_self_":
            settings |= model_settings(str(base).rpartition("/")[2], others)
    # Keys beside `_target_` are the estimator's parameters, as elsewhere in Hydra.
    own = {key: content.pop(key) for key in field_names(ModelConfig) if key in content}
    if not isinstance(params := own.get("params") or {}, dict):
        raise InputError(f"{files[name]}: params must hold keys and values.")
    return settings | own | {"params": settings["params"] | content | params}


def named_model(name: str) -> ModelConfig:
    return validate({"models": {name: model_settings(name, find_files()["model"])}}).models[name]


def task_hint(models: Mapping[str, Any]) -> Task | None:
    """The task that these estimators or configurations settle, if they do."""
    estimators = []
    for label, model in models.items():
        if not isinstance(model, ModelConfig):
            estimators.append(model)
        elif model._target_ or not (model.regression and model.classification):
            task: Task = "regression" if model.regression else "classification"
            estimators.append(_estimator(label, model, task))
    return settled_task(estimators)


def build_model(label: str, source: Any, task: Task) -> Model:
    """`source` is a ModelConfig, or an estimator that is to be used as it is."""
    from_yaml = isinstance(source, ModelConfig)
    config = source if from_yaml else ModelConfig(preprocess=False)
    estimator = _estimator(label, config, task) if from_yaml else source
    _check_estimator(label, estimator, task)
    preprocess = config.preprocess and not is_pairwise(estimator)
    model = Model(label, estimator, preprocess, config.scale, from_yaml)
    nested = {name: value for name, value in config.params.items() if "__" in name}
    try:
        model = model.with_params(_instantiate(label, nested), f"models.{label}.params")
    except (AttributeError, RuntimeError, TypeError):
        _check_clones(label, estimator)
        raise
    curve = _settings(config, task).get("curve") or config.curve
    known = (
        {*estimator.get_params(), *inspect.signature(type(estimator)).parameters} if curve else ()
    )
    usual = next((pair for pair in curve.items() if pair[0] in known), None)
    return tuned(replace(model, curve=usual), _instantiate(label, config.tune))


def _check_estimator(label: str, estimator: Any, task: Task) -> None:
    # Some have `predict` only once they are fitted, and a frozen one only from its instance.
    if isinstance(estimator, type) or not all(
        hasattr(type(estimator), method) or hasattr(estimator, method)
        for method in ("fit", "predict", "get_params")
    ):
        raise InputError(
            f"model: {label} is no scikit-learn estimator. It must be an instance, "
            "such as Ridge(), with fit, predict and get_params."
        )
    if (own_task := settled_task([estimator])) not in (None, task):
        raise InputError(
            f"model: {label} is for {own_task}, but the target calls for {task}. "
            "Choose another model, or set dataset.task."
        )


def _check_clones(label: str, estimator: Any) -> None:
    try:
        clone(estimator)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise InputError(
            f"model: {label} cannot be cloned. Its __init__ must store each parameter unchanged, "
            f"under the parameter's name. {one_line(error)}"
        ) from error


def tuned(model: Model, grid: Mapping[str, Any]) -> Model:
    key, checked = f"models.{model.label}.tune", {}
    for name, values in grid.items():
        if (
            isinstance(values, str)
            or not isinstance(values, Iterable)
            or not (values := list(values))
        ):
            raise InputError(f"{key}.{name}: list the values to try, as in [0.1,1,10].")
        model.full_name(name, key)
        checked[name] = values
    return replace(model, grid=checked) if checked else model


def _settings(config: ModelConfig, task: Task) -> dict[str, Any]:
    return {"_target_": config._target_} if config._target_ else getattr(config, task) or {}


def _estimator(label: str, config: ModelConfig, task: Task) -> Any:
    settings = {key: value for key, value in _settings(config, task).items() if key != "curve"}
    if not settings:
        raise InputError(f"model: {label} has no estimator for {task}. Choose another model.")
    params = {name: value for name, value in config.params.items() if "__" not in name}
    try:
        accepted = inspect.signature(resolve_name(settings["_target_"])).parameters
    except Exception as error:
        package = str(settings.get("_target_")).partition(".")[0]
        if package in THREADS and find_spec(package) is None:
            raise InputError(
                f"model: {label} needs the package {package}, which is not installed. "
                f'Install it, or splitlab\'s extra "boosters": pip install {package}'
            ) from error
        raise InputError(
            f"models.{label}._target_: cannot import {settings.get('_target_')}. {one_line(error)}"
        ) from error
    if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
        for name in params:
            if name not in accepted and not name.startswith("_"):
                hint = suggest(name, [*accepted, *field_names(ModelConfig)])
                estimator = settings["_target_"].rpartition(".")[2]
                raise InputError(f'models.{label}.params: {estimator} has no "{name}". {hint}')
    return _instantiate(label, settings | params)


def _instantiate(label: str, settings: dict[str, Any]) -> Any:
    if not settings:
        return {}
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        return instantiate(escaped(settings), _convert_="all")
    except InstantiationException as error:
        raise InputError(f"models.{label}: {one_line(error.__cause__ or error)}") from error
