"""Hydra, set up with our files and then put back, since the caller may be a Hydra program too."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.presets import Presets
from runner.config.schema import Config
from runner.errors import InputError

PRIMARY, SCHEMA = "splitlab", "splitlab_schema"
FOLDERS = "Runs go to OUTPUT_DIR/NAME/v001, v002, …: set output_dir and name instead."
# Hydra's keys that would have no effect, and what to use.
REFUSED = {
    "run.dir": FOLDERS,
    "sweep.dir": FOLDERS,
    "sweep.subdir": "A job's folder is its number. Set output_dir and name for the multirun's.",
    "job.chdir": "A run stays in the working directory. Set output_dir to say where it writes.",
    "job.env_set": "Set the variables in the shell, or in hydra.launcher.setup for SLURM.",
    "callbacks": "Read the finished run with runner.load(FOLDER) instead.",
}
NO_FOLDERS = {"run": {"dir": ""}, "sweep": {"dir": "", "subdir": ""}}


@contextmanager
def hydra_session(presets: Presets, primary: dict[str, Any]) -> Iterator[None]:
    store = ConfigStore.instance()
    shared = {
        "hydra": GlobalHydra.instance(),
        "repo": store,
        "cfg": HydraConfig.instance(),
        "version_base": VersionBase.instance(),
    }
    before = {name: getattr(owner, name) for name, owner in shared.items()}
    try:
        GlobalHydra.instance().clear()
        store.repo = {name: node for name, node in store.repo.items() if name not in presets.groups}
        _store(presets, primary)
        hydra.initialize(version_base="1.3", config_path=None, job_name=PRIMARY)
        yield
    finally:
        for name, owner in shared.items():
            setattr(owner, name, before[name])


def refuse_unused_keys(composed: DictConfig) -> None:
    settings: Any = OmegaConf.to_container(composed.hydra)
    for key, instead in REFUSED.items():
        group, _, name = key.partition(".")
        if settings[group][name] if name else settings[group]:
            raise InputError(f"hydra.{key}: splitlab does not use it. {instead}")


@contextmanager
def plain_errors(presets: Presets) -> Iterator[None]:
    """Hydra's and OmegaConf's errors as one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, name = error.missing_cfg_file.rpartition("/")
            if group == "hydra/launcher":
                hint = 'joblib, submitit_local and submitit_slurm need the "launchers" extra.'
                raise InputError(f'{group}: there is no "{name}". {hint}') from error
            if group and group in presets.groups:
                presets.check(group, name)
        lines = [line.strip() for line in str(error).splitlines() if "hydra.cc" not in line]
        if where := getattr(error, "full_key", None):
            raise InputError(f"{where}: {lines[0]}") from error
        override = getattr(error, "override", None)
        message = " ".join(list(filter(None, lines))[:2])
        raise InputError(f"{override}: " * bool(override) + message) from error


def _store(presets: Presets, primary: dict[str, Any]) -> None:
    store = ConfigStore.instance()
    for group, nodes in presets.groups.items():
        for name, node in nodes.items():
            try:
                if "error" not in node:
                    store.store(name, node["content"], group or None, node["package"])
            except OmegaConfBaseException as error:
                node["error"] = f"{group}/{name}.yaml: {str(error).splitlines()[0]}"
    # Every default is there from the start, so that `${seed}` and the like always resolve.
    store.store(SCHEMA, asdict(Config()) | {"hydra": NO_FOLDERS})
    with plain_errors(presets):
        store.store(PRIMARY, primary | {"defaults": [SCHEMA, *primary["defaults"]]})
