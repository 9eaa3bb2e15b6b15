"""One experiment from start to finish: its study, any follow-ups, and the analysis."""

import time
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from runner import store
from runner.data import Dataset
from runner.errors import InputError, suggest
from runner.evaluate import Job, Limits, Pool, ScoreTable, evaluate, make_job
from runner.findings.audit import follow_ups
from runner.findings.data_checks import check_data
from runner.findings.scores import answer
from runner.models import BASELINE, Model, Saved, baseline, nested_estimators
from runner.report.run import Run
from runner.splits import Plan
from runner.stats.estimates import Estimates
from runner.stats.tables import make_tables
from runner.studies import STUDIES, StudyConfig

LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Request:
    """What the command line or the Python API asks for."""

    name: str
    command: str
    data: Dataset
    models: tuple[Model, ...]
    options: StudyConfig
    metrics: Any = None
    seed: int = 0
    engine: str = "auto"
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Experiment:
    """A request that has passed every check."""

    request: Request
    plan: Plan
    job: Job
    manifest: dict[str, Any]


def set_up(request: Request) -> Experiment:
    kind, data, models = request.options.kind, request.data, request.models
    if kind not in STUDIES:
        raise InputError(f'study.kind: there is no study "{kind}". {suggest(kind, STUDIES)}')
    if not isinstance(request.seed, Integral) or not 0 <= request.seed <= LARGEST_SEED:
        raise InputError(f"seed: {request.seed} is not a whole number from 0 to {LARGEST_SEED}.")
    if any(model.label == BASELINE for model in models):
        raise InputError(f'model: the name "{BASELINE}" is taken by the built-in one. Rename it.')
    fitted = [model for model in models if not isinstance(model.estimator, Saved)]
    if fitted:
        models += (baseline(data.task),)
    study = STUDIES[kind](data, models, request.options, request.seed)
    job = make_job(study, data, request.metrics, request.seed, request.engine, request.limits)
    parts = (part for model in fitted for part in nested_estimators(model.estimator))
    modules = frozenset(type(part).__module__.partition(".")[0] for part in parts)
    manifest = store.new_manifest(request.name, request.command, modules) | {
        "seed": int(request.seed),
        "data": data.describe(),
        "engines": job.describe_engines(),
        "study": job.layout.describe(),
    }
    return Experiment(request, study.plan, job, manifest)


def conduct(
    experiment: Experiment, pool: Pool, folder: Path | None = None, progress: bool = False
) -> Run:
    """With a folder, work is saved there as it arrives, and what is saved already is not redone."""
    request, began = experiment.request, time.perf_counter()

    def run(study: Experiment, name: str, title: str) -> tuple[Estimates, Run]:
        checkpoint = store.Checkpoint(folder, name) if folder else None
        return _run_study(study, pool, checkpoint, title if progress else None)

    cells, record = run(experiment, "main", request.name)
    record.findings += check_data(request.data, cells.ledger)
    for follow_up in follow_ups(cells, request.data, request.options, record.findings):
        best = tuple(model for model in request.models if model.label == cells.ranked[0].label)
        changed = replace(request, data=follow_up.data, options=follow_up.options, models=best)
        try:
            further = set_up(replace(changed, name=follow_up.name))
        except InputError as error:
            record.findings.append(follow_up.skipped(str(error)))
            continue
        further_cells, part = run(further, follow_up.name, follow_up.title)
        part.manifest["title"] = follow_up.title
        record.parts[follow_up.name] = part
        record.findings = follow_up.conclude(record.findings, further_cells)
        if part.manifest["status"] != "complete":
            record.manifest["status"] = "partial"
    record.manifest["timings"]["total_seconds"] = time.perf_counter() - began
    return record


def _run_study(
    experiment: Experiment, pool: Pool, checkpoint: store.Checkpoint | None, title: str | None
) -> tuple[Estimates, Run]:
    began, ledger = time.perf_counter(), ScoreTable(experiment.job.layout)
    for scored in checkpoint.read() if checkpoint else ():
        ledger.add(scored)
    save = checkpoint.append if checkpoint else lambda results: None
    evaluate(experiment.job, experiment.plan, ledger, pool, save, title)
    seconds = time.perf_counter() - began
    cells = Estimates(ledger, experiment.request.data, experiment.request.seed)
    manifest = experiment.manifest | {
        "status": "complete" if ledger.done.all() else "partial",
        "intervals": cells.describe_intervals(),
        "timings": {"fit_seconds": seconds},
    }
    return cells, Run(manifest, make_tables(cells), answer(cells))
