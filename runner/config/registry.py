"""Puts each YAML file into Hydra's store, which is how a user's wins over a bundled one."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf.errors import OmegaConfBaseException

from runner.config.files import BUNDLED, comments, find_files, read_file
from runner.config.literals import escaped
from runner.config.models import model_settings
from runner.config.schema import Config
from runner.errors import InputError, suggest

PRIMARY = "splitlab"


class Registry:
    def __init__(self, extra: Sequence[Path], stored: Path | None) -> None:
        """`stored` is a whole configuration to start from, such as a run's config.yaml."""
        self.groups, self.is_stored = find_files(extra), stored is not None
        self._broken: dict[tuple[str, str], str] = {}  # a file fails only the runs that use it
        store = ConfigStore.instance()
        for group, files in self.groups.items():
            for name in files:
                try:
                    node, package = _node(group, name, files)
                    store.store(name, node, group or None, package)
                except (InputError, OmegaConfBaseException) as error:
                    self._broken[group, name] = str(error)
        primary = escaped(read_file(stored)) if stored else _primary(self.groups[""]["config"])
        store.store(PRIMARY, primary)

    def check(self, group: str, name: str) -> None:
        """Raise unless this file exists and can be read."""
        if (group, name) in self._broken:
            raise InputError(self._broken[group, name])
        if name not in self.groups[group]:
            hint = suggest(name, self.groups[group])
            if group == "dataset" and "." in name:
                hint = f"For a file, write dataset=file dataset.path={name} dataset.target=COLUMN."
            raise InputError(f'{group}: there is no {group} "{name}". {hint}')


def _node(group: str, name: str, files: dict[str, Path]) -> tuple[dict[str, Any], str | None]:
    """A file's content, and where in the configuration it goes."""
    content = read_file(files[name])
    headers = (line.split()[-1] for line in comments(files[name]) if line.startswith("@package"))
    package = next(headers, None)
    if group == "experiment":
        return {"name": name} | _with_choices(content), "_global_"
    if group == "model" and package != "_global_":
        return model_settings(name, files), f"models.{name}"
    if group == "dataset" and content.get("source", "file") not in ("file", "openml"):
        return {"name": name} | content, package
    return content, package


def _with_choices(content: dict[str, Any]) -> dict[str, Any]:
    """`model: ridge` and `dataset: iris` choose files, as they do on the command line."""
    for group in ("dataset", "model"):
        if isinstance(content.get(group), str | list):
            content.setdefault("defaults", []).append({f"override /{group}": content.pop(group)})
    for key in ("dataset", "models", "study"):
        if not isinstance(content.get(key, {}), dict):
            raise InputError(f"{key}: {content[key]!r} is no group of keys, as {key}.KEY would be.")
    return content


def _primary(own_file: Path) -> dict[str, Any]:
    """The user's config.yaml over the bundled one, over the schema's defaults for `${seed}`."""
    bundled, own = read_file(BUNDLED / "conf" / "config.yaml"), _with_choices(read_file(own_file))
    choices, of_hydra = {}, []
    for entry in [*bundled["defaults"], *own.get("defaults", [])]:
        for key, choice in entry.items() if isinstance(entry, dict) else ():
            group = key.removeprefix("override ").lstrip("/")
            if group.startswith("hydra/"):
                of_hydra.append({f"override {group}": choice})
            else:
                choices[group] = choice
    defaults = [*({group: choice} for group, choice in choices.items()), "_self_", *of_hydra]
    schema = {key: value for key, value in asdict(Config()).items() if key != "dataset"}
    return schema | bundled | own | {"defaults": defaults}
