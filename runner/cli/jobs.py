"""A multirun's jobs. Each is composed only when it starts, from the files as they were at first."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from runner import store
from runner.cli import single
from runner.cli.folder import manifest_if_any
from runner.config.compose import composer
from runner.config.literals import escaped
from runner.config.presets import Presets
from runner.config.schema import Config, pin_paths
from runner.config.stored import stored_config
from runner.errors import InputError, one_line

FILE = "jobs.yaml"


@dataclass(frozen=True)
class Job:
    label: str
    overrides: list[str]
    # In an extension:
    base: str | None = None  # the folder whose configuration the overrides change
    extends: str | None = None  # the folder whose scores it may reuse
    new_data: bool = False  # whether it is meant to have other data than that one


@dataclass(frozen=True)
class JobList:
    presets: Presets
    stored: dict[str, Any] | None  # what `--config-path` named
    jobs: list[Job]

    @cached_property
    def _composed(self) -> dict[int, Config]:
        """Those that were checked before the first job started need no second composing."""
        return {}

    def config(self, number: int) -> Config:
        if number not in self._composed:
            self._composed[number] = self._compose(number)
        return self._composed[number]

    def _compose(self, number: int) -> Config:
        job = self.jobs[number]
        stored = escaped(_settings(Path(job.base))) if job.base else self.stored
        with composer(self.presets, stored, job.overrides) as composing:
            config = composing.config(job.overrides, number)
        pin_paths(config, Path(self.presets.cwd))
        return config

    def prepare(self, number: int, config: Config, command: str) -> single.Ready:
        job = self.jobs[number]
        ready = single.prepare(config, command, job.overrides)
        if job.extends:
            single.link(ready, Path(job.extends), job.new_data)
        return ready

    def open(self, folder: Path, overrides: Sequence[str], command: str) -> single.Ready:
        """The job of this folder, whether or not it has begun."""
        if manifest_if_any(folder):
            return single.reopen(folder, overrides)
        settings = store.read_config(folder) or asdict(self.config(int(folder.name)))
        store.write_config(folder, settings)
        return self.prepare(int(folder.name), stored_config(settings, overrides), command)

    def write(self, folder: Path) -> None:
        content = yaml.safe_dump(asdict(self), sort_keys=False, allow_unicode=True)
        store.write_file(folder / FILE, content)


def read_jobs(folder: Path) -> JobList:
    try:
        content = yaml.safe_load((folder / FILE).read_bytes())
        jobs = [Job(**job) for job in content["jobs"]]
        return JobList(Presets(**content["presets"]), content["stored"], jobs)
    except (OSError, KeyError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"{folder / FILE} is damaged. {one_line(error)}") from error


def _settings(folder: Path) -> dict[str, Any]:
    return store.read_config(folder) or asdict(read_jobs(folder.parent).config(int(folder.name)))
