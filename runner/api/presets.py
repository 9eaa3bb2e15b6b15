"""Presets for Python callers, composed as the command line composes them."""

import os
from collections.abc import Iterable
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from threading import Lock

from runner.config.files import find_files
from runner.config.literals import as_list
from runner.config.models import model_settings, named_model
from runner.config.schema import Config, ModelConfig
from runner.errors import InputError

HYDRA_LOCK = Lock()  # Hydra's state is global, and callers may use threads


def preset(name: str, models: Iterable[str] = (), seed: int | None = None) -> Config:
    """As for `+experiment=NAME model=[...] seed=SEED`. It may also define models of its own."""
    files = find_files()
    words = [f"+experiment={as_list([name])}"] + [f"seed={seed}"] * (seed is not None)
    if chosen := [model for model in models if model in files["model"]]:
        words.append(f"model={as_list(chosen)}")
    contents = [(path, path.read_bytes()) for group in files.values() for path in group.values()]
    return deepcopy(_composed(tuple(words), (Path.cwd(), *contents, *os.environ.items())))


def model_config(name: str, seed: int) -> ModelConfig:
    """A model's file. Composing takes longer than a small study, so only `${…}` calls for it."""
    settings = repr(model_settings(name, find_files()["model"]))
    if "${" in settings:
        return preset("holdout", [name], seed).models[name]
    return deepcopy(_named_model(name, settings))


@lru_cache(maxsize=64)
def _named_model(name: str, depends_on: str) -> ModelConfig:
    return named_model(name)


@lru_cache(maxsize=32)
def _composed(words: tuple[str, ...], depends_on: tuple[object, ...]) -> Config:
    from runner.config.compose import composer  # Hydra is slow to import
    from runner.config.presets import read_presets

    with HYDRA_LOCK, composer(read_presets()) as composing:
        if composing.asks_for_multirun(words):
            raise InputError(
                "experiment: this preset is a multirun (hydra.mode), which only the command line "
                "runs. Open its folder afterwards with runner.load."
            )
        return composing.config(words)
