"""Every key that a configuration can have, and its type."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.budget import budget_seconds
from runner.config.literals import MAPPING_KEYS, escaped
from runner.data import DatasetConfig
from runner.errors import InputError, suggest
from runner.evaluate import Limits, check_execution
from runner.report.formats import FORMATS, checked_formats
from runner.studies import STUDY_KEYS, StudyConfig

# These say how and where a run happens, and what it writes. They change no split's score.
EXECUTION_KEYS = (
    "n_jobs",
    "backend",
    "scheduler",
    "budget",
    "limits",
    "output_dir",
    "plot_formats",
    "table_formats",
    "refit",
    "predict",
)
COMMANDS = ("resume", "report", "extend", "compare", "runs")


@dataclass
class ModelConfig:
    _target_: str | None = None  # one estimator,
    regression: dict[str, Any] | None = None  # or one for each task: `_target_` and parameters
    classification: dict[str, Any] | None = None
    params: dict[str, Any] = field(default_factory=dict)
    scale: bool = False
    preprocess: bool = True
    tune: dict[str, Any] = field(default_factory=dict)
    curve: dict[str, Any] = field(default_factory=dict)  # a parameter, and its usual values


@dataclass
class Config:
    name: str = "split_sweep"
    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    models: dict[str, ModelConfig] = field(default_factory=dict)
    study: StudyConfig = field(default_factory=StudyConfig)
    metrics: Any = None
    costs: Any = None  # of a false positive and a false negative: {fp: 1, fn: 5}
    seed: int = 0
    engine: str = "auto"
    n_jobs: int = -1
    backend: str = "loky"
    scheduler: str | None = None
    budget: Any = None  # seconds, or a duration such as 10m
    refit: Any = False  # true for the best model, or a model's label
    predict: str | None = None  # a file of new rows
    output_dir: str = "outputs"
    plot_formats: list[str] = field(default_factory=lambda: ["png"])
    table_formats: list[str] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)


def field_names(schema: Any) -> list[str]:
    return [each.name for each in fields(schema)]


def validate(settings: dict[str, Any]) -> Config:
    """A typed configuration from plain values, in which nothing is interpolated any more."""
    known = list(_keys(Config(models=dict.fromkeys(settings.get("models") or (), ModelConfig()))))
    _check_keys(settings, "", known)
    for group, _, key in (each.partition(".") for each in MAPPING_KEYS):
        if isinstance(mapping := settings.get(group, {}).get(key), dict):  # a column 2020 is text
            settings[group][key] = {str(name): value for name, value in mapping.items()}
    settings |= {key: checked_formats(key, settings[key]) for key in FORMATS if key in settings}
    try:
        config: Any = OmegaConf.to_object(OmegaConf.merge(Config, escaped(settings)))
    except (OmegaConfBaseException, TypeError) as error:
        where = getattr(error, "full_key", None) or "config"
        raise InputError(f"{where}: {str(error).splitlines()[0]}.") from error
    budget_seconds(config.budget)
    if Path(config.name).name != config.name or config.name in ("", ".."):
        raise InputError(f'name: "{config.name}" cannot name a folder. Use a plain word.')
    check_execution(config.n_jobs, config.backend, config.scheduler)
    return config


def check_study_keys(study: StudyConfig, overridden: list[str]) -> None:
    """Refuse a key that was set, in a file or on the command line, but would have no effect."""
    used = STUDY_KEYS.get(study.kind, vars(study))
    for name, value in vars(study).items():
        given = f"study.{name}" in overridden or value != getattr(StudyConfig, name)
        if given and name not in ("kind", *used):
            offered = ", ".join(f"study.{each}" for each in used) or "none"
            raise InputError(
                f"study.{name}: study.kind {study.kind} does not use it. Its keys: {offered}."
            )


def deciding_hash(config: Config) -> str:
    deciding = {key: value for key, value in asdict(config).items() if key not in EXECUTION_KEYS}
    return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()


def pin_paths(config: Config, cwd: Path) -> None:
    """So that the stored configuration works from any directory."""
    for owner, key in (config.dataset, "path"), (config.dataset, "test_path"), (config, "predict"):
        if path := getattr(owner, key):
            setattr(owner, key, str(cwd / Path(path).expanduser()))


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    for name, value in vars(node).items():
        yield prefix + name
        if is_dataclass(value):
            yield from _keys(value, f"{prefix}{name}.")
        elif name == "models":
            for label, model in value.items():
                yield f"models.{label}"
                yield from _keys(model, f"models.{label}.")


def _check_keys(node: dict[str, Any], prefix: str, known: list[str]) -> None:
    for name, value in node.items():
        key = f"{prefix}{name}"
        if key not in known:
            while isinstance(value, dict) and len(value) == 1 and not prefix:
                ((name, value),) = value.items()
                key += f".{name}"
            raise InputError(f'There is no key "{key}". {_nearest(key, known)}')
        if any(each.startswith(f"{key}.") for each in known):
            if not isinstance(value, dict):
                raise InputError(f"{key}: {value!r} is no group of keys. Set {key}.KEY instead.")
            _check_keys(value, f"{key}.", known)


def _nearest(key: str, known: list[str]) -> str:
    parent, _, last = key.rpartition(".")
    if key.startswith("model."):
        return "A model's settings go by its name, as in models.ridge.params.alpha."
    known = [*known, "model", "+experiment", *COMMANDS]
    if elsewhere := [each for each in known if each.endswith(f".{last}")]:
        return suggest(key, elsewhere) if len(elsewhere) > 1 else f'Did you mean "{elsewhere[0]}"?'
    siblings = [each.rpartition(".")[2] for each in known if each.rpartition(".")[0] == parent]
    if near := get_close_matches(last, siblings, n=1):
        return f'Did you mean "{parent}{"." * bool(parent)}{near[0]}"?'
    if parent.startswith("models."):
        return f'Did you mean "{parent}.params.{last}"?'
    return suggest(last, siblings) if parent and siblings else suggest(key, known)
