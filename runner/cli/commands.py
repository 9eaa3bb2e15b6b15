"""What the arguments ask for: a run, a multirun, a resumption or a report."""

import argparse
import shlex
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import yaml

from runner import store
from runner.cli import multirun, single
from runner.cli.status import DONE, FAILED, INTERRUPTED, complain
from runner.config.compose import composer
from runner.config.files import read_file
from runner.config.literals import escaped
from runner.config.presets import read_presets
from runner.errors import InputError, printable


def dispatch(arguments: argparse.Namespace, command: str) -> int:
    overrides = list(arguments.overrides)
    for verb, act in (("resume", _resume), ("report", _report)):
        for override in overrides:
            key, _, folder = override.lstrip("+").partition("=")
            if key == verb:
                return act(Path(folder).expanduser(), [o for o in overrides if o != override])
    extra, stored = [], None
    name = Path(arguments.config_name).with_suffix(".yaml")
    if arguments.config_dir and not arguments.config_dir.is_dir():
        raise InputError(f"--config-dir: there is no folder {arguments.config_dir}.")
    if arguments.config_path or name.stem != "config":
        stored = (arguments.config_path or arguments.config_dir or Path("conf")) / name
    elif arguments.config_dir and (arguments.config_dir / "manifest.json").exists():
        stored = arguments.config_dir / name
    elif arguments.config_dir:
        extra = [arguments.config_dir]
    with composer(
        read_presets(extra), stored and escaped(read_file(stored)), overrides
    ) as composing:
        if arguments.cfg:
            print(yaml.safe_dump(asdict(composing.config(overrides)), sort_keys=False), end="")
            return DONE
        if arguments.multirun:
            folder = multirun.create(composing, overrides, command)
            return _attend(folder, partial(multirun.run, folder, composing, []))
        config = composing.config(overrides)
    experiment = single.prepare(config, command)
    with single.pool_for(config) as pool:
        folder = store.claim(Path(config.output_dir).expanduser() / config.name)
        return _attend(folder, partial(single.run, folder, config, experiment, pool))


def _resume(folder: Path, overrides: list[str]) -> int:
    manifest = store.read_manifest(folder)
    if manifest["status"] == "complete":
        print(printable(f"{folder} is complete: there is nothing to resume."))
        return DONE
    if "jobs" not in manifest:
        return _attend(folder, partial(single.resume, folder, overrides))
    with composer(read_presets()) as composing:
        return _attend(folder, partial(multirun.run, folder, composing, overrides, resuming=True))


def _report(folder: Path, overrides: list[str]) -> int:
    for override in overrides:
        if not override.startswith("plot_formats="):
            raise InputError(f"{override}: report= takes only plot_formats.")
    record = store.read_run(folder)
    settings = {"plot_formats": record.config.get("plot_formats", ["png"])}
    store.write_pages(folder, record, single.overridden(settings, overrides).plot_formats)
    print(printable(f"Wrote {folder / 'report.html'}"))
    return DONE


def _attend(folder: Path, work: Callable[[], str]) -> int:
    """Hold the folder while `work` runs in it, and say how to go on if that is cut short."""
    again = f"python -m runner {shlex.quote(f'resume={folder}')}"
    try:
        with store.hold(folder):
            status = work()
    except KeyboardInterrupt:
        complain(f"Interrupted. Finished work is saved; to go on, run: {again}")
        return INTERRUPTED
    except (OSError, MemoryError) as error:
        complain(f"Stopped: {error}. Finished work is saved; to go on, run: {again}")
        return FAILED
    print(printable(f"Saved to {folder}; open report.html there."))
    if status != "complete":
        complain(f"Some fits or jobs failed. To try those again, run: {again}")
    return DONE if status == "complete" else FAILED
