"""Hydra's composition of the files and the command line's overrides."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, product
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config import literals
from runner.config.registry import PRIMARY, Registry
from runner.config.schema import Config, check_study_keys, validate
from runner.errors import InputError

DEFAULT_EXPERIMENT = "+experiment=split_sweep"


class Override(NamedTuple):
    prefix: str
    key: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Override":
        found = re.fullmatch(r"(\+{0,2})([^=~]+)=(.*)|(~)([^=]+)=?(.*)", text, re.DOTALL)
        if found is None:
            raise InputError(f'"{text}" is not KEY=VALUE, as in +experiment=holdout. See --help.')
        return cls(*(part for part in found.groups() if part is not None))

    def __str__(self) -> str:
        return f"{self.prefix}{self.key}" + (
            f"={self.value}" if self.value or self.prefix != "~" else ""
        )


@dataclass(frozen=True)
class Composer:
    registry: Registry

    def config(self, words: Sequence[str]) -> Config:
        composed, overrides = self.composed(words), list(map(Override.parse, words))
        with self._hydra_errors():
            own = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
            settings: Any = OmegaConf.to_container(own, resolve=True)
        for _, key, value in overrides:
            if literals.is_literal(key):
                literals.apply_literal(settings, key, value)
        if isinstance(columns := settings.get("dataset", {}).get("columns"), dict):
            settings["dataset"]["columns"] = {str(name): how for name, how in columns.items()}
        config, keys = validate(settings), [override.key for override in overrides]
        self._drop_unchosen_models(config, keys)
        check_study_keys(config.study, keys)
        return config

    def composed(self, words: Sequence[str]) -> DictConfig:
        """Hydra's own view: without paths and column names, and with its `hydra` node."""
        overrides = [
            each for each in map(Override.parse, words) if not literals.is_literal(each.key)
        ]
        passed = list(map(self._for_hydra, overrides))
        if not self.registry.is_stored and all(each.key != "experiment" for each in overrides):
            passed.insert(0, DEFAULT_EXPERIMENT)
        with self._hydra_errors():
            return hydra.compose(PRIMARY, passed, return_hydra_config=True)

    def sweep(self, words: Sequence[str]) -> list[tuple[list[str], str]]:
        """A multirun's jobs: the overrides of each, and a label of those that vary."""
        choices = {each.key: self._choices(each) for each in map(Override.parse, words)}
        sweeper = self.composed([each[0] for each in choices.values()]).hydra.sweeper
        if not sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("hydra/sweeper: only Hydra's basic sweeper is supported.")
        in_file = (Override.parse(f"{key}={text}") for key, text in (sweeper.params or {}).items())
        choices = {each.key: self._choices(each) for each in in_file} | choices
        varies = [len(each) > 1 for each in choices.values()]
        return [
            (list(job), " ".join(each.lstrip("+") for each in compress(job, varies)))
            for job in product(*choices.values())
        ]

    def _choices(self, override: Override) -> list[str]:
        """The override once for each value that it sweeps."""
        if literals.is_literal(override.key):
            values = literals.sweep_values(override.key, override.value)
        else:
            with self._hydra_errors():
                parser = OverridesParser.create(GlobalHydra.instance().config_loader())
                (parsed,) = parser.parse_overrides([str(override)])
            swept = parsed.is_sweep_override()
            values = list(parsed.sweep_string_iterator()) if swept else [override.value]
        return [str(override._replace(value=value)) for value in values]

    def _for_hydra(self, override: Override) -> str:
        """Keys need no `+`, since the schema, not Hydra, says which exist."""
        prefix, key, value = override
        if key in ("experiment", "model", "dataset"):
            return self._choice_of_files(key, value)
        if prefix == "~" or key.startswith("hydra") or key in self.registry.groups:
            return str(override)
        if len(self._choices(override)) > 1:
            raise InputError(f"{key}={value}: add -m to run each in turn, or write a [list].")
        return f"++{key}={value}"

    def _choice_of_files(self, group: str, value: str) -> str:
        if self.registry.is_stored:
            raise InputError(f"{group}: a stored config is complete. Change single keys instead.")
        names = list(dict.fromkeys(name.strip(" '\"") for name in value.strip("[]").split(",")))
        if len(names) > 1 and (group != "model" or not value.startswith("[")):
            other_way = f", or write 'model=[{value}]' to compare them" if group == "model" else ""
            raise InputError(f"{group}={','.join(names)}: add -m to run each in turn{other_way}.")
        for name in names:
            self.registry.check(group, name)
        if group == "model":
            return f"model=[{','.join(names)}]"
        return f"{'+' * (group == 'experiment')}{group}={names[0]}"

    def _drop_unchosen_models(self, config: Config, keys: list[str]) -> None:
        """A preset's settings go with its models, but an override without effect is refused."""
        for label, model in list(config.models.items()):
            if not (model._target_ or model.regression or model.classification):
                self.registry.check("model", label)
                if any(key.startswith(f"models.{label}.") for key in keys):
                    raise InputError(f"models.{label}: it is not in the run. Add model={label}.")
                del config.models[label]

    @contextmanager
    def _hydra_errors(self) -> Iterator[None]:
        try:
            yield
        except (HydraException, OmegaConfBaseException) as error:
            if isinstance(error, MissingConfigException) and error.missing_cfg_file:
                group, _, name = error.missing_cfg_file.rpartition("/")
                if group == "hydra/launcher":
                    hint = 'joblib, submitit_local and submitit_slurm need the "launchers" extra.'
                    raise InputError(f'{group}: there is no "{name}". {hint}') from error
                if group in self.registry.groups:
                    self.registry.check(group, name)
            lines = [line for line in str(error).splitlines() if line and "hydra.cc" not in line]
            override = getattr(error, "override", None)
            raise InputError(f"{override}: " * bool(override) + " ".join(lines[:2])) from error


@contextmanager
def composer(extra: Sequence[Path] = (), stored: Path | None = None) -> Iterator[Composer]:
    registry = Registry(extra, stored)
    with hydra.initialize(version_base="1.3", config_path=None):
        yield Composer(registry)
