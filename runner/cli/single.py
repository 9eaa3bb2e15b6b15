"""One run in its folder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from runner import store
from runner.config.build import make_study
from runner.config.literals import escaped
from runner.config.schema import EXECUTION_KEYS, Config, deciding_hash, validate
from runner.errors import InputError
from runner.evaluate import Pool, open_pool
from runner.experiment import describe_run, run_experiment
from runner.report import terminal
from runner.study import Study

Experiment = tuple[Study, dict[str, Any]]


def prepare(config: Config, command: str) -> Experiment:
    """Read the data and make every check that needs no fit."""
    study = make_study(config)
    pin_path(config)
    return study, describe_run(study, config.name, command) | {
        "config_hash": deciding_hash(config),
        "git_commit": store.git_commit(),
        "sources": store.source_hashes(),
    }


def pin_path(config: Config) -> None:
    """So that the stored configuration works from any directory."""
    if config.dataset.path:
        config.dataset.path = str(Path(config.dataset.path).expanduser().absolute())


def pool_for(config: Config) -> AbstractContextManager[Pool]:
    return open_pool(config.n_jobs, config.backend, config.scheduler)


def run(
    folder: Path, config: Config, experiment: Experiment, pool: Pool, quiet: bool = False
) -> str:
    """Return the run's status."""
    if not (folder / "config.yaml").exists():
        store.write_config(folder, asdict(config))
    with marked_running(folder, experiment[1]):
        if not quiet:
            print(terminal.before(experiment[1]), end="\n\n")
        record = run_experiment(
            *experiment, pool, folder=folder, limits=config.limits, progress=True
        )
        store.write_run(folder, record, config.plot_formats)
    if not quiet:
        print(terminal.after(record), end="\n\n")
    return record.manifest["status"]


def resume(folder: Path, overrides: list[str], command: str = "", quiet: bool = False) -> str:
    """Also starts a multirun's job, whose folder holds only its configuration so far."""
    stored = store.read_manifest(folder) if (folder / "manifest.json").exists() else None
    if stored and stored["status"] == "complete":  # as for a job that was queued twice
        return "complete"
    config, experiment = reopen(folder, stored, overrides, command)
    with pool_for(config) as pool:
        return run(folder, config, experiment, pool, quiet)


def reopen(
    folder: Path, stored: dict[str, Any] | None, overrides: list[str], command: str
) -> tuple[Config, Experiment]:
    if stored and "config_hash" not in stored:
        raise InputError(
            f"resume: {folder} was saved from Python, so only Python can run it again."
        )
    config = overridden(store.read_config(folder), overrides)
    experiment = prepare(config, stored["command"] if stored else command)
    if stored:
        store.check_resumable(folder, stored, experiment[1])
        experiment[1]["created"] = stored["created"]
    return config, experiment


def overridden(settings: dict[str, Any], overrides: list[str]) -> Config:
    """A stored configuration, with changes to how it is run but not to what it computes."""
    for override in overrides:
        if override.partition("=")[0].partition(".")[0] not in EXECUTION_KEYS:
            raise InputError(
                f"resume: {override} would change the config of a run that has begun. "
                "Only n_jobs, backend, scheduler, plot_formats and limits can change."
            )
    merged: Any = OmegaConf.merge(escaped(settings), OmegaConf.from_dotlist(overrides))
    plain: Any = OmegaConf.to_container(merged, resolve=True)
    return validate(plain)


@contextmanager
def marked_running(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    store.write_manifest(folder, manifest | {"status": "running"})
    try:
        yield
    except BaseException:
        with suppress(OSError):  # the disk may be full
            store.write_manifest(folder, manifest | {"status": "interrupted"})
        raise
