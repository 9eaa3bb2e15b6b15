"""`extend=`: a stored run with changes, as the next version beside it. The old one is only read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from runner import store
from runner.cli import launchers, multirun, single
from runner.cli.folder import manifest_if_any
from runner.cli.jobs import FILE, Job, JobList, read_jobs
from runner.cli.status import say
from runner.config.compose import Composer, composer
from runner.config.literals import escaped, split_list
from runner.config.overrides import Override, Sweep, jobs_of, label
from runner.config.presets import Presets
from runner.report.multirun import job_settings

# An old job's folder, and the values that it had of the swept keys.
OldJobs = dict[Path, dict[str, str]]


def extend(
    old: Path, presets: Presets, words: list[str], sweeps: bool, command: str, started: float
) -> int:
    manifest = single.read_own_manifest(old, "extend")
    if "jobs" in manifest:
        jobs = {old / str(job["job"]): job_settings(job["label"]) for job in manifest["jobs"]}
        return _extend_jobs(old, jobs, presets, words, command, started)
    if sweeps:
        return _extend_jobs(old, {old: {}}, presets, words, command, started)
    settings = store.read_config(old)
    with composer(presets, escaped(settings), words) as composing:
        config = composing.config(words)
    ready = single.prepare(config, command, words)
    single.link(ready, old)
    if dropped := [name for name in settings["models"] if name not in config.models]:
        say(f"Leaving out {', '.join(dropped)}. To keep the old models and add one, use +model=.")
    parent = _beside(old, words) or Path(config.output_dir).expanduser() / config.name
    return single.start(ready, parent, started)


def _extend_jobs(
    old: Path, old_jobs: OldJobs, presets: Presets, words: list[str], command: str, started: float
) -> int:
    with composer(presets, stored={}) as composing:
        sweep = _merged(old_jobs, composing.choices(words))
        settings = _launcher(composing, store.read_config(old), words)
    earlier = read_jobs(old).jobs if (old / FILE).exists() else []
    jobs = [_job(job, sweep, old_jobs, earlier) for job in jobs_of(sweep)]
    job_list = JobList(presets, None, jobs)
    _check_data(job_list, command)
    configs = multirun.check(job_list, sweep, command)
    settings["overrides"] = words
    parent = _beside(old, words)
    return multirun.create_and_run(job_list, configs, settings, command, started, parent)


def _launcher(composing: Composer, stored: dict[str, Any], words: list[str]) -> dict[str, Any]:
    """The old multirun's, unless the words say anything to Hydra."""
    of_hydra = [word for word in words if Override.parse(word).key.startswith("hydra")]
    if "launcher" in stored and not of_hydra:
        return {key: stored[key] for key in ("launcher", "launcher_settings")}
    return launchers.chosen(composing.composed(of_hydra))


def _merged(old_jobs: OldJobs, changes: Sweep) -> Sweep:
    """New values of a swept key replace the old ones; after a `+` they are added to them."""
    sweep: Sweep = {}
    for settings in old_jobs.values():
        for key, value in settings.items():
            sweep.setdefault(key, []).append(Override("", key, value))
    for key, values in changes.items():
        if key in sweep:
            texts = [each.value for each in values]
            if key == "model" and len(texts) == 1:  # a list of swept models is a job for each
                texts = split_list(texts[0])
            kept = sweep[key] if values[0].prefix else []
            values = [*kept, *(Override("", key, text) for text in texts)]
        sweep[key] = values
    return {key: list(dict.fromkeys(values)) for key, values in sweep.items()}


def _job(job: tuple[Override, ...], sweep: Sweep, old_jobs: OldJobs, earlier: list[Job]) -> Job:
    """It starts from the old job that is most like it."""
    values = {each.key: each.value for each in job}
    base = max(old_jobs, key=lambda folder: len(old_jobs[folder].items() & values.items()))
    settings = old_jobs[base]
    changed = {key for key, value in values.items() if settings.get(key) != value}
    of_data = {key for key in values if key.partition(".")[0] == "dataset"}
    if "dataset" in changed:  # its file replaces all the dataset's keys
        changed |= of_data
    swept = {key for key in sweep if key in settings or len(sweep[key]) > 1}
    overrides = [str(each) for each in job if each.key in changed]
    new = Job(
        label(job, sweep), overrides, str(base.absolute()), None, bool(changed & of_data & swept)
    )
    if manifest_if_any(base):
        return replace(new, extends=new.base)
    if not earlier:
        return new
    waited = earlier[int(base.name)]  # it never began, but it may have had scores to reuse
    return replace(new, extends=waited.extends, new_data=new.new_data or waited.new_data)


def _check_data(job_list: JobList, command: str) -> None:
    """Read each data set once, so that a changed one is refused before any job runs."""
    by_data: dict[str, int] = {}
    for number, job in enumerate(job_list.jobs):
        if job.extends and not job.new_data:
            by_data.setdefault(store.read_manifest(Path(job.extends))["data_hash"], number)
    for number in by_data.values():
        job_list.prepare(number, job_list.config(number), command)


def _beside(old: Path, words: list[str]) -> Path | None:
    """None where the words say where to go, or where beside it would be within a multirun."""
    moved = any(Override.parse(word).key in ("output_dir", "name") for word in words)
    parent = old.resolve().parent if old.name in ("", "..") else old.parent
    return None if moved or (parent / "manifest.json").exists() else parent
