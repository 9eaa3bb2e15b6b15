"""A multirun: a folder for each job, run in turn or by a Hydra launcher, and a summary of all."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from runner import store
from runner.cli import launchers, single
from runner.cli.folder import manifest_if_any, marked_running, run_locked
from runner.cli.jobs import Job, JobList, read_jobs
from runner.cli.queue import Queue, is_complete, record_error
from runner.cli.status import say
from runner.config.budget import deadline
from runner.config.compose import Composer
from runner.config.overrides import Sweep, jobs_of, label
from runner.config.schema import Config
from runner.config.stored import FORMAT_KEYS, stored_config
from runner.errors import InputError
from runner.report import terminal
from runner.report.multirun import SKIPPED, combine_jobs
from runner.report.run import Run

SHARED_KEYS = (*FORMAT_KEYS, "budget")  # of the multirun as a whole
MOST_CHECKED = 8  # jobs that are composed before the first starts


def start(composing: Composer, words: list[str], command: str, started: float) -> int:
    sweep = composing.sweep(words)
    composing.check_files(sweep)
    jobs = [Job(label(job, sweep), list(map(str, job))) for job in jobs_of(sweep)]
    job_list = JobList(composing.presets, composing.stored, jobs)
    configs = check(job_list, sweep, command)
    settings = {"overrides": words} | launchers.chosen(composing.composed(jobs[0].overrides))
    return create_and_run(job_list, configs, settings, command, started)


def check(job_list: JobList, sweep: Sweep, command: str) -> list[Config]:
    """Compose a few jobs that between them have the most values, and see that one job can run."""
    if len(sweep.get("budget", ())) > 1:
        raise InputError("budget: it limits the whole multirun, so it takes one value.")
    numbers = {job[: len(sweep)]: number for number, job in enumerate(jobs_of(sweep))}
    varied = (
        tuple(values[step % len(values)] for values in sweep.values())
        for step in range(MOST_CHECKED)
    )
    configs = {number: job_list.config(number) for number in sorted({numbers[v] for v in varied})}
    errors = []
    for number in dict.fromkeys([*configs, *range(min(len(numbers), MOST_CHECKED))]):
        try:
            job_list.prepare(number, job_list.config(number), command)
            return list(configs.values())
        except InputError as error:
            errors.append(error)
    raise errors[0]


def create_and_run(
    job_list: JobList,
    configs: list[Config],
    settings: dict[str, Any],
    command: str,
    started: float,
    parent: Path | None = None,
) -> int:
    name = "+".join(dict.fromkeys(config.name for config in configs))
    listing = [
        {"job": number, "label": job.label, "status": "pending"}
        for number, job in enumerate(job_list.jobs)
    ]

    def fill(draft: Path) -> None:
        job_list.write(draft)
        store.write_config(draft, settings | {key: getattr(configs[0], key) for key in SHARED_KEYS})
        store.write_manifest(draft, store.new_manifest(name, command) | {"jobs": listing})

    folder = store.claim(parent or Path(configs[0].output_dir).expanduser() / name, fill)
    return run_locked(folder, partial(_run, folder, job_list, [], started))


def resume(folder: Path, overrides: list[str], started: float) -> Run:
    """Finished jobs are checked too: the summary must not mix their scores with other data's."""
    stored_config({}, overrides)
    manifest = store.read_manifest(folder)
    if manifest["format"] < store.FORMAT:
        store.check_resumable(folder, manifest, manifest)
    checked = set()
    for own in (folder / str(job["job"]) for job in manifest["jobs"]):
        if begun := manifest_if_any(own):
            inputs = (begun["data_hash"], *begun["engines"])
            if begun["status"] != "complete" or inputs not in checked:
                with store.hold(own):
                    single.reopen(own, overrides)
            checked.add(inputs)
    return _run(folder, read_jobs(folder), overrides, started)


def _run(folder: Path, job_list: JobList, overrides: list[str], started: float) -> Run:
    manifest, settings = store.read_manifest(folder), store.read_config(folder)
    shared = stored_config({key: settings[key] for key in SHARED_KEYS}, overrides)
    waiting = [n for n in range(len(job_list.jobs)) if not is_complete(folder / str(n))]
    until = deadline(shared.budget, started)
    queue = partial(Queue, folder.absolute(), job_list, waiting, command=manifest["command"])
    with marked_running(folder, manifest):
        if settings["launcher"] == "basic":
            queue(overrides=overrides, until=until).run_in_turn()
        elif waiting:
            cores, width = launchers.capacity(settings, len(waiting))
            launched = queue(overrides=[*overrides, f"n_jobs={cores}"], until=until, width=width)
            launchers.launch(folder, job_list.presets, settings, waiting, launched.run_launched)
        run = _gathered(folder, out_of_time=until is not None and time.time() > until)
        store.write_run(
            folder, run, shared.plot_formats, parts=False, table_formats=shared.table_formats
        )
    print(f"\n{terminal.after(run)}\n")
    for note in single.reuse_notes(list(run.parts.values())):
        say(note)
    return run


def _gathered(folder: Path, out_of_time: bool) -> Run:
    """All the jobs as one run, with an outcome for each."""
    run = store.read_run(folder)
    for job in run.manifest["jobs"]:
        if job["status"] in ("pending", SKIPPED) and out_of_time:
            job["status"] = SKIPPED
        elif job["status"] not in ("complete", "partial", "failed"):
            job.update(status="failed", error="The job ended without an outcome.")
            record_error(folder / str(job["job"]), job["error"])
    complete = all(job["status"] in ("complete", SKIPPED) for job in run.manifest["jobs"])
    run.manifest["status"] = "complete" if complete else "partial"
    return combine_jobs(run.manifest, run.parts, run.config)
