"""What the arguments ask for: a run, a multirun, or something done to stored runs."""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from runner import store
from runner.cli import multirun, single
from runner.cli.browse import show_comparison, show_runs
from runner.cli.extend import extend
from runner.cli.folder import run_locked
from runner.cli.status import DONE, say
from runner.config.compose import composer
from runner.config.files import read_file
from runner.config.literals import escaped, split_list
from runner.config.overrides import Override
from runner.config.presets import Presets, read_presets
from runner.config.schema import COMMANDS
from runner.config.stored import FORMAT_KEYS, stored_config
from runner.errors import InputError


def dispatch(arguments: argparse.Namespace, command: str, started: float) -> int:
    overrides = list(map(Override.parse, arguments.overrides))
    verbs = [each for each in overrides if each.key in COMMANDS]
    words = [str(each) for each in overrides if each not in verbs]
    if not verbs:
        return _start(arguments, words, command, started)
    (_, verb, value), folder = verbs[0], Path(verbs[0].value).expanduser()
    if len(verbs) > 1:
        raise InputError(f"{verbs[0]} and {verbs[1]} cannot go together. Run one, then the other.")
    if arguments.cfg or arguments.config_path:
        raise InputError(f"{verb}= takes neither --cfg nor --config-path.")
    if verb == "resume":
        return _resume(folder, words, started)
    if verb == "extend":
        presets = _starting_point(arguments)[0]
        return extend(folder, presets, words, arguments.multirun, command, started)
    allowed = FORMAT_KEYS if verb == "report" else ()
    for each in overrides:
        if each.key not in (verb, *allowed):
            raise InputError(f"{each}: {verb}= takes {' and '.join(allowed) or 'no other key'}.")
    if verb == "report":
        _report(folder, words)
    elif verb == "runs":
        show_runs(folder)
    else:
        show_comparison([Path(each).expanduser() for each in split_list(value)])
    return DONE


def _start(arguments: argparse.Namespace, words: list[str], command: str, started: float) -> int:
    with composer(*_starting_point(arguments), words) as composing:
        sweeps = arguments.multirun or composing.asks_for_multirun(words)
        if sweeps and not arguments.cfg:
            return multirun.start(composing, words, command, started)
        config = composing.config(words)
    if arguments.cfg:
        print(yaml.safe_dump(asdict(config), sort_keys=False), end="")
        return DONE
    parent = Path(config.output_dir).expanduser() / config.name
    return single.start(single.prepare(config, command, words), parent, started)


def _starting_point(arguments: argparse.Namespace) -> tuple[Presets, dict[str, Any] | None]:
    """The files to choose from, and any whole configuration that the flags name."""
    directory, name = arguments.config_dir, Path(arguments.config_name).with_suffix(".yaml")
    if directory and not directory.is_dir():
        raise InputError(f"--config-dir: there is no folder {directory}.")
    folder = arguments.config_path or directory or Path("conf")
    if name.stem == "config" and (folder / "manifest.json").exists():
        if "jobs" in single.read_own_manifest(folder, "--config-path"):
            raise InputError(f"{folder} is a multirun. Name a job in it, or use extend={folder}.")
        return read_presets(), escaped(store.read_config(folder))  # already interpolated
    if arguments.config_path or name.stem != "config":
        return read_presets(), read_file(folder / name)
    return read_presets([directory] if directory else []), None


def _resume(folder: Path, words: list[str], started: float) -> int:
    manifest = store.read_manifest(folder)
    if manifest["status"] == "complete":
        cut = "budget" in manifest or any(
            job["status"] != "complete" for job in manifest.get("jobs", ())
        )
        rest = f" For what its budget left out, use extend={folder} budget=null."
        say(f"{folder} is complete: there is nothing to resume.{rest * cut}")
        return DONE
    resume = multirun.resume if "jobs" in manifest else single.resume
    return run_locked(folder, partial(resume, folder, words, started))


def _report(folder: Path, words: list[str]) -> None:
    run = store.read_run(folder)
    formats = stored_config(
        {key: run.config[key] for key in FORMAT_KEYS if key in run.config}, words
    )
    store.write_pages(folder, run, formats.plot_formats, table_formats=formats.table_formats)
    say(f"Wrote {folder / 'report.html'}")
