"""Tables as the terminal and the page show them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from runner.findings.finding import number
from runner.models import BASELINE
from runner.report.run import Run

DIGITS = 4
MOST_FOLDS, MOST_CLASSES, WORST_ROWS = 20, 30, 5


class View(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1  # leading columns of text, as against numbers
    in_terminal: bool = True


def views(run: Run) -> Iterator[View]:
    if run.is_multirun:
        yield _jobs(run)
        return
    if run.tables["summary"].empty:
        return
    study = run.study
    yield from _folds(run)
    yield _along_axis(run) if len(study.values) > 1 else _at_one_value(run)
    yield from _classes(run)
    yield from _worst_rows(run)
    yield from _tuning(run)
    yield from _details(run)


def axis_name(run: Run) -> str:
    study = run.study
    return study.param or str(study.axis).replace("train_size", "training size")


def show(value: Any) -> str:
    return number(value, DIGITS) if isinstance(value, float) else str(value)


def _span(low: float | None, high: float | None) -> str:
    if low is None or high is None or math.isnan(low):
        return "–"
    return f"{number(low)} to {number(high)}"


def _by_cell(run: Run) -> dict[tuple[str, Any], dict[tuple[str, str], dict[str, Any]]]:
    cells: dict[tuple[str, Any], dict[tuple[str, str], dict[str, Any]]] = {}
    for row in run.tables["summary"].to_dict("records"):
        cell = cells.setdefault((row["model"], row.get(run.study.axis)), {})
        cell[row["subset"], row["metric"]] = row
    return cells


def _score_title(run: Run) -> str:
    summary = run.tables["summary"]
    fewest, most = summary["n_splits"].min(), summary["n_splits"].max()
    if run.study.axis is None:
        return "Scores"
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return f"Scores, each from {count} split{'s' * int(most > 1)}"


def _along_axis(run: Run) -> View:
    lead, *others = run.study.metrics
    cells, rows = _by_cell(run), []
    baseline = [key for key in cells if key[0] == BASELINE]
    for (model, value), cell in cells.items():
        if model != BASELINE or (model, value) == baseline[-1]:
            test = cell["test", lead.name]
            where = f"{value:g}" if isinstance(value, float) else str(value)
            if model == BASELINE and run.study.param:
                where = ""
            elif "train_fraction" in test:
                where += f" ({test['train_fraction']:.2f} of rows)"
            scores = [show(cell["train", lead.name]["estimate"]), show(test["estimate"])]
            rest = [show(cell["test", metric.name]["estimate"]) for metric in others]
            rows.append([model, where, *scores, _span(test["ci_low"], test["ci_high"]), *rest])
    header = ["model", axis_name(run), f"train {lead.label}", f"test {lead.label}"]
    return View(_score_title(run), [*header, "95% interval", *(m.label for m in others)], rows, 2)


def _at_one_value(run: Run) -> View:
    lead, *others = run.study.metrics
    rows = []
    for (model, _), cell in _by_cell(run).items():
        for subset in ("train", "test"):
            if first := cell.get((subset, lead.name)):
                interval = _span(first["ci_low"], first["ci_high"]) if subset == "test" else ""
                rest = [show(cell[subset, metric.name]["estimate"]) for metric in others]
                rows.append([model, subset, show(first["estimate"]), interval, *rest])
    header = ["model", "rows", lead.label, "95% interval", *(metric.label for metric in others)]
    return View(_score_title(run), header, rows, 2)


def _folds(run: Run) -> Iterator[View]:
    study, scores = run.study, run.tables["scores"]
    point = study.points[0]
    if study.axis == "folds" and len(study.points) == 1 and point.folds <= MOST_FOLDS:
        names = [metric.name for metric in study.metrics]
        tested = scores[(scores["subset"] == "test") & (scores["model"] != BASELINE)]
        rows = []
        for model, of_model in tested[tested["repeat"] == 0].groupby("model", sort=False):
            rows += _cells(of_model[["model", "fold", *names]])
            rows.append([str(model), "mean", *map(show, of_model[names].mean())])
        title = "Test scores by fold" + (", first repeat" if point.repeats > 1 else "")
        header = ["model", "fold", *(metric.label for metric in study.metrics)]
        if rows:
            yield View(title, header, rows, 2, in_terminal=point.repeats == 1)


def _classes(run: Run) -> Iterator[View]:
    if "confusion" not in run.tables:
        return
    confusion, classes = (fitted_only(run.tables[name]) for name in ("confusion", "classes"))
    data, outcomes = run.manifest["data"], ["TP", "TN", "FP", "FN"]
    if "outcome" in confusion:
        counts = confusion.set_index(["model", "outcome"])["count"]
        rows = [
            [model, *(str(counts[model, outcome]) for outcome in outcomes)]
            for model in confusion["model"].unique()
        ]
        yield View(f"Test rows, with {data['positive']} as positive", ["model", *outcomes], rows)
    brief = len(data["classes"]) <= MOST_CLASSES and classes["model"].nunique() == 1
    header = ["model", "class", "precision", "recall", "F1", "rows"]
    yield View("Test scores by class", header, _cells(classes), 2, in_terminal=brief)


def _worst_rows(run: Run) -> Iterator[View]:
    if "residual" not in run.tables.get("predictions", ()):
        return
    predictions = fitted_only(run.tables["predictions"])
    tested = predictions[predictions["subset"] == "test"].groupby("model", sort=False)
    columns = ["model", "row", "actual", "predicted", "residual", "abs_error", "squared_error"]
    rows = [
        row for _, own in tested for row in _cells(own.nlargest(WORST_ROWS, "abs_error")[columns])
    ]
    header = [column.replace("_", " ") for column in columns]
    yield View("Largest errors on test rows", header, rows, in_terminal=tested.ngroups == 1)


def _tuning(run: Run) -> Iterator[View]:
    if "tuning" in run.tables:
        counts = run.tables["tuning"].groupby(["model", "param", "value"], sort=False).size()
        ordered = counts.sort_values(ascending=False).sort_index(level=[0, 1], sort_remaining=False)
        header = ["model", "parameter", "value", "splits"]
        yield View("Chosen by tuning", header, _cells(ordered.reset_index()), 3)


def _details(run: Run) -> Iterator[View]:
    study = run.study
    if "comparison" in run.tables:
        comparison = run.tables["comparison"]
        lead = comparison[comparison["metric"] == study.lead.name].drop(columns="metric")
        yield _whole(f"Comparisons of {study.lead.label}, a − b", lead, 2)
    yield _whole("Every score, with its spread", run.tables["summary"], 3 + bool(study.axis))


def _whole(title: str, table: pd.DataFrame, n_labels: int) -> View:
    header = [column.replace("_", " ") for column in table]
    return View(title, header, _cells(table), n_labels, in_terminal=False)


def _jobs(run: Run) -> View:
    rows = []
    for job in run.manifest["jobs"]:
        part = run.parts.get(str(job["job"]))
        scores = [each for each in part.findings if each["code"] == "score"] if part else []
        start = [str(job["job"]), job["label"], job["status"]]
        for each in scores:
            got = each["numbers"]
            score = [show(got["estimate"]), _span(got["ci_low"], got["ci_high"])]
            rows.append([*start, str(each["model"]), got["metric"], got["where"], *score])
        if not scores:
            rows.append(start + [""] * 5)
    header = ["job", "settings", "status", "model", "metric", "at", "test", "95% interval"]
    return View("Jobs", header, rows, 6)


def fitted_only(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["model"] != BASELINE]


def _cells(table: pd.DataFrame) -> list[list[str]]:
    return [[show(value) for value in row] for row in table.itertuples(index=False)]
