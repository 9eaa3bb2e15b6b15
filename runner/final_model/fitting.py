"""Fitting on all rows, into a pipeline that takes the user's table and gives their labels."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from runner.data import Dataset
from runner.engines import Batch, choose_engine, unwrapped
from runner.engines.sklearn.fitting import fit_pipeline
from runner.engines.tuning import best_candidate, candidates
from runner.errors import InputError, suggest
from runner.findings.finding import listed
from runner.metrics import Predictions, Rows, Sample, Truth, entries
from runner.models import BASELINE, Model, Saved
from runner.report.run import Run
from runner.splits import Split, inner_splits
from runner.stats.thresholds import ScoredRows, choose_threshold
from runner.study import Study


@dataclass(frozen=True)
class FinalModel:
    model: Model
    pipeline: Pipeline
    estimator: Any  # the last step, without the threshold or the inverse of the target's log
    params: dict[str, str]  # that tuning or a validation curve chose
    threshold: float | None
    left_out: list[str]  # the columns that an audit showed to give the target away
    leak_note: str | None


def refit(study: Study, run: Run, label: str | None = None) -> Pipeline:
    """The model of this label, or the run's best, fitted on all rows."""
    final = fit_final(study, run, label)
    if final.leak_note:
        warnings.warn(final.leak_note, stacklevel=3)
    return final.pipeline


def fit_final(study: Study, run: Run, label: str | None) -> FinalModel:
    model, params = _chosen_model(study, run, label)
    proven = [each["numbers"] for each in run.findings if each["numbers"].get("proven")]
    left_out = [name for numbers in proven for name in numbers.get("columns", ())]
    honest = _honest(study, proven)
    if left_out:
        study = replace(study, data=study.data.without(left_out, "gives the target away"))
        model = unwrapped(model, study)
    data, everything = study.data, _all_rows(study)
    if model.grid:
        winner = best_candidate(model, _all_rows(honest))
        params |= {name: str(value) for name, value in model.candidates[winner][0].items()}
        model = candidates(model, study)[0][winner]
    fitted = fit_pipeline(model, everything)
    *steps, (name, estimator) = fitted.steps if type(fitted) is Pipeline else [("model", fitted)]
    last, threshold = estimator, _threshold(model, run, everything) if study.costs else None
    if threshold is not None:
        last = _with_threshold(estimator, threshold, data)
    elif data.log_target:
        last = _with_exponential(estimator)
    reader = data.reader(output="matrix" if model.preprocess else "original")
    first = [] if reader is None else [("read_table", reader)]
    pipeline = Pipeline([*first, *steps, (name, last)])
    note = _leak_note(run, left_out) if study.follow_ups else None
    return FinalModel(model, pipeline, estimator, params, threshold, left_out, note)


def _leak_note(run: Run, left_out: list[str]) -> str | None:
    """What became of the columns that an audit warned of."""
    if left_out:
        return (
            f"The model does without {listed(left_out)}, as the audit's honest score does. To use "
            "every column, refit after a cross-validation."
        )
    for each in run.findings:
        if each["code"] == "target_leak" and each["level"] == "warning":
            names = listed(each["numbers"]["columns"])
            return f"The model still uses {names}, which the audit found to give the target away."
    return None


def _honest(study: Study, proven: list[dict[str, Any]]) -> Study:
    """The study on the rows, columns and groups that are free of the leaks that were proven."""
    for numbers in proven:
        if follow_up := study.cache.get(("follow-up", numbers.get("honest_study"))):
            return replace(study, data=follow_up.data, options=follow_up.options)
    return study


def _all_rows(study: Study) -> Batch:
    return Batch(study, [Split(np.arange(study.data.n_rows), np.arange(0))])


def check_label(study: Study, label: str | None) -> None:
    labels = [model.label for model in study.models if not isinstance(model.estimator, Saved)]
    if not labels:
        raise InputError(
            "refit: saved predictions have no model to fit. Use a study that fits one."
        )
    if label is not None and label not in labels:
        hint = suggest(label, (each for each in labels if each != BASELINE))
        raise InputError(f'refit: this run has no model "{label}". {hint}')


def _chosen_model(study: Study, run: Run, label: str | None) -> tuple[Model, dict[str, str]]:
    """With the value that it has, on a validation curve."""
    check_label(study, label)
    # Score findings come best first.
    scores = (each for each in run.findings if each["code"] == "score")
    found = next((each for each in scores if label in (None, each["model"])), None)
    wanted = found["model"] if found else label
    models = [model for model in study.models if model.label == wanted]
    if models and not study.param:
        return models[0], {}  # in an ablation, the one with every column
    if found is None:
        raise InputError(f"refit: {label or 'each model'} lacks a score. The findings say why.")
    value = str(found["numbers"]["best_value"])
    place = list(map(str, study.values)).index(value)
    return next(model for model in models if model.point == place), {str(study.param): value}


def _threshold(model: Model, run: Run, everything: Batch) -> float | None:
    """The advised one. A study that keeps no predictions advises none, so inner folds choose it."""
    study = everything.study
    if study.diagnostics:
        advice = (each for each in run.findings if each["code"] == "threshold")
        return next((e["numbers"]["threshold"] for e in advice if e["model"] == model.label), None)
    assert study.costs
    rows = ScoredRows.of(_out_of_fold(model, replace(study, diagnostics=True), everything.split))
    return choose_threshold(rows, study.costs) if rows else None


def _out_of_fold(model: Model, study: Study, whole: Split) -> Sample:
    data, engine = study.data, choose_engine(model, study)[0]
    splits = inner_splits(study.structure, whole, study.seed)
    fits = [next(engine.fit([model], Batch(study, [split]))) for split in splits]

    def tested(name: str) -> Any:
        arrays = [getattr(each, name) for each in fits]
        if any(array is None for array in arrays):
            return None
        pairs = zip(arrays, splits, strict=True)
        return np.concatenate([entries(a, np.array(0), split.test) for a, split in pairs])[None]

    rows = np.concatenate([split.test for split in splits])
    truth = Truth.of(data).at(rows)
    predictions = Predictions(truth, *map(tested, ("values", "scores", "probabilities")))
    return Sample(Rows(truth, np.ones((1, len(rows)))), predictions)


def _with_threshold(fitted: Any, threshold: float, data: Dataset) -> Any:
    """Like the advice, this goes by probabilities where the model has them."""
    assert data.positive is not None
    positive = data.classes.tolist()[data.positive]
    wrapper = FixedThresholdClassifier(fitted, threshold=threshold, pos_label=positive)
    wrapper.estimator_ = fitted
    return wrapper


def _with_exponential(fitted: Any) -> Any:
    """The wrapper has to be fitted itself, but learns nothing, so a stand-in serves for that."""
    wrapper = TransformedTargetRegressor(DummyRegressor(), func=np.log, inverse_func=np.exp)
    wrapper.fit([[0.0]], [1.0])
    wrapper.regressor = wrapper.regressor_ = fitted
    return wrapper
