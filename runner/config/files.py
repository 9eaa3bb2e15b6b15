"""The YAML files: the bundled ones, and the user's, which win."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from runner.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the two folders inside the package, and a checkout beside it.
BUNDLED = PACKAGE if (PACKAGE / "conf").is_dir() else PACKAGE.parent
PLAIN_SCALARS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "null": r"~|null|Null|NULL|",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.inf)",
    "merge": r"<<",
}


class Loader(yaml.SafeLoader):
    """Without YAML 1.1's surprises: `no` and `10:50:10` are text, and `1e-3` is a number."""


Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in PLAIN_SCALARS.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def find_files(extra: Sequence[Path] = ()) -> dict[str, dict[str, Path]]:
    """Files by group and name. `extra` are further folders laid out as `conf` is."""
    folders = [
        (root / name, group)
        for root in (BUNDLED, Path.cwd())
        for name, group in (("conf", ""), ("experiments", "experiment"))
    ]
    groups: dict[str, dict[str, Path]] = {}
    for folder, group in folders + [(folder, "") for folder in extra]:
        for path in sorted([*folder.rglob("*.yml"), *folder.rglob("*.yaml")]):
            within = "/".join(path.relative_to(folder).parent.parts)
            if not group or not within:
                groups.setdefault(group or within, {})[path.stem] = path
    return groups


def read_file(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), Loader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold keys and values, as in `seed: 1`.")
    return content or {}


def comments(path: Path) -> list[str]:
    """The comment lines that a file starts with."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [line.lstrip("# ") for line in takewhile(lambda line: line.startswith("#"), lines)]
