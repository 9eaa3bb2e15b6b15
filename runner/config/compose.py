"""Hydra's composition of the files and the overrides."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import compress, product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config import literals
from runner.config.files import BUNDLED, comments, find_files, read_file
from runner.config.models import model_settings
from runner.config.schema import Config, validate
from runner.errors import InputError, suggest
from runner.studies import STUDY_KEYS, StudyConfig

PRIMARY = "splitlab"
DEFAULT_EXPERIMENT = "split_sweep"


@dataclass
class Composer:
    groups: dict[str, dict[str, Path]]
    primary: Path | None  # a whole configuration to start from, such as a run's config.yaml
    broken: dict[str, InputError] = field(default_factory=dict)  # by "group/name"

    def config(self, overrides: Sequence[str]) -> Config:
        composed = self.composed(overrides)
        with _hydra_errors(self):
            keys = [str(key) for key in composed if key != "hydra"]
            settings: Any = OmegaConf.to_container(
                OmegaConf.masked_copy(composed, keys), resolve=True
            )
        typed = [_parts(override) for override in overrides]
        for _, key, value in typed:
            if literals.is_literal(key):
                literals.apply_literal(settings, key, value)
        if isinstance(columns := settings.get("dataset", {}).get("columns"), dict):
            settings["dataset"]["columns"] = {str(name): how for name, how in columns.items()}
        config = validate(settings)
        self._check_overrides_apply(config, [key for _, key, _ in typed])
        return config

    def composed(self, overrides: Sequence[str]) -> DictConfig:
        """Hydra's own view: without paths and column names, and with its `hydra` node."""
        passed = [self._for_hydra(*_parts(override)) for override in overrides]
        if self.primary is None and not any(each.startswith("+experiment=") for each in passed):
            passed.insert(0, f"+experiment={DEFAULT_EXPERIMENT}")
        with _hydra_errors(self):
            return hydra.compose(PRIMARY, list(filter(None, passed)), return_hydra_config=True)

    def sweep(self, overrides: Sequence[str]) -> list[tuple[list[str], str]]:
        """A multirun's jobs: the overrides of each, and a label of those that vary."""
        choices = {_parts(override)[1]: self._choices(override) for override in overrides}
        sweeper = self.composed([each[0] for each in choices.values()]).hydra.sweeper
        if not sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("hydra/sweeper: only Hydra's basic sweeper is supported.")
        from_file = (f"{key}={values}" for key, values in (sweeper.params or {}).items())
        choices = {_parts(each)[1]: self._choices(each) for each in from_file} | choices
        varies = [len(each) > 1 for each in choices.values()]
        return [
            (list(job), " ".join(each.lstrip("+") for each in compress(job, varies)))
            for job in product(*choices.values())
        ]

    def _choices(self, override: str) -> list[str]:
        prefix, key, value = _parts(override)
        if literals.is_literal(key):
            return [f"{key}={each}" for each in literals.sweep_values(key, value)]
        with _hydra_errors(self):
            parsed = OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(
                [override]
            )[0]
        if not parsed.is_sweep_override():
            return [override]
        return [f"{prefix}{key}={each}" for each in parsed.sweep_string_iterator()]

    def _for_hydra(self, prefix: str, key: str, value: str) -> str:
        """Keys need no `+`, since the schema, not Hydra, says which exist."""
        if literals.is_literal(key):
            return ""
        if key in ("experiment", "model", "dataset"):
            if self.primary is not None:
                raise InputError(f"{key}: a stored config is complete. Change single keys instead.")
            if "," in value and not value.startswith("["):
                raise InputError(
                    f"{key}={value}: add -m to run each in turn"
                    + (f", or write 'model=[{value}]' to compare them." if key == "model" else ".")
                )
            names = [name.strip(" '\"") for name in value.strip("[]").split(",")]
            for name in names:
                self.check_exists(key, name)
            listing = f"[{','.join(dict.fromkeys(names))}]" if key == "model" else names[0]
            return f"{'+' * (key == 'experiment')}{key}={listing}"
        if prefix == "~" or key.startswith("hydra") or key in self.groups:
            return f"{prefix}{key}{'=' * bool(value)}{value}"
        if len(self._choices(f"{key}={value}")) > 1:
            raise InputError(f"{key}={value}: add -m to run each in turn, or write a [list].")
        return f"++{key}={value}"

    def check_exists(self, group: str, name: str) -> None:
        if error := self.broken.get(f"{group}/{name}"):
            raise error
        if name not in self.groups.get(group, {}):
            hint = suggest(name, self.groups.get(group, {}))
            if group == "dataset" and "." in name:
                hint = f"For a file, write dataset=file dataset.path={name} dataset.target=COLUMN."
            raise InputError(f'{group}: there is no {group} "{name}". {hint}')

    def _check_overrides_apply(self, config: Config, keys: list[str]) -> None:
        """An override without effect is refused. A preset's settings go with its models."""
        chosen = {
            label: model
            for label, model in config.models.items()
            if model._target_ or model.regression or model.classification
        }
        for label in config.models.keys() - chosen.keys():
            self.check_exists("model", label)
            if any(key.startswith(f"models.{label}.") for key in keys):
                raise InputError(
                    f"models.{label}: that model is not in the run. Add model={label}."
                )
        config.models = chosen
        usable = ("kind", *STUDY_KEYS.get(config.study.kind, vars(config.study)))
        changed = (
            key for key, value in vars(config.study).items() if value != getattr(StudyConfig, key)
        )
        for key in [*keys, *(f"study.{key}" for key in changed)]:
            if key.startswith("study.") and key.split(".")[1] not in usable:
                offered = ", ".join(f"study.{each}" for each in usable[1:]) or "none"
                raise InputError(
                    f"{key}: study.kind {config.study.kind} does not use it. Its keys: {offered}."
                )


@contextmanager
def composer(extra: Sequence[Path] = (), primary: Path | None = None) -> Iterator[Composer]:
    """Each file goes into Hydra's store, which is how a user's wins over a bundled one."""
    groups, store = find_files(extra), ConfigStore.instance()
    made = Composer(groups, primary)
    for group, files in groups.items():
        for name in files:
            try:
                node, package = _node(group, name, files)
                store.store(name, node, group or None, package)
            except (InputError, OmegaConfBaseException) as error:
                made.broken[f"{group}/{name}"] = InputError(str(error))
    if primary is None:
        own = _with_defaults(read_file(groups[""]["config"]))
        bundled = read_file(BUNDLED / "conf" / "config.yaml")
        # The schema's defaults are there to be interpolated, as in ${seed}.
        plain = {key: value for key, value in asdict(Config()).items() if key != "dataset"}
        store.store(PRIMARY, plain | bundled | own | {"defaults": _joined_defaults(bundled, own)})
    else:
        store.store(PRIMARY, literals.escaped(read_file(primary)))
    with hydra.initialize(version_base="1.3", config_path=None):
        yield made


def _node(group: str, name: str, files: dict[str, Path]) -> tuple[dict[str, Any], str | None]:
    path = files[name]
    content = read_file(path)
    declared = [line.split()[-1] for line in comments(path) if line.startswith("@package")]
    if group == "experiment":
        return {"name": name} | _with_defaults(content), "_global_"
    if group == "model" and declared != ["_global_"]:
        return model_settings(name, files), f"models.{name}"
    if group == "dataset" and not declared and content.get("source", "file") != "file":
        return {"name": name} | content if content["source"] != "openml" else content, None
    return content, declared[0] if declared else None


def _with_defaults(content: dict[str, Any]) -> dict[str, Any]:
    """`model: ridge` and `dataset: iris` choose files, as they do on the command line."""
    for key in ("dataset", "models", "study"):
        if not isinstance(content.get(key, {}), (dict, str) if key == "dataset" else dict):
            raise InputError(f"{key}: {content[key]!r} is no group of keys, as {key}.KEY would be.")
    for group in ("dataset", "model"):
        if isinstance(content.get(group), str | list):
            defaults = content.setdefault("defaults", [])
            defaults.append({f"override /{group}": content.pop(group)})
    return content


def _joined_defaults(bundled: dict[str, Any], own: dict[str, Any]) -> list[Any]:
    """The user's choices in place of the bundled ones, and the file's own keys after them."""
    entries = [*bundled["defaults"], *own.get("defaults", [])]
    chosen = {
        key
        if key.startswith("override hydra")
        else key.removeprefix("override ").lstrip("/"): value
        for entry in entries
        if isinstance(entry, dict)
        for key, value in entry.items()
    }
    groups = [{key: value} for key, value in chosen.items()]
    overriding = [entry for entry in groups if next(iter(entry)).startswith("override")]
    return [*(entry for entry in groups if entry not in overriding), "_self_", *overriding]


def _parts(override: str) -> tuple[str, str, str]:
    """An override's prefix, key and value."""
    found = re.fullmatch(r"(\+{0,2})([^=~]+)=(.*)|(~)([^=]+)=?(.*)", override, re.DOTALL)
    if found is None:
        raise InputError(f'"{override}" is not KEY=VALUE, as in +experiment=holdout. See --help.')
    prefix, key, value = (part for part in found.groups() if part is not None)
    return prefix, key, value


@contextmanager
def _hydra_errors(composing: Composer) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, name = error.missing_cfg_file.rpartition("/")
            if group in composing.groups and not group.startswith("hydra"):
                composing.check_exists(group, name)
            if group == "hydra/launcher":
                raise InputError(
                    f'{group}: there is no "{name}". Add the "launchers" extra.'
                ) from error
        lines = [line for line in str(error).splitlines() if line and "hydra.cc" not in line]
        override = getattr(error, "override", None)
        raise InputError(f"{override}: " * bool(override) + " ".join(lines[:2])) from error
