"""What `refit=` and `predict=` add to a run."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from runner.data import DEFAULT_MAX_BYTES, Dataset, NewRows, read_new_rows
from runner.errors import InputError, one_line
from runner.final_model.fitting import FinalModel, check_label, fit_final
from runner.findings.finding import Finding, finding, listed, number
from runner.findings.order import in_order
from runner.metrics import MOST_KEPT_CLASSES
from runner.report.run import Run
from runner.stats.diagnostics import class_columns
from runner.store.folders import replacing
from runner.study import Study

MODEL_FILE = "model.joblib"
INTERCEPT = "(intercept)"


class Request(NamedTuple):
    label: str | None  # None for the best model
    new_rows: NewRows | None


def requested(
    study: Study, refit: Any, predict: str | Path | None, max_bytes: int = DEFAULT_MAX_BYTES
) -> Request | None:
    """Checks both keys, so that a bad name or file is refused before anything is fitted."""
    if not refit and predict is None:
        return None
    label = None if refit is None or isinstance(refit, bool) else str(refit)
    check_label(study, label)
    if predict is None:
        return Request(label, None)
    return Request(label, read_new_rows(study.data, predict, max_bytes=max_bytes))


def deliver(request: Request, study: Study, run: Run, folder: Path) -> None:
    """Save the model, and add its tables and finding. A failure becomes a warning."""
    found: list[Finding] = []
    step = "be fitted"
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            final = fit_final(study, run, request.label)
            run.manifest["final_model"] = _describe(final, study.data)
            if (table := coefficients(final, study.data)) is not None:
                run.tables["coefficients"] = table
            step = "be saved"
            with replacing(folder / MODEL_FILE) as file:
                joblib.dump(final.pipeline, file)
            step = "predict the new rows"
            if request.new_rows:
                run.tables["new_predictions"] = predictions(final, request.new_rows, study.data)
            found += _findings(final, request, study)
        except (Exception, SystemExit) as error:
            why = str(error) if isinstance(error, InputError) else one_line(error)
            message = f"The final model could not {step}. {why}"
            found.append(finding("final_model", "warning", request.label, message))
            run.manifest["status"] = "partial"
    for said in dict.fromkeys(one_line(each.message) for each in caught or ()):
        message = f"The final model warned: {said}"
        found.append(finding("final_model", "warning", request.label, message))
    run.findings = in_order(run.findings + found)


def predictions(final: FinalModel, rows: NewRows, data: Dataset) -> pd.DataFrame:
    pipeline = final.pipeline
    columns = {"predicted": np.ravel(pipeline.predict(rows.table))}
    if 0 < len(data.classes) <= MOST_KEPT_CLASSES:
        if hasattr(pipeline, "predict_proba"):
            columns |= class_columns("probability", pipeline.predict_proba(rows.table), data)
        elif hasattr(pipeline, "decision_function"):
            scores = pipeline.decision_function(rows.table)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            if scores.shape[1] == len(data.classes):  # one-against-one decisions rank no class
                columns |= class_columns("score", scores, data)
    taken = {name: f"{name} (given)" for name in columns}
    return rows.identifiers.rename(columns=taken).assign(**columns)


def coefficients(final: FinalModel, data: Dataset) -> pd.DataFrame | None:
    """Of a linear model, on the columns as it gets them. Two classes' favour the positive one."""
    linear = getattr(final.estimator, "best_estimator_", final.estimator)
    slopes = getattr(linear, "coef_", None)
    by_pairs = hasattr(linear, "support_vectors_") and len(data.classes) > 2
    if slopes is None or by_pairs:
        return None
    slopes = np.atleast_2d(slopes.toarray() if sparse.issparse(slopes) else slopes)
    intercepts = np.broadcast_to(getattr(linear, "intercept_", 0.0), len(slopes))
    values = np.column_stack([intercepts, slopes]) * (-1 if data.positive == 0 else 1)
    names = [INTERCEPT, *_feature_names(final, slopes.shape[1])]
    columns: dict[str, Any] = {"model": final.model.label}
    if len(data.classes):
        classes = data.classes if data.positive is None else data.classes[[data.positive]]
        columns["class"] = classes.repeat(len(names))
    return pd.DataFrame(columns | {"feature": names * len(values), "coefficient": values.ravel()})


def _feature_names(final: FinalModel, width: int) -> list[str]:
    """Numbered as by scikit-learn, if a step of the user's own does not name its columns."""
    numbered = [f"x{column}" for column in range(width)]
    if len(final.pipeline) == 1:
        return list(getattr(final.estimator, "feature_names_in_", numbered))
    try:
        return list(final.pipeline[:-1].get_feature_names_out())
    except (AttributeError, ValueError):
        return numbered


def _describe(final: FinalModel, data: Dataset) -> dict[str, Any]:
    return {
        "model": final.model.label,
        "rows": data.n_rows,
        "params": final.params,
        "threshold": final.threshold,
        "left_out": final.left_out,
        "standardised": final.model.preprocess and final.model.scale,
        "log_target": data.log_target,
    }


def _findings(final: FinalModel, request: Request, study: Study) -> Iterator[Finding]:
    data, label = study.data, final.model.label
    message = f"{MODEL_FILE} holds {label}, fitted on all {data.n_rows:,} rows"
    if data.is_test is not None:
        message += ", the test file's included"
    if final.params:
        message += ", with " + listed([f"{name}={value}" for name, value in final.params.items()])
    message += "."
    if final.leak_note:
        message += f" {final.leak_note}"
    if final.threshold is not None:
        positive = data.describe()["positive"]
        message += f' It predicts "{positive}" from a threshold of {number(final.threshold)}.'
    elif study.costs:
        message += " It has no threshold, so its predictions ignore the costs."
    if data.log_target:
        message += f" It predicts {data.target} itself, not the logarithm."
    if rows := request.new_rows:
        predicted = f"new_predictions.csv has its predictions for {len(rows.table):,} new rows."
        message = " ".join([message, predicted, *rows.notes])
    yield finding(
        "final_model", "info", label, message, rows=data.n_rows, threshold=final.threshold
    )
