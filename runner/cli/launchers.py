"""Hydra's launchers, which run a multirun's jobs side by side."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs
from omegaconf import DictConfig, OmegaConf

from runner.cli.status import complain
from runner.config.compose import composer
from runner.config.literals import escaped
from runner.config.presets import Presets
from runner.errors import one_line
from runner.processes import become_worker

# Launchers whose jobs are to end with the command. A cluster's go on.
ON_THIS_MACHINE = ("joblib", "submitit_local")


def chosen(composed: DictConfig) -> dict[str, Any]:
    """The launcher, as a multirun's config.yaml holds it."""
    return {
        "launcher": composed.hydra.runtime.choices["hydra/launcher"],
        "launcher_settings": OmegaConf.to_container(composed.hydra.launcher),
    }


def capacity(settings: dict[str, Any], n_jobs: int) -> tuple[int, int]:
    """The cores of each job, and how many jobs run at once."""
    own = settings["launcher_settings"]
    width = effective_n_jobs(own["n_jobs"]) if "n_jobs" in own else own.get("array_parallelism")
    # The launcher already fills the cores, unless it sets some aside for each job.
    return own.get("cpus_per_task") or 1, width or n_jobs


def launch(
    folder: Path,
    presets: Presets,
    settings: dict[str, Any],
    numbers: list[int],
    run_job: Callable[[int], None],
) -> None:
    """Hydra starts the processes, and each calls `run_job` with its number."""
    name = settings["launcher"]
    sweep_dir = QuotedString(escaped(str(folder.absolute())), Quote.single).with_quotes()
    with composer(presets, stored={}) as composing:
        # Launchers compose a configuration again in each job, from these overrides alone.
        master = composing.composed(
            [
                f"hydra/launcher={name}",
                f"hydra.sweep.dir={sweep_dir}",
                "hydra.sweep.subdir=${job}",
                "hydra.output_subdir=null",
                "hydra/job_logging=none",
                "hydra/hydra_logging=none",
            ]
        )
        master.hydra.launcher = OmegaConf.merge(
            master.hydra.launcher, settings["launcher_settings"]
        )
        task = partial(_launched, run_job, os.getpid() if name in ON_THIS_MACHINE else None)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(master))
        launcher = Plugins.instance().instantiate_launcher(context, task, master)
        print(f"Launching {len(numbers)} jobs with {name}.")
        try:
            launcher.launch([[f"++job={number}"] for number in numbers], initial_job_idx=0)
        except Exception as error:
            complain(f"The launcher reported: {one_line(error)}")


def _launched(run_job: Callable[[int], None], parent: int | None, config: DictConfig) -> None:
    if parent is not None and parent != os.getpid():
        become_worker(parent)
    run_job(config.job)
