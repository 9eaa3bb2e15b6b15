"""A multirun: a folder for each job, run in turn or by a Hydra launcher, and a summary of all."""

import os
from dataclasses import asdict
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from runner import store
from runner.cli import single
from runner.cli.status import complain
from runner.config.compose import Composer
from runner.config.literals import escaped
from runner.config.overrides import jobs_of, label
from runner.config.schema import Config
from runner.errors import InputError, one_line, printable
from runner.processes import become_worker
from runner.report import terminal
from runner.report.run import Run

# Launchers whose jobs are to end with the command. A cluster's go on.
ON_THIS_MACHINE = ("joblib", "submitit_local")


def create(composing: Composer, overrides: list[str], command: str) -> Path:
    """Claim a folder and write every job's configuration, unless no job could run."""
    sweep = composing.sweep(overrides)
    jobs = [(list(map(str, job)), label(job, sweep)) for job in jobs_of(sweep)]
    configs = [composing.config(job) for job, _ in jobs]
    _check_one_can_run(configs, command)
    name = "+".join(dict.fromkeys(config.name for config in configs))
    folder = store.claim(Path(configs[0].output_dir).expanduser() / name)
    for number, config in enumerate(configs):
        single.pin_path(config)
        (folder / str(number)).mkdir()
        store.write_config(folder / str(number), asdict(config))
    launcher = composing.composed(jobs[0][0]).hydra
    store.write_config(
        folder,
        {
            "overrides": overrides,
            "launcher": launcher.runtime.choices["hydra/launcher"],
            "launcher_settings": OmegaConf.to_container(launcher.launcher),
            "plot_formats": configs[0].plot_formats,
        },
    )
    listing = [{"job": n, "label": text, "status": "pending"} for n, (_, text) in enumerate(jobs)]
    store.write_manifest(folder, store.new_manifest(name, command) | {"jobs": listing})
    return folder


def run(folder: Path, composing: Composer, overrides: list[str], resuming: bool = False) -> str:
    """Run the jobs that are not complete, and return the multirun's status."""
    record = store.read_run(folder)
    manifest = record.manifest
    waiting = [job for job in manifest["jobs"] if job["status"] != "complete"]
    if resuming:
        _check_resumable(folder, record, overrides)
    with single.marked_running(folder, manifest):
        if record.config["launcher"] == "basic":
            for count, job in enumerate(waiting, start=1):
                print(printable(f"Job {job['job']} ({count} of {len(waiting)}): {job['label']}"))
                _run_job(folder / str(job["job"]), overrides, manifest["command"], quiet=False)
        elif waiting:
            _launch(folder, composing, record, [job["job"] for job in waiting], overrides)
        record = store.read_run(folder)
        for job in record.manifest["jobs"]:
            if job["status"] not in ("complete", "partial", "failed"):
                _record_error(folder / str(job["job"]), "The job ended without an outcome.")
        record = store.read_run(folder)
        complete = all(job["status"] == "complete" for job in record.manifest["jobs"])
        record.manifest["status"] = "complete" if complete else "partial"
        store.write_run(folder, record, record.config["plot_formats"], parts=False)
    print(terminal.after(record), end="\n\n")
    return record.manifest["status"]


def _check_one_can_run(configs: list[Config], command: str) -> None:
    errors = []
    for config in configs:
        try:
            single.prepare(config, command)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _check_resumable(folder: Path, record: Run, overrides: list[str]) -> None:
    """Finished jobs too: the summary must not mix their scores with those of other data."""
    single.overridden({}, overrides)
    for name, part in record.parts.items():
        with store.hold(folder / name):
            single.reopen(folder / name, part.manifest, overrides, "")


def _run_job(folder: Path, overrides: list[str], command: str, quiet: bool) -> None:
    """A job's failure is written down, so that it hides no other job."""
    (folder / store.ERROR_FILE).unlink(missing_ok=True)
    try:
        with store.hold(folder):
            single.resume(folder, overrides, command, quiet)
    except OSError:
        raise  # a full disk would fail the others as well
    except Exception as error:
        _record_error(folder, str(error) if isinstance(error, InputError) else one_line(error))


def _record_error(folder: Path, message: str) -> None:
    complain(f"Job {folder.name} failed: {message}")
    store.write_file(folder / store.ERROR_FILE, message)


def _launch(
    folder: Path, composing: Composer, record: Run, jobs: list[int], overrides: list[str]
) -> None:
    """Hydra starts the processes; each finds its job by number, in the folder."""
    name, folder = record.config["launcher"], folder.absolute()
    # Launchers compose the configuration again in each job, from these overrides alone.
    master = composing.composed(
        [
            f"hydra/launcher={name}",
            f"hydra.sweep.dir={QuotedString(escaped(str(folder)), Quote.single).with_quotes()}",
            "hydra.sweep.subdir=${job}",
            "hydra.output_subdir=null",
            "hydra/job_logging=none",
            "hydra/hydra_logging=none",
        ]
    )
    master.hydra.launcher = OmegaConf.merge(
        master.hydra.launcher, record.config["launcher_settings"]
    )
    # The launcher already fills the cores, unless it sets some aside for each job.
    cores = master.hydra.launcher.get("cpus_per_task") or 1
    parent = os.getpid() if name in ON_THIS_MACHINE else None
    task = partial(
        _launched, folder, [*overrides, f"n_jobs={cores}"], record.manifest["command"], parent
    )
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(master))
    launcher = Plugins.instance().instantiate_launcher(context, task, master)
    print(f"Launching {len(jobs)} jobs with {name}.")
    try:
        launcher.launch([[f"++job={job}"] for job in jobs], initial_job_idx=0)
    except Exception as error:
        complain(f"The launcher reported: {one_line(error)}")


def _launched(
    folder: Path, overrides: list[str], command: str, parent: int | None, config: DictConfig
) -> None:
    if parent is not None and parent != os.getpid():
        become_worker(parent)
    _run_job(folder / str(config.job), overrides, command, quiet=True)
