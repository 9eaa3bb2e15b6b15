"""A stored run's configuration, with changes to how it is run but not to what it computes."""

from collections.abc import Sequence
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.literals import escaped
from runner.config.overrides import Override
from runner.config.schema import Config, validate
from runner.errors import InputError, one_line

FORMAT_KEYS = ("plot_formats", "table_formats")
RESUME_KEYS = ("n_jobs", "backend", "scheduler", "budget", "limits", *FORMAT_KEYS)


def stored_config(settings: dict[str, Any], words: Sequence[str] = ()) -> Config:
    overrides = list(map(Override.parse, words))
    for override in overrides:
        if override.key.partition(".")[0] not in RESUME_KEYS:
            raise InputError(
                f"resume: {override} would change the config of a run that has begun. Use extend= "
                f"for that; only {', '.join(RESUME_KEYS)} can change here."
            )
    try:
        changes = OmegaConf.from_dotlist([f"{key}={value}" for _, key, value in overrides])
        merged: Any = OmegaConf.to_container(
            OmegaConf.merge(escaped(settings), changes), resolve=True
        )
    except (OmegaConfBaseException, TypeError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {' '.join(words)}. {one_line(error)}") from error
    return validate(merged)
