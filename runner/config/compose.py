"""Hydra's composition of the files and the overrides, for the command line and for Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write

from runner.config import literals
from runner.config.overrides import Override, Sweep
from runner.config.presets import BUNDLED_CONFIG, Presets
from runner.config.schema import Config, check_study_keys, validate
from runner.config.session import PRIMARY, hydra_session, plain_errors, refuse_unused_keys
from runner.errors import InputError

DEFAULT_EXPERIMENT = "+experiment=split_sweep"
FILE_GROUPS = ("experiment", "model", "dataset")


@dataclass(frozen=True)
class Composer:
    presets: Presets
    stored: dict[str, Any] | None  # a whole configuration to start from, in place of a preset
    _composed: dict[tuple[str, ...], DictConfig] = field(default_factory=dict)

    def config(self, words: Sequence[str], job: int = 0) -> Config:
        overrides = list(map(Override.parse, words))
        with self._blaming_config_file():
            return self._checked(self.composed(words), overrides, job)

    def composed(self, words: Sequence[str]) -> DictConfig:
        """Hydra's own view: without paths and column names, and with its `hydra` node."""
        overrides = [
            each for each in map(Override.parse, words) if not literals.is_literal(each.key)
        ]
        passed = list(map(self._for_hydra, overrides))
        if self.stored is None and all(each.key != "experiment" for each in overrides):
            passed.insert(0, DEFAULT_EXPERIMENT)
        return self._compose(*passed)

    def asks_for_multirun(self, words: Sequence[str]) -> bool:
        """Whether `hydra.mode` does, in a file or among the words."""
        return bool(self._hydra_node(self.choices(words)).mode == RunMode.MULTIRUN)

    def sweep(self, words: Sequence[str]) -> Sweep:
        """What the words sweep, over what the files' `hydra.sweeper.params` do."""
        given = self.choices(words)
        sweeper = self._hydra_node(given).sweeper
        if not sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("hydra/sweeper: only Hydra's basic sweeper is supported.")
        with plain_errors(self.presets):
            in_files = [f"{key}={text}" for key, text in (sweeper.params or {}).items()]
        return self.choices(in_files) | given

    def choices(self, words: Sequence[str]) -> Sweep:
        return {each.key: self._choices(each) for each in map(Override.parse, words)}

    def check_files(self, sweep: Sweep) -> None:
        """Raise unless every file that the sweep chooses exists."""
        for group in FILE_GROUPS:
            for choice in sweep.get(group, ()):
                self._for_hydra(choice)

    def _compose(self, *passed: str) -> DictConfig:
        if passed not in self._composed:
            with plain_errors(self.presets):
                composed = hydra.compose(PRIMARY, list(passed), return_hydra_config=True)
            composed.hydra.runtime.cwd = self.presets.cwd
            self._composed[passed] = composed
        return self._composed[passed]

    def _hydra_node(self, sweep: Sweep) -> DictConfig:
        with self._blaming_config_file():
            node: DictConfig = self.composed([str(each[0]) for each in sweep.values()]).hydra
        return node

    def _checked(self, composed: DictConfig, overrides: list[Override], job: int) -> Config:
        refuse_unused_keys(composed)
        settings: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
        )
        for _, key, value in overrides:
            if literals.is_literal(key):
                literals.apply_literal(settings, key, value)
        if self.stored is not None:
            self._choose_stored_models(settings, overrides)
        if "${" in repr(settings):
            with read_write(composed.hydra):
                composed.hydra.job.num = job
            HydraConfig.instance().set_config(composed)
            with plain_errors(self.presets):
                settings = OmegaConf.to_container(OmegaConf.create(settings), resolve=True)
        config, keys = validate(settings), [override.key for override in overrides]
        self._drop_unchosen_models(config, keys)
        check_study_keys(config.study, keys)
        return config

    def _choices(self, override: Override) -> list[Override]:
        """The override once for each value that it sweeps."""
        if literals.is_literal(override.key):
            values = literals.sweep_values(override.key, override.value)
        else:
            with plain_errors(self.presets):
                parser = OverridesParser.create(GlobalHydra.instance().config_loader())
                (parsed,) = parser.parse_overrides([str(override)])
                swept = parsed.is_sweep_override()
                values = list(parsed.sweep_string_iterator()) if swept else [override.value]
            if not values:
                raise InputError(f"{override}: this sweeps no value, so there would be no job.")
        return [override._replace(value=value) for value in values]

    def _for_hydra(self, override: Override) -> str:
        """Keys need no `+`, since the schema, not Hydra, says which exist."""
        prefix, key, value = override
        if key in FILE_GROUPS:
            return self._choice_of_files(key, value)
        if prefix == "~" or key.startswith("hydra") or key in self.presets.groups:
            return str(override)
        if len(self._choices(override)) > 1:
            raise InputError(f"{key}={value}: add -m to run each in turn, or write a [list].")
        return f"++{key}={value}"

    def _choice_of_files(self, group: str, value: str) -> str:
        if self.stored is not None and group == "experiment":
            raise InputError(f"{group}: a stored config is complete. Change single keys instead.")
        names = list(dict.fromkeys(literals.split_list(value))) or [""]
        if len(names) > 1 and (group != "model" or not value.startswith("[")):
            other_way = f", or write 'model=[{value}]' to compare them" if group == "model" else ""
            raise InputError(f"{group}={','.join(names)}: add -m to run each in turn{other_way}.")
        if group == "model":
            names = [name for name in names if name not in self._stored_models]
        for name in names:
            self.presets.check(group, name)
        if group == "model":
            return f"model=[{','.join(names)}]"
        return f"+{group}={names[0]}" if group == "experiment" else f"{group}={names[0]}"

    @property
    def _stored_models(self) -> list[str]:
        return list((self.stored or {}).get("models") or ())

    def _choose_stored_models(self, settings: dict[str, Any], overrides: list[Override]) -> None:
        """`model=` says which models run, and `+model=` adds to those that are stored."""
        for prefix, key, value in overrides:
            if key == "model":
                chosen = self._stored_models * bool(prefix) + literals.split_list(value)
                models = settings["models"]
                settings["models"] = {name: models[name] for name in chosen}
                settings["models"] |= {name: {} for name in models if name not in chosen}

    def _drop_unchosen_models(self, config: Config, keys: list[str]) -> None:
        """A preset's settings go with its models, but an override without effect is refused."""
        for label, model in list(config.models.items()):
            if not (model._target_ or model.regression or model.classification):
                if label not in self._stored_models:
                    self.presets.check("model", label)
                if any(key.startswith(f"models.{label}.") for key in keys):
                    raise InputError(f"models.{label}: it is not in the run. Add model={label}.")
                del config.models[label]

    @contextmanager
    def _blaming_config_file(self) -> Iterator[None]:
        """Name the user's config.yaml if it fails by itself: it may be another project's."""
        try:
            yield
        except InputError as error:
            if self.stored is None and self.presets.config_file != str(BUNDLED_CONFIG):
                try:
                    self._checked(self._compose(), [], 0)
                except InputError as alone:
                    if str(alone) == str(error):
                        raise InputError(
                            f"{self.presets.config_file} does not suit splitlab. {error} "
                            "If that file is another project's, run from another folder."
                        ) from error
            raise


@contextmanager
def composer(
    presets: Presets, stored: dict[str, Any] | None = None, words: Sequence[str] = ()
) -> Iterator[Composer]:
    """`stored` is yet to be interpolated. Its dataset gives way to one that the `words` choose."""
    if stored is None:
        primary = presets.primary()
    else:
        chooses = any(Override.parse(word).key == "dataset" for word in words)
        primary = {key: value for key, value in stored.items() if key != "dataset" or not chooses}
        primary.setdefault("defaults", [{"dataset": None}, {"model": []}, "_self_"])
    with hydra_session(presets, primary):
        yield Composer(presets, stored)
