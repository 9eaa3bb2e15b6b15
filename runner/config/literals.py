"""Paths and column names on the command line, which Hydra's grammar would trip over."""

import re
from pathlib import Path
from typing import Any

import yaml

from runner.errors import InputError

LIST_KEYS = {"dataset.features", "dataset.drop", "dataset.missing"}
# A piece of a list: quoted, or running to the next comma that is outside brackets.
PIECE = re.compile(
    r"""\s*(?:'[^']*'|"[^"]*")\s*(?=,|$)|(?:\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|[^,])+"""
)


def is_literal(key: str) -> bool:
    return key.startswith("dataset.") or key in ("output_dir", "scheduler")


def sweep_values(key: str, text: str) -> list[str]:
    """In a multirun a comma parts values, unless a space follows it or a file has that name."""
    if key == "dataset.path" and Path(text).expanduser().exists():
        return [text]
    values: list[str] = []
    for piece in PIECE.findall(text):
        if values and piece.startswith(" "):
            values[-1] += f",{piece}"
        else:
            values.append(piece)
    return values or [text]


def apply_literal(settings: dict[str, Any], key: str, text: str) -> None:
    *parents, name = key.split(".", 2)
    for parent in parents:
        if not isinstance(settings.get(parent), dict):
            settings[parent] = {}
        settings = settings[parent]
    if text == "null":
        settings[name] = None
    elif key in LIST_KEYS or key.startswith("dataset.columns."):
        inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        settings[name] = [_unquoted(piece.strip()) for piece in PIECE.findall(inner)]
    elif key == "dataset.columns":
        settings[name] = _mapping(text)
    else:
        settings[name] = _unquoted(text)


def escaped(value: Any) -> Any:
    """With `${` made plain text for OmegaConf."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _mapping(text: str) -> dict[str, Any]:
    try:
        return dict(yaml.load(re.sub(r":(?=\S)", ": ", text), yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, TypeError):
        raise InputError(
            f"dataset.columns: cannot read {text}. Write it as {{area:log,zone:one-hot}}, "
            "or dataset.columns.area=log."
        ) from None
