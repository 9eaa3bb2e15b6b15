"""Paths and column names on the command line, which Hydra's grammar would trip over."""

import re
from pathlib import Path
from typing import Any

from runner.errors import InputError

PATH_KEYS = ("dataset.path", "dataset.test_path", "predict", "output_dir")
LIST_KEYS = ("dataset.features", "dataset.drop", "dataset.other_targets")
# These take a mapping, whole or entry by entry. Each has an example for its error.
MAPPING_KEYS = {
    "dataset.columns": "{area:log,zone:one-hot}",
    "dataset.missing": "{age:[0,-1],zone:unknown}",
    "study.columns": "{size:[area,rooms],place:[zone]}",
}
QUOTED = r"""'[^']*'|"[^"]*\""""
# A piece of a list: quoted, or running to the next comma that is outside brackets.
PIECE = re.compile(
    rf"\s*(?:{QUOTED})\s*(?=,|$)|(?:\([^()]*\)|\[[^][]*\]|\{{[^{{}}]*\}}|[^,])+",
)
BRACKETED = r"\[(?:[^][]|\[[^][]*\])*\]"
ENTRY = re.compile(rf"\s*({QUOTED}|[^:]+?)\s*:\s*({BRACKETED}|{QUOTED}|[^],[]+?)\s*(?:,|$)")


def is_literal(key: str) -> bool:
    return key.startswith(("dataset.", "study.columns")) or key in (*PATH_KEYS, "scheduler")


def sweep_values(key: str, text: str) -> list[str]:
    """In a multirun a comma parts values, unless a space follows it or a file has that name."""
    if key in PATH_KEYS and Path(text).expanduser().exists():
        return [text]
    values: list[str] = []
    for piece in PIECE.findall(text):
        if values and piece.startswith(" "):
            values[-1] += f",{piece}"
        else:
            values.append(piece)
    return values or [text]


def apply_literal(settings: dict[str, Any], key: str, text: str) -> None:
    """Set a key among settings that are yet to be interpolated."""
    *parents, name = key.split(".", 2)
    for parent in parents:
        if not isinstance(settings.get(parent), dict):
            settings[parent] = {}
        settings = settings[parent]
    value = _value(key, text)
    interpolates = key in PATH_KEYS and value and not Path(value).expanduser().exists()
    settings[name] = value if interpolates else escaped(value)


def escaped(value: Any) -> Any:
    """With `${` made plain text for OmegaConf."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def split_list(text: str) -> list[str]:
    """The items of `[a,b]`, or of `a,b`."""
    inner = text[1:-1] if _within("[]", text) else text
    return [unquoted(piece.strip()) for piece in PIECE.findall(inner)]


def as_list(items: list[str]) -> str:
    """What `split_list` reads back."""
    return "[" + ",".join(f'"{item}"' if "'" in item else f"'{item}'" for item in items) + "]"


def unquoted(text: str) -> str:
    return text[1:-1] if _within("''", text) or _within('""', text) else text


def _value(key: str, text: str) -> Any:
    if text == "null":
        return None
    if key == "dataset.columns" or (key in MAPPING_KEYS and text.startswith("{")):
        return _mapping(key, text)
    if key.startswith((*LIST_KEYS, *MAPPING_KEYS)):
        return split_list(text)
    return split_list(text) if key == "dataset.time" and _within("[]", text) else unquoted(text)


def _within(marks: str, text: str) -> bool:
    return len(text) > 1 and text[0] + text[-1] == marks


def _mapping(key: str, text: str) -> dict[str, Any]:
    if not _within("{}", text) or ENTRY.sub("", text[1:-1]).strip():
        raise InputError(f"{key}: cannot read {text}. Write {key}='{MAPPING_KEYS[key]}'.")
    return {
        unquoted(name): split_list(value) if value.startswith("[") else unquoted(value)
        for name, value in ENTRY.findall(text[1:-1])
    }
