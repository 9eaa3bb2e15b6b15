"""A study that has been checked and given its engines, ready to run."""

import math
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import numpy as np
import sklearn
from scipy import sparse

from runner.data import DEFAULT_MAX_BYTES, Dataset
from runner.engines import Engine, Workspace, choose_engine, unwrapped
from runner.errors import InputError, suggest
from runner.metrics import choose_metrics
from runner.models import BASELINE, Model, Saved, encoded_width
from runner.splits import INNER_FOLDS
from runner.studies import Study
from runner.study import StudyInfo

ENGINE_CHOICES = ("auto", "sklearn")


@dataclass
class Limits:
    """The `limits.*` keys."""

    file_bytes: int = DEFAULT_MAX_BYTES
    columns: int = 50_000
    fits: int = 2_000_000


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs besides its splits."""

    workspace: Workspace
    layout: StudyInfo
    models: tuple[Model, ...]
    engines: tuple[Engine, ...]
    reasons: tuple[str, ...]
    # scikit-learn's global settings, which workers do not inherit.
    settings: dict[str, Any] = field(default_factory=sklearn.get_config)
    token: str = field(default_factory=lambda: uuid4().hex)

    def describe_engines(self) -> dict[str, dict[str, str]]:
        by_label: dict[str, dict[tuple[str, str], None]] = {}
        for model, engine, reason in zip(self.models, self.engines, self.reasons, strict=True):
            by_label.setdefault(model.label, {})[engine.name, reason] = None
        return {
            label: {
                "engine": ", ".join(dict.fromkeys(name for name, _ in used)),
                "why": "; ".join(reason for _, reason in used),
            }
            for label, used in by_label.items()
        }


def make_job(
    study: Study, data: Dataset, metrics: Any, seed: int, engine: str, limits: Limits
) -> Job:
    if engine not in ENGINE_CHOICES:
        raise InputError(f'engine: there is no "{engine}". {suggest(engine, ENGINE_CHOICES)}')
    _check_limits(study, data, limits)
    available = set().union(*(_gives(model, data) for model in study.models))
    deviation = data.y - data.y.mean()
    layout = StudyInfo(
        task=data.task,
        n_rows=data.n_rows,
        axis=study.axis,
        param=study.param,
        values=list(study.values or (point.value for point in study.plan.points)),
        points=study.plan.points,
        models=[(model.label, model.point) for model in study.models],
        metrics=choose_metrics(metrics, data, available),
        splits=study.plan.description,
        shuffled=study.plan.shuffled,
        grouped=data.groups is not None,
        timed=data.time is not None,
        fixed_test=study.fixed_test,
        diagnostics=study.diagnostics,
        spread={"mse": float(np.mean(deviation**2)), "mae": float(np.abs(deviation).mean())},
    )
    workspace = Workspace(data, layout.metrics, seed, engine == "sklearn", study.diagnostics)
    models = tuple(unwrapped(model, workspace) for model in study.models)
    engines, reasons = zip(*(choose_engine(model, workspace) for model in models), strict=True)
    return Job(workspace, layout, models, engines, reasons)


def _gives(model: Model, data: Dataset) -> set[str]:
    if data.task == "regression" or model.label == BASELINE:
        return {"values"}
    estimator = model.estimator
    saved_chances = isinstance(estimator, Saved) and estimator.values.dtype.kind == "f"
    if saved_chances or hasattr(estimator, "predict_proba"):
        return {"values", "scores", "probabilities"}
    return {"values", "scores"} if hasattr(estimator, "decision_function") else {"values"}


def _check_limits(study: Study, data: Dataset, limits: Limits) -> None:
    fits = study.plan.n_splits * sum(
        1 + INNER_FOLDS * math.prod(map(len, model.grid.values())) if model.grid else 1
        for model in study.models
    )
    if fits > limits.fits:
        raise InputError(
            f"This study needs {fits:,} fits, and limits.fits is {limits.fits:,}. "
            "Lower study.repeats, or raise limits.fits."
        )
    if any(model.preprocess for model in study.models) and not sparse.issparse(data.matrix):
        width = encoded_width(data.features)
        if width > limits.columns:
            raise InputError(
                f"The table encodes to {width:,} columns, and limits.columns is "
                f"{limits.columns:,}. Leave some out with dataset.drop, or raise limits.columns."
            )
