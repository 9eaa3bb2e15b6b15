"""One run in its folder."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from runner import store
from runner.cli.folder import marked_running, run_locked
from runner.cli.status import say
from runner.config.budget import deadline
from runner.config.build import make_study, refuse_unused
from runner.config.overrides import Override
from runner.config.schema import Config, deciding_hash, pin_paths
from runner.config.stored import stored_config
from runner.errors import InputError
from runner.evaluate import Pool, open_pool
from runner.experiment import describe_run, run_experiment
from runner.report import terminal
from runner.report.run import Run
from runner.study import Study


@dataclass(frozen=True)
class Ready:
    """A run that has passed every check that needs no fit."""

    config: Config
    study: Study
    manifest: dict[str, Any]
    final_model: Any  # what `refit` and `predict` ask for, if anything


def prepare(config: Config, command: str, words: Sequence[str] = ()) -> Ready:
    study = make_study(config)
    refuse_unused(study, (Override.parse(word).key for word in words))
    wanted = None
    if config.refit or config.predict:
        from runner import final_model

        wanted = final_model.requested(
            study, config.refit, config.predict, config.limits.file_bytes
        )
    pin_paths(config, Path.cwd())
    manifest = describe_run(study, config.name, command) | {
        "config_hash": deciding_hash(config),
        "git_commit": store.git_commit(),
        "sources": store.source_hashes(),  # now that the user's modules are imported
    }
    return Ready(config, study, manifest, wanted)


def reopen(folder: Path, overrides: Sequence[str]) -> Ready:
    """A run that has begun, unless something that decides its scores has changed since."""
    stored = read_own_manifest(folder, "resume")
    ready = prepare(stored_config(store.read_config(folder), overrides), stored["command"])
    store.check_resumable(folder, stored, ready.manifest)
    ready.manifest.update({key: stored[key] for key in ("created", "extends") if key in stored})
    return ready


def link(ready: Ready, old: Path, new_data: bool = False) -> None:
    """Make a run an extension of `old`, whose data it must have unless `new_data` is meant."""
    stored = store.read_manifest(old)
    if not store.same_data(stored, ready.manifest, ready.study.data):
        if new_data:
            return
        raise InputError(
            f"extend: the data has changed since {old} was run, in the file or in how it is read. "
            f"Undo that, or start a new run with --config-path {old}."
        )
    reasons = store.code_changes(stored, ready.manifest)
    if stored["format"] < store.FORMAT:
        reasons = ["the earlier splitlab that wrote the run kept no fits to reuse"]
    because = " and ".join(reasons) or None
    ready.manifest["extends"] = {"folder": str(old.absolute()), "refits_because": because}


def read_own_manifest(folder: Path, verb: str) -> dict[str, Any]:
    """Of a run that the command line can run again."""
    manifest = store.read_manifest(folder)
    if "config_hash" in manifest or "jobs" in manifest:
        return manifest
    if "title" in manifest:
        raise InputError(f"{verb}: {folder} is part of a larger run. Name {folder.parent}.")
    raise InputError(f"{verb}: {folder} was saved from Python, so only Python can run it again.")


def start(ready: Ready, parent: Path, started: float) -> int:
    """Run in the next folder under `parent`, and return the exit status."""

    def fill(draft: Path) -> None:
        store.write_config(draft, asdict(ready.config))
        store.write_manifest(draft, ready.manifest)

    config = ready.config
    with open_pool(config.n_jobs, config.backend, config.scheduler) as pool:
        folder = store.claim(parent, fill)
        return run_locked(folder, partial(_run_aloud, folder, ready, pool, started))


def resume(folder: Path, overrides: Sequence[str], started: float) -> Run:
    ready = reopen(folder, overrides)
    with open_pool(ready.config.n_jobs, ready.config.backend, ready.config.scheduler) as pool:
        return _run_aloud(folder, ready, pool, started)


def run(
    folder: Path,
    ready: Ready,
    pool: Pool,
    until: float | None,
    afterwards: Callable[[float], float] | None = None,
) -> Run:
    config, extends = ready.config, ready.manifest.get("extends")
    with marked_running(folder, ready.manifest):
        finished = run_experiment(
            ready.study,
            ready.manifest,
            pool,
            folder=folder,
            reuse=Path(extends["folder"]) if extends and not extends["refits_because"] else None,
            deadline=until,
            limits=config.limits,
            progress=True,
            afterwards=afterwards,
        )
        if ready.final_model:
            from runner import final_model

            final_model.deliver(ready.final_model, ready.study, finished, folder)
        store.write_run(folder, finished, config.plot_formats, table_formats=config.table_formats)
    return finished


def reuse_notes(runs: Sequence[Run]) -> list[str]:
    """For an extension: how much it took over, and why it took nothing where that is so."""
    runs = [run for run in runs if "extends" in run.manifest]
    reasons = dict.fromkeys(run.manifest["extends"]["refits_because"] for run in runs)
    notes = [f"Fitted again from the start, since {reason}." for reason in reasons if reason]
    if None in reasons:
        studies = (each.manifest for run in runs for each in (run, *run.parts.values()))
        reused = sum(study.get("timings", {}).get("reused_fits", 0) for study in studies)
        notes.append(f"Reused {reused:,} fits, the baseline's included.")
    return notes


def _run_aloud(folder: Path, ready: Ready, pool: Pool, started: float) -> Run:
    print(terminal.before(ready.manifest), end="\n\n")
    finished = run(folder, ready, pool, deadline(ready.config.budget, started))
    print(terminal.after(finished), end="\n\n")
    for note in reuse_notes([finished]):
        say(note)
    return finished
