"""The Python API: a function for each experiment. Nothing is written, or printed unless asked."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from sklearn.exceptions import FitFailedWarning

from runner.config.files import BUNDLED, find_files, read_file
from runner.config.models import build_model, named_model, task_hint, tuned
from runner.config.schema import ModelConfig
from runner.data import Dataset, from_arrays, predictions_from_arrays
from runner.errors import InputError, suggest
from runner.evaluate import Limits, open_pool
from runner.experiment import build_study, describe_run, run_experiment
from runner.models import Model, Saved
from runner.results import Results
from runner.studies import STUDY_KEYS, StudyConfig

# What scikit-learn calls our keywords.
ELSEWHERE = {"cv": "folds", "scoring": "metrics", "random_state": "seed", "test_size": "train_size"}
DATA_KEYS = ("task", "groups", "time", "positive")


class Options(TypedDict, total=False):
    """The keywords of the experiments. Each takes those of the study's keys that it uses."""

    sizes: Any
    train_size: float
    repeats: int | str
    folds: Any
    shuffle: bool
    measure_leaks: bool
    param: str
    values: Any
    metrics: Any  # names, scorers or functions (y_true, y_pred); a dict gives them names
    groups: Any  # a value for each row, or the name of a column of X
    time: Any
    task: str
    positive: Any
    tune: Mapping[str, Any]  # a grid for every model, or a grid by label
    seed: int
    engine: str
    n_jobs: int
    backend: str
    scheduler: str
    limits: Mapping[str, int]
    progress: bool


def split_sweep(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Train and test scores by split size. Keys: sizes, repeats, shuffle.

    `model` is an estimator or pipeline (used as it is), a model's name (with the automatic
    preprocessing), or a dict of these by label.
    """
    return run("split_sweep", model, X, y, **options)


def holdout(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Scores and predictions on one split. Keys: train_size, repeats, shuffle."""
    return run("holdout", model, X, y, **options)


def cross_validation(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Fold scores and out-of-fold predictions. Keys: folds, repeats, shuffle, measure_leaks."""
    return run("cross_validation", model, X, y, **options)


def compare_models(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Cross-validation of a dict of models, with 10 folds and 10 repeats by default."""
    return run("compare_models", model, X, y, **options)


def learning_curve(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Scores on fixed test rows as the training set grows. Keys: sizes, repeats, shuffle."""
    return run("learning_curve", model, X, y, **options)


def validation_curve(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Scores by the value of a parameter. Keys: param, values, folds, repeats, shuffle."""
    return run("validation_curve", model, X, y, **options)


def audit(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Every study that applies, as findings. Keys: folds, repeats, shuffle, sizes."""
    return run("audit", model, X, y, **options)


def score_predictions(y_true: Any, predictions: Any, **options: Unpack[Options]) -> Results:
    """Score predictions that already exist: a dict of them by label, a DataFrame, or one array."""
    study = _study("score_predictions", options)
    if not isinstance(predictions, Mapping):
        predictions = (
            dict(predictions) if hasattr(predictions, "columns") else {"model": predictions}
        )
    labelled = {str(label): values for label, values in predictions.items()}
    data, saved = predictions_from_arrays(y_true, labelled, **_among(options, *DATA_KEYS))
    models = [Model(label, Saved(values)) for label, values in saved.items()]
    return _conduct("score_predictions", data, models, study, options)


def run(experiment: str, model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Results:
    """Run the study of any preset in `experiments/`, by name, on these models and rows."""
    study = _study(experiment, options)
    sources = {
        label: named_model(each) if isinstance(each, str) else each
        for label, each in _labelled(model).items()
    }
    prepared = [isinstance(each, ModelConfig) and each.preprocess for each in sources.values()]
    hint, keys = task_hint(sources), _among(options, *DATA_KEYS)
    data = from_arrays(X, y, task_hint=hint, prepare=any(prepared), **keys)
    if all(prepared):
        data = replace(data, raw=None)  # workers need not be sent it
    grids = options.get("tune") or {}
    if not isinstance(grids, Mapping):
        raise InputError(
            'tune: give one grid, as in {"alpha": [0.1, 1]}, or a dict of them by label.'
        )
    if not all(isinstance(grid, Mapping) for grid in grids.values()):
        grids = dict.fromkeys(sources, grids)
    for label in grids.keys() - sources.keys():
        raise InputError(f'tune: there is no model "{label}". {suggest(label, sources)}')
    models = [
        tuned(build_model(label, source, data.task), grids.get(label, {}))
        for label, source in sources.items()
    ]
    return _conduct(experiment, data, models, study, options)


def _among(options: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: options[key] for key in keys if options.get(key) is not None}


def _study(experiment: str, options: Mapping[str, Any]) -> StudyConfig:
    """The preset gives the defaults, so that both interfaces share them."""
    path = BUNDLED / "experiments" / f"{experiment}.yaml"
    if not path.exists():
        presets = find_files()["experiment"]
        if experiment not in presets:
            raise InputError(f'There is no preset "{experiment}". {suggest(experiment, presets)}')
        path = presets[experiment]
    preset = {"kind": StudyConfig.kind} | read_file(path).get("study", {})
    own = STUDY_KEYS[preset["kind"]]
    usable = [key for key in Options.__annotations__ if key in own or not hasattr(StudyConfig, key)]
    for key in options.keys() - usable:
        hint = suggest(ELSEWHERE.get(key, key), usable)
        raise InputError(f'{experiment} has no keyword "{key}". {hint}')
    if isinstance(options.get("shuffle"), str):
        raise InputError("shuffle: pass True or False, not text.")
    return StudyConfig(**(preset | _among(options, *own)))


def _labelled(model: Any) -> dict[str, Any]:
    """A model without a label goes by its name, or by the class of its last step."""
    if isinstance(model, Mapping):
        labelled = {str(label): each for label, each in model.items()}
    else:
        labelled = {}
        for each in model if isinstance(model, list | tuple) else [model]:
            last = each.steps[-1][1] if hasattr(each, "steps") else each
            label = each if isinstance(each, str) else type(last).__name__
            labelled[f"{label} {len(labelled) + 1}" if label in labelled else label] = each
    if not labelled:
        raise InputError("model: there is none. Pass an estimator, a name, or a dict of them.")
    return labelled


def _conduct(
    name: str, data: Dataset, models: list[Model], study: StudyConfig, options: Mapping[str, Any]
) -> Results:
    settings = _among(options, "metrics", "seed", "engine")
    keys = _among(vars(study), *STUDY_KEYS[study.kind]) | settings
    shown = ["y_true, predictions" if study.kind == "score_predictions" else "model, X, y"]
    shown += [f"{key}={value!r}" for key, value in keys.items()]
    shown += [f"{key}=…" for key in _among(options, *DATA_KEYS, "tune")]
    command = f"runner.{name}({', '.join(shown)})"
    raised = options.get("limits") or {}
    for key in raised.keys() - vars(Limits()):
        raise InputError(f'limits: there is no "{key}". {suggest(key, vars(Limits()))}')
    limits = Limits(**raised)
    built = build_study(data, models, study, limits=limits, **settings)
    manifest, progress = describe_run(built, name, command), options.get("progress", False)
    with open_pool(**_among(options, "n_jobs", "backend", "scheduler")) as pool:
        record = run_experiment(built, manifest, pool, limits=limits, progress=progress)
    record.config = {"name": name, "call": command}
    for each in record.findings:
        if each["code"] == "fit_failed":
            warnings.warn(each["message"], FitFailedWarning, stacklevel=4)
    return Results(record)
