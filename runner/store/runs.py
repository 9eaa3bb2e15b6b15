"""A whole run to and from its folder. Reading one never imports or unpickles anything from it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from runner.errors import InputError, one_line
from runner.evaluate import ScoreTable
from runner.report.multirun import combine_jobs
from runner.report.run import Run
from runner.stats.estimates import Estimates
from runner.stats.tables import make_tables
from runner.store import format_1
from runner.store.checkpoints import log_path, read_log
from runner.store.folders import write_file
from runner.store.manifest import read_manifest, write_manifest
from runner.store.tables import read_table, write_table
from runner.study import StudyInfo

FINISHED = ("complete", "partial")
ERROR_FILE = "error.txt"  # in the folder of a multirun job that could not run


def write_config(folder: Path, config: dict[str, Any]) -> None:
    write_file(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.yaml"
    return yaml.safe_load(path.read_bytes()) if path.exists() else {}


def write_run(
    folder: Path,
    run: Run,
    formats: Sequence[str] = (),
    parts: bool = True,
    table_formats: Sequence[str] = (),
) -> None:
    """The manifest goes last, so that a run is never called finished with a file missing."""
    _write_tables(folder, run, parts)
    write_pages(folder, run, formats, parts, table_formats)
    write_manifest(folder, run.manifest)


def write_pages(
    folder: Path,
    run: Run,
    formats: Sequence[str] = (),
    redraw_parts: bool = True,
    table_formats: Sequence[str] = (),
) -> None:
    """The plots, as PNG and in these further formats, any tables for a paper, and the report."""
    from runner.report.files import report_files  # matplotlib is slow to import

    for name, content in report_files(
        run, formats, table_formats, None if redraw_parts else folder
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)


def read_run(folder: Path) -> Run:
    manifest = read_manifest(folder)
    try:
        if "jobs" in manifest:
            return _read_multirun(folder, manifest)
        if manifest["status"] not in FINISHED and "tables" not in manifest:
            return _read_unfinished(folder, manifest)
        tables = {
            name: read_table(_inside(folder, f"{name}.csv"), types)
            for name, types in manifest["tables"].items()
        }
        findings = json.loads((folder / "findings.json").read_bytes())
        parts = {name: read_run(_inside(folder, name)) for name in manifest["parts"]}
        return Run(manifest, tables, findings, read_config(folder), parts)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, yaml.YAMLError) as error:
        raise InputError(f"{folder} is damaged. {one_line(error)}") from error


def _inside(folder: Path, name: str) -> Path:
    if Path(name).name != name or name == "..":
        raise ValueError(f"the manifest names {name}, which is outside the run")
    return folder / name


def _write_tables(folder: Path, run: Run, parts: bool) -> None:
    folder.mkdir(exist_ok=True)
    run.manifest["parts"] = list(run.parts)
    run.manifest["tables"] = {
        name: write_table(folder / f"{name}.csv", table) for name, table in run.tables.items()
    }
    write_file(folder / "findings.json", json.dumps(run.findings, indent=1, ensure_ascii=False))
    if run.config:
        write_config(folder, run.config)
    for name, part in run.parts.items() if parts else ():
        _write_tables(folder / name, part, parts)
        write_manifest(folder / name, part.manifest)


def _read_unfinished(folder: Path, manifest: dict[str, Any]) -> Run:
    table, log = ScoreTable(StudyInfo.from_description(manifest["study"])), log_path(folder)
    if log.exists():
        old = manifest["format"] == 1
        for scores in format_1.read_log(log) if old else (each[-1] for each in read_log(log)):
            table.add(scores)
    return Run(manifest, make_tables(Estimates(table)), [], read_config(folder))


def _read_multirun(folder: Path, manifest: dict[str, Any]) -> Run:
    """Each job's folder is the truth about it: a job that left no outcome has not finished."""
    jobs = {}
    for job in manifest["jobs"]:
        own = _inside(folder, str(job["job"]))
        if (own / "manifest.json").exists():
            jobs[own.name] = read_run(own)
            job.update(status=jobs[own.name].manifest["status"])
        if (own / ERROR_FILE).exists():
            job.update(status="failed", error=(own / ERROR_FILE).read_text(encoding="utf-8"))
        else:
            job.pop("error", None)
    return combine_jobs(manifest, jobs, read_config(folder))
