"""The YAML files as nodes for Hydra's store, which is how a user's wins over a bundled one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner.config.files import BUNDLED, comments, find_files, read_file
from runner.config.models import model_settings
from runner.errors import InputError, suggest

BUNDLED_CONFIG = BUNDLED / "conf" / "config.yaml"


@dataclass(frozen=True)
class Presets:
    """Plain values, so that a multirun can keep them for the jobs that start later."""

    # By group and name: `content` and `package`, or an `error`, which fails only those who use it.
    groups: dict[str, dict[str, dict[str, Any]]]
    config_file: str  # the user's config.yaml, or the bundled one
    cwd: str

    def check(self, group: str, name: str) -> None:
        """Raise unless this file exists and can be read."""
        if name not in self.groups[group]:
            hint = suggest(name, self.groups[group])
            if group == "dataset" and "." in name:
                hint = f"For a file, write dataset=file dataset.path={name} dataset.target=COLUMN."
            raise InputError(f'{group}: there is no {group} "{name}". {hint}')
        if error := self.groups[group][name].get("error"):
            raise InputError(error)

    def primary(self) -> dict[str, Any]:
        """The user's config.yaml over the bundled one."""
        self.check("", "config")
        bundled, own = read_file(BUNDLED_CONFIG), self.groups[""]["config"]["content"]
        choices, files, of_hydra = {}, [], []
        for entry in [*bundled["defaults"], *own.get("defaults", [])]:
            if not isinstance(entry, dict):
                files += [entry] * (entry != "_self_")
                continue
            for key, choice in entry.items():
                group = key.removeprefix("override ").lstrip("/")
                if group.startswith("hydra/"):
                    of_hydra.append({f"override {group}": choice})
                else:
                    choices[group] = choice
        chosen = [{group: choice} for group, choice in choices.items()]
        return bundled | own | {"defaults": [*chosen, *files, "_self_", *of_hydra]}


def read_presets(extra: Sequence[Path] = ()) -> Presets:
    """`extra` are further folders laid out as `conf` is."""
    found = find_files(extra)
    groups = {
        group: {name: _node(group, name, files) for name in files} for group, files in found.items()
    }
    return Presets(groups, str(found[""]["config"]), str(Path.cwd()))


def _node(group: str, name: str, files: dict[str, Path]) -> dict[str, Any]:
    try:
        content, package = _placed(group, name, files)
    except InputError as error:
        return {"error": str(error)}
    return {"content": content, "package": package}


def _placed(group: str, name: str, files: dict[str, Path]) -> tuple[dict[str, Any], str | None]:
    """A file's content, and where in the configuration it goes."""
    content = read_file(files[name])
    headers = (line.split()[-1] for line in comments(files[name]) if line.startswith("@package"))
    package = next(headers, None)
    if group == "experiment":
        return {"name": name} | _with_choices(content, files[name]), "_global_"
    if (group, name) == ("", "config"):
        return _with_choices(content, files[name]), package
    if group == "model" and package != "_global_":
        return model_settings(name, files), f"models.{name}"
    if group == "dataset" and content.get("source", "file") not in ("file", "openml"):
        return {"name": name} | content, package
    return content, package


def _with_choices(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """`model: ridge` and `dataset: iris` choose files, as they do on the command line."""
    for group in ("dataset", "model"):
        if isinstance(content.get(group), str | list):
            content.setdefault("defaults", []).append({f"override /{group}": content.pop(group)})
    for key in ("dataset", "models", "study"):
        if not isinstance(content.get(key, {}), dict):
            raise InputError(
                f"{path}: {key}: {content[key]!r} is no group of keys, as {key}.KEY would be."
            )
    return content
