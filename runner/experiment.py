"""One experiment from start to finish: its study, any follow-ups, and the answers."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from runner import store
from runner.data import Dataset
from runner.engines import choose_engine, unwrapped
from runner.engines.saved import as_predictions
from runner.errors import InputError, suggest
from runner.evaluate import Deadline, Limits, Pool, Progress, ScoreTable, check_limits, evaluate
from runner.evaluate.forecast import seconds_for, workload
from runner.findings.audit import FollowUp, expected_follow_ups, follow_ups
from runner.findings.budget import cut_short
from runner.findings.data_checks import check_data
from runner.findings.order import in_order
from runner.findings.scores import answer
from runner.findings.speed import seeded_forests
from runner.metrics import Truth, checked_costs, choose_metrics
from runner.models import (
    BASELINE,
    Model,
    Saved,
    baseline,
    check_models,
    nested_estimators,
    pooling_notes,
)
from runner.report.run import Run
from runner.stats.estimates import Estimates
from runner.stats.tables import make_tables
from runner.studies import STUDIES
from runner.study import Study, StudyConfig

LARGEST_SEED = 2**32 - 1
ENGINE_CHOICES = ("auto", "sklearn")


def build_study(
    data: Dataset,
    models: Sequence[Model],
    options: StudyConfig,
    *,
    metrics: Any = None,
    costs: dict[str, float] | None = None,
    seed: int = 0,
    engine: str = "auto",
    limits: Limits | None = None,
) -> Study:
    """A study that has passed every check that needs no fit."""
    if options.kind not in STUDIES:
        hint = suggest(options.kind, STUDIES)
        raise InputError(f'study.kind: there is no study "{options.kind}". {hint}')
    if not isinstance(seed, Integral) or not 0 <= seed <= LARGEST_SEED:
        raise InputError(f"seed: {seed} is not a whole number from 0 to {LARGEST_SEED}.")
    if engine not in ENGINE_CHOICES:
        raise InputError(f'engine: there is no "{engine}". {suggest(engine, ENGINE_CHOICES)}')
    if any(model.label == BASELINE for model in models):
        raise InputError(f'model: the name "{BASELINE}" is taken by the built-in one. Rename it.')
    check_models(models, data)
    if any(model.preprocess for model in models) and (pooled := pooling_notes(data)):
        data = replace(data, notes=(*data.notes, *pooled))
    available = set().union(*(_outputs(model, data) for model in models))
    if not all(isinstance(model.estimator, Saved) for model in models):
        models = [*models, baseline(data.task)]
    settings: dict[str, Any] = {
        "costs": checked_costs(costs, data),
        "seed": int(seed),
        "engine": engine,
    }
    settings["metrics"] = choose_metrics(metrics, data, available, costs)
    return _study(data, models, options, limits, settings)


def _study(
    data: Dataset,
    models: Sequence[Model],
    options: StudyConfig,
    limits: Limits | None,
    settings: dict[str, Any],
) -> Study:
    study = STUDIES[options.kind](data, tuple(models), options, settings["seed"])
    study = replace(study, data=data, options=options, **settings)
    check_limits(study, limits or Limits())
    ready = replace(study, models=tuple(unwrapped(model, study) for model in study.models))
    ready.cache.update(study.cache)  # the table, which is encoded already
    return ready


def describe_run(study: Study, name: str, command: str) -> dict[str, Any]:
    """The manifest, as far as it is known before any fit."""
    fitted = [model for model in study.models if not isinstance(model.estimator, Saved)]
    parts = (part for model in fitted for part in nested_estimators(model.source))
    modules = frozenset(type(part).__module__.partition(".")[0] for part in parts)
    engines: dict[str, dict[tuple[str, str], None]] = {}
    for model in study.models:
        engine, why = choose_engine(model, study)
        engines.setdefault(model.label, {})[engine.name, why] = None
    return store.new_manifest(name, command, modules) | {
        "seed": study.seed,
        "data": study.data.describe(),
        "data_hash": study.data.fingerprint(),
        "engines": {
            label: {
                "engine": ", ".join(dict.fromkeys(engine for engine, _ in used)),
                "why": "; ".join(why for _, why in used),
            }
            for label, used in engines.items()
        },
        "study": study.info.describe(),
    }


def run_experiment(
    study: Study,
    manifest: dict[str, Any],
    pool: Pool,
    *,
    folder: Path | None = None,
    reuse: Path | None = None,
    deadline: float | None = None,
    limits: Limits | None = None,
    progress: bool = False,
    afterwards: Callable[[float], float] | None = None,
) -> Run:
    """Scores are saved in `folder` as they arrive. Those there or in `reuse` are not made again.

    `deadline` is when the budget ends, as `time.time()` gives it. `afterwards` gives the
    seconds that a multirun's later jobs will take, from those of this one.
    """
    began = time.perf_counter()
    pool = replace(pool, isolates=True) if folder else pool
    expected = expected_follow_ups(study.follow_ups, study.data, study.options)
    title = manifest["experiment"]
    with closing(Progress(title if progress else None, deadline, afterwards)) as shown:
        runner = _Runner(pool, folder, reuse, deadline, limits, shown, expected)
        estimates, run = runner.run(study, manifest, "main", title)
        run.findings += check_data(study.data, estimates.table)
        steps = follow_ups(
            study.follow_ups, estimates, study.data, study.options, run.findings, study.models
        )
        outcome: Any = None
        while True:
            try:
                follow_up = steps.send(outcome)
            except StopIteration as end:
                run.findings = end.value
                break
            outcome = runner.follow_up(follow_up, study, run)
    parts = {name: part.manifest for name, part in run.parts.items()}
    notes = cut_short(run.manifest, parts) + seeded_forests(run.manifest)
    run.findings = in_order(run.findings + notes)
    run.manifest["timings"]["total_seconds"] = time.perf_counter() - began
    return run


@dataclass
class _Runner:
    """Runs an experiment's studies in turn, and shares the budget among them."""

    pool: Pool
    folder: Path | None
    reuse: Path | None
    deadline: float | None
    limits: Limits | None
    progress: Progress
    expected: list[StudyConfig]  # the studies that are thought to be still to come
    main: ScoreTable = field(init=False)

    def run(
        self, study: Study, manifest: dict[str, Any], name: str, title: str
    ) -> tuple[Estimates, Run]:
        began = time.perf_counter()
        table = ScoreTable(study.info, (choose_engine(m, study)[0].name for m in study.models))
        if name == "main":
            self.main = table
        log = None
        if self.folder:
            log = store.Checkpoint(self.folder, name, study, table, manifest["data_hash"])
            log.restore(store.log_path(run, name) for run in (self.folder, self.reuse) if run)
        reused, later = int(table.done.sum()), sum(workload(o, study.data) for o in self.expected)
        self.progress.begin(title, table, lambda: seconds_for(later, self.main))
        deadline = None
        if self.deadline is not None:
            own = workload(study.options, study.data)
            share = (self.deadline - time.time()) * own / (own + later)
            deadline = Deadline(self.deadline, time.time() + share)
        reached = evaluate(
            study, table, self.pool, self.progress, log.append if log else None, deadline
        )
        if log:
            log.compact()
        manifest = manifest | {"status": "partial" if table.failed.any() else "complete"}
        if reached < study.plan.n_splits:
            manifest["budget"] = {"planned_splits": study.plan.n_splits, "splits": reached}
            manifest["budget"]["planned_repeats"] = max(p.repeats for p in study.plan.points)
            table = table if table.done[:, reached:].any() else table.up_to(reached)
        manifest["timings"] = {"fit_seconds": time.perf_counter() - began, "reused_fits": reused}
        estimates = Estimates(table, study.data, study.seed, study.plan)
        manifest |= {"study": table.study.describe(), "intervals": estimates.describe_intervals()}
        return estimates, Run(manifest, make_tables(estimates), answer(estimates))

    def follow_up(self, wanted: FollowUp, main: Study, run: Run) -> Estimates | str:
        """The study's estimates, or why it was not run."""
        kinds = [options.kind for options in self.expected]
        if wanted.options.kind in kinds:
            del self.expected[: kinds.index(wanted.options.kind) + 1]
        if self.deadline is not None:
            least = workload(replace(wanted.options, repeats=1), wanted.data)
            if time.time() + seconds_for(least, self.main) > self.deadline:
                run.manifest.setdefault("budget", {}).setdefault("skipped", []).append(wanted.name)
                return "The budget left no time for it."
        models = [model for model in main.models if model.label in (*wanted.models, BASELINE)]
        settings = {key: getattr(main, key) for key in ("metrics", "costs", "seed", "engine")}
        try:
            study = _study(wanted.data, models, wanted.options, self.limits, settings)
        except InputError as error:
            return str(error)
        main.cache["follow-up", wanted.name] = wanted  # the final model is tuned on the honest one
        manifest = describe_run(study, wanted.name, run.manifest["command"])
        estimates, part = self.run(
            study, manifest | {"title": wanted.title}, wanted.name, wanted.title
        )
        part.findings = in_order(part.findings)
        run.parts[wanted.name] = part
        if part.manifest["status"] != "complete":
            run.manifest["status"] = "partial"
        return estimates


def _outputs(model: Model, data: Dataset) -> set[str]:
    """What metrics can ask of a model."""
    estimator = model.estimator
    if isinstance(estimator, Saved):
        saved = as_predictions(estimator, Truth.of(data))
        names = ("values", "scores", "probabilities")
        return {name for name in names if getattr(saved, name) is not None}
    outputs = {"values", "estimator"}
    if data.task == "classification" and hasattr(estimator, "predict_proba"):
        outputs |= {"scores", "probabilities"}
    if data.task == "classification" and hasattr(estimator, "decision_function"):
        outputs.add("scores")
    return outputs
