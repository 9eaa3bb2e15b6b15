"""What the experiments' functions share: from their arguments to Results."""

import inspect
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec

from sklearn.exceptions import FitFailedWarning

from runner.api.docstrings import with_parameters
from runner.api.inputs import dataset_for, grids_by_label, model_sources, saved_predictions
from runner.api.wording import in_python, reword_run
from runner.config.budget import deadline
from runner.config.build import (
    SCORING_KEYS,
    importing_users_code,
    make_study,
    refuse_unused,
    with_splitter,
)
from runner.config.models import build_model, tuned
from runner.config.schema import Config, field_names
from runner.errors import InputError, suggest
from runner.evaluate import Limits, open_pool
from runner.experiment import build_study, describe_run, run_experiment
from runner.results import Results
from runner.studies import STUDY_KEYS
from runner.study import Study, StudyConfig

P = ParamSpec("P")
Arguments = dict[str, Any]
DATA_KEYWORDS = (
    *("groups", "time", "sample_weight", "fold", "test", "task", "positive"),
    *("features", "drop", "columns", "missing", "max_levels"),
)
RUN_KEYWORDS = (*SCORING_KEYS, "n_jobs", "backend", "scheduler", "budget")
# What scikit-learn and the command line call our keywords.
ELSEWHERE = {
    "scoring": "metrics",
    "random_state": "seed",
    "test_size": "train_size",
    "train_sizes": "sizes",
    "param_name": "param",
    "param_range": "values",
    "param_grid": "tune",
    "weight": "sample_weight",
    "weights": "sample_weight",
    "pos_label": "positive",
}
DEFAULTS: dict[str, Arguments] = {}  # by function
LONGEST_SHOWN = 120  # characters of an argument, in the call that the report shows


def experiment(function: Callable[P, Results]) -> Callable[P, Results]:
    """Complete the docstring, name the nearest keyword to a wrong one, and warn of failed fits."""
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    DEFAULTS[function.__name__] = {name: each.default for name, each in parameters.items()}
    required = {name for name, each in parameters.items() if each.default is each.empty}

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> Results:
        for key in () if takes_any else keywords.keys() - parameters.keys():
            raise _unknown(function.__name__, key, list(parameters))
        given: Any = {k: v for k, v in keywords.items() if v is not None or k in required}
        results = function(*args, **given)
        for each in results.findings:
            if each["code"] == "fit_failed":
                warnings.warn(each["message"], FitFailedWarning, stacklevel=2)
        return results

    checked.__doc__ = with_parameters(function)
    return checked


def call(name: str, arguments: Arguments, kind: str | None = None) -> Results:
    """Run a bundled experiment. Its function's defaults are its preset's."""
    config = Config(name, study=StudyConfig(kind or name))
    return call_with(config, arguments, time.time())


def call_with(
    config: Config, arguments: Arguments, started: float, preset: str | None = None
) -> Results:
    """Run `config`, changed by those of the arguments that are not None."""
    given = {key: value for key, value in arguments.items() if value is not None}
    study_keys = STUDY_KEYS.get(config.study.kind, ())
    keywords = {*arguments, *_study_keywords(config)}
    reads_file = preset is not None and "X" not in given
    if reads_file:
        keywords -= {"X", "y", *DATA_KEYWORDS, "transforms"} - set(study_keys)
    try:
        config = _changed(config, given)
        study = _study_of_file(config, given) if reads_file else _study_of_arrays(config, arguments)
        refuse_unused(study, _chosen(given, DEFAULTS["run" if preset else config.name], study_keys))
        command = _command(preset, config, given)
        with open_pool(config.n_jobs, config.backend, config.scheduler) as pool:
            run = run_experiment(
                study,
                describe_run(study, config.name, command),
                pool,
                deadline=deadline(config.budget, started),
                limits=config.limits,
                progress=given.get("progress", False),
            )
    except InputError as error:
        error.args = (in_python(str(error), keywords),)
        raise
    run.config = {"name": config.name, "call": command}
    reword_run(run, keywords)
    return Results(run, study)


def check_keywords(config: Config, keys: Arguments, others: list[str]) -> None:
    """Of a preset's study, whose keys no signature can list."""
    own = _study_keywords(config)
    for key in keys.keys() - own:
        raise _unknown(config.name, key, own + others)


def _study_keywords(config: Config) -> list[str]:
    """Where a study has `columns` of its own, the dataset's is called `transforms`."""
    own = list(STUDY_KEYS.get(config.study.kind, ()))
    return [*own, "transforms"] if "columns" in own else own


def _unknown(function: str, key: str, known: list[str]) -> InputError:
    hint = suggest(ELSEWHERE.get(key, key), known)
    return InputError(f'{function} has no keyword "{key}". {hint}')


def _among(arguments: Arguments, keys: Iterable[str]) -> Arguments:
    return {key: arguments[key] for key in keys if arguments.get(key) is not None}


def _chosen(given: Arguments, defaults: Arguments, keys: Iterable[str]) -> list[str]:
    """Those of the keys that the caller gave another value than the default."""
    return [key for key in keys if key in given and not _is(given[key], defaults.get(key))]


def _is(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _changed(config: Config, given: Arguments) -> Config:
    if isinstance(given.get("shuffle"), str):
        raise InputError("shuffle: pass True or False, not text.")
    changes = _among(given, RUN_KEYWORDS)
    raised = changes.get("limits", {})
    for key in raised.keys() - field_names(Limits):
        raise InputError(f'limits: there is no "{key}". {suggest(key, field_names(Limits))}')
    changes["limits"] = replace(config.limits, **raised)
    study = replace(config.study, **_among(given, STUDY_KEYS.get(config.study.kind, ())))
    return replace(config, study=study, **changes)


def _data_keywords(config: Config, arguments: Arguments) -> Arguments:
    if "transforms" in _study_keywords(config):
        arguments = arguments | {"columns": arguments.get("transforms")}
    return _among(arguments, DATA_KEYWORDS)


def _study_of_file(config: Config, given: Arguments) -> Study:
    for key in [*_data_keywords(config, given), *_among(given, ("y", "tune"))]:
        raise InputError(f"{key}: this needs X. Pass X and y, or set it in the preset's file.")
    return make_study(replace(config, models=model_sources(config, given.get("model"))))


def _study_of_arrays(config: Config, arguments: Arguments) -> Study:
    keys = _data_keywords(config, arguments)
    with importing_users_code():
        if config.study.kind == "score_predictions":
            data, models = saved_predictions(
                arguments.get("y_true"), arguments.get("predictions"), keys
            )
        else:
            sources = model_sources(config, arguments["model"])
            data = dataset_for(config, arguments["X"], arguments["y"], sources, keys)
            grids = grids_by_label(arguments["tune"] or {}, list(sources))
            models = [
                tuned(build_model(label, source, data.task), grids.get(label, {}))
                for label, source in sources.items()
            ]
        settings = {key: getattr(config, key) for key in SCORING_KEYS}
        return build_study(data, models, with_splitter(config.study), **settings)


def _command(preset: str | None, config: Config, given: Arguments) -> str:
    """The call, with the study's settings in full and the caller's data left out."""
    shown = [repr(preset)] if preset else []
    shown += [key for key in ("model", "X", "y", "y_true", "predictions") if key in given]
    settings = _among(vars(config.study), STUDY_KEYS[config.study.kind])
    for key, value in (settings | _among(vars(config), ("metrics", "costs", "seed"))).items():
        text = "…" if key == "cv" and not hasattr(value, "split") else repr(value)
        shown.append(f"{key}={text if len(text) <= LONGEST_SHOWN else '…'}")
    shown += [f"{key}={given[key]!r}" for key in ("engine", "budget") if key in given]
    shown += [f"{key}=…" for key in _among(given, (*DATA_KEYWORDS, "tune")) if key not in settings]
    return f"runner.{'run' if preset else config.name}({', '.join(shown)})"
