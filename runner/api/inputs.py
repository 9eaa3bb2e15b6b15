"""The caller's models, tables and grids, in the forms that a study takes."""

from collections.abc import Mapping
from typing import Any

from runner.api.presets import model_config
from runner.config.models import task_hint
from runner.config.schema import Config, ModelConfig
from runner.data import Dataset, DatasetConfig, from_arrays, predictions_from_arrays
from runner.errors import InputError, suggest
from runner.models import Model, Saved, is_pairwise
from runner.models.estimators import last_step


def labelled(model: Any) -> dict[str, Any]:
    """A model without a label goes by its name, or by the class of its last step."""
    if isinstance(model, Mapping):
        models = {str(label): each for label, each in model.items()}
    else:
        models = {}
        for each in model if isinstance(model, list | tuple) else [model]:
            label = each if isinstance(each, str) else type(last_step(each)).__name__
            models[f"{label} {len(models) + 1}" if label in models else label] = each
    if not models:
        raise InputError("model: there is none. Pass an estimator, a name, or a dict of them.")
    return models


def model_sources(config: Config, model: Any) -> dict[str, Any]:
    """By label: an estimator, or a named model's settings, which are the preset's if it has any."""
    if model is None and config.models:
        return dict(config.models)
    return {
        label: config.models.get(each) or model_config(each, config.seed)
        if isinstance(each, str)
        else each
        for label, each in labelled(model).items()
    }


def _preset_keywords(dataset: DatasetConfig, X: Any, y: Any, prepares: bool) -> dict[str, Any]:
    """What a preset says of its own table, as far as that holds for the caller's.

    Groups, times, weights and folds always hold: without them it would be another study.
    """
    keys = {"groups": dataset.group, "time": dataset.time, "sample_weight": dataset.weight}
    keys["fold"] = dataset.fold
    target = y if isinstance(y, str) else getattr(y, "name", None)
    if dataset.target is not None and target == dataset.target:
        names = list(getattr(X, "column_names", getattr(X, "columns", ())))
        keys |= {"task": dataset.task, "positive": dataset.positive, "features": dataset.features}
        keys["drop"] = [name for name in dataset.drop or () if name in names] or None
        if prepares:
            keys |= {key: getattr(dataset, key) for key in ("columns", "missing", "max_levels")}
    return {key: value for key, value in keys.items() if value is not None}


def dataset_for(
    config: Config, X: Any, y: Any, sources: dict[str, Any], keys: dict[str, Any]
) -> Dataset:
    prepared = [isinstance(each, ModelConfig) and each.preprocess for each in sources.values()]
    keys = _preset_keywords(config.dataset, X, y, any(prepared)) | keys
    return from_arrays(
        X,
        y,
        task_hint=task_hint(sources),
        prepare=any(prepared),
        keep_raw=not all(prepared),
        pairwise=any(map(is_pairwise, sources.values())),
        **keys,
    )


def saved_predictions(
    y_true: Any, predictions: Any, keys: dict[str, Any]
) -> tuple[Dataset, list[Model]]:
    if y_true is None or predictions is None:
        raise InputError("Saved predictions take runner.score_predictions(y_true, predictions).")
    if hasattr(predictions, "columns"):
        predictions = {name: predictions[name] for name in predictions.columns}
    elif not isinstance(predictions, Mapping):
        predictions = {"model": predictions}
    by_label = {str(label): values for label, values in predictions.items()}
    data, saved = predictions_from_arrays(y_true, by_label, **keys)
    return data, [Model(label, Saved(values)) for label, values in saved.items()]


def grids_by_label(tune: Any, labels: list[str]) -> Mapping[str, Any]:
    if not isinstance(tune, Mapping):
        raise InputError(
            'tune: give one grid, as in {"alpha": [0.1, 1]}, or a dict of them by label.'
        )
    if not all(isinstance(grid, Mapping) for grid in tune.values()):
        return dict.fromkeys(labels, tune)
    for label in tune.keys() - labels:
        raise InputError(f'tune: there is no model "{label}". {suggest(label, labels)}')
    return tune
