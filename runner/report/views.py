"""Tables as the terminal and the page show them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from runner.findings.finding import number, unless_rounding
from runner.models import BASELINE
from runner.report.coefficients import coefficient_views
from runner.report.ranking import ranking_views
from runner.report.row_views import row_views
from runner.report.run import Run
from runner.report.study_views import study_views
from runner.report.view import (
    MANY_MODELS,
    View,
    axis_name,
    cells,
    fitted_only,
    has_moved_sizes,
    show,
    show_place,
    span,
)

MOST_FOLDS, MOST_CLASSES = 20, 30


def views(run: Run) -> Iterator[View]:
    yield from _main_views(run)
    if not run.is_multirun and not run.tables["summary"].empty:
        yield from _details(run)


def terminal_views(run: Run) -> Iterator[View]:
    if honest := honest_part(run):  # the run's other tables are flattered as well
        yield _scores(run)
        yield _scores(honest)._replace(title=f"Honest scores: {honest.manifest['title']}")
        yield from coefficient_views(run)
    else:
        yield from (view for view in _main_views(run) if view.in_terminal)


def honest_part(run: Run) -> Run | None:
    """The follow-up study that is free of the leaks that an audit proved."""
    proven = (each["numbers"] for each in run.findings if "honest_study" in each["numbers"])
    return next((run.parts.get(numbers["honest_study"]) for numbers in proven), None)


def _main_views(run: Run) -> Iterator[View]:
    if run.is_multirun:
        yield _jobs(run)
        yield from ranking_views(run)
        return
    if run.tables["summary"].empty:
        return
    yield from _folds(run)
    yield _scores(run)
    yield from study_views(run)
    yield from _classes(run)
    yield from row_views(run)
    yield from _tuning(run)
    yield from coefficient_views(run)


def _scores(run: Run) -> View:
    view = (
        _along_axis(run)
        if run.study.values[1:] and not run.study.column_sets
        else _at_one_value(run)
    )
    title = view.title + ", flattered by a leak" * bool(honest_part(run))
    return view._replace(title=title, name="scores")


def _by_cell(run: Run) -> dict[tuple[str, Any], dict[tuple[str, str], dict[str, Any]]]:
    by_cell: dict[tuple[str, Any], dict[tuple[str, str], dict[str, Any]]] = {}
    for row in run.tables["summary"].to_dict("records"):
        cell = by_cell.setdefault((row["model"], row.get(run.study.axis)), {})
        cell[row["subset"], row["metric"]] = row
    return by_cell


def _score_title(run: Run) -> str:
    summary = run.tables["summary"]
    fewest, most = summary["n_splits"].min(), summary["n_splits"].max()
    if run.study.axis is None:
        return "Scores"
    if most == 1:
        return "Scores, each from one split"
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return f"Scores, each from {count} splits"


def _along_axis(run: Run) -> View:
    lead, *others = run.study.metrics
    by_cell, rows = _by_cell(run), []
    has_variance = run.tables["summary"].get("variance_share", pd.Series()).notna().any()
    baseline = [key for key in by_cell if key[0] == BASELINE]
    for (model, value), cell in by_cell.items():
        if model != BASELINE or (model, value) == baseline[-1]:
            test = cell["test", lead.name]
            where = show_place(value)
            if model == BASELINE and run.study.param:
                where = ""
            elif has_moved_sizes(run) and abs(test["train_fraction"] - value) >= 0.005:
                where += f" ({test['train_fraction']:.2f} of rows)"
            train = unless_rounding(cell["train", lead.name]["estimate"], test["estimate"])
            scores = [show(train), show(test["estimate"])]
            rest = [show(cell["test", metric.name]["estimate"]) for metric in others]
            rest += [_percent(test["variance_share"], model)] if has_variance else []
            rows.append([model, where, *scores, span(test["ci_low"], test["ci_high"]), *rest])
    header = ["model", axis_name(run), f"train {lead.label}", f"test {lead.label}"]
    header += ["95% interval", *(metric.label for metric in others)]
    return View(_score_title(run), header + ["variance"] * int(has_variance), rows, 2)


def _percent(share: float, model: str) -> str:
    return "" if model == BASELINE or pd.isna(share) else f"{share:.1%}"


def _at_one_value(run: Run) -> View:
    lead, *others = run.study.metrics
    rows = []
    for (model, value), cell in _by_cell(run).items():
        if run.study.column_sets.get(value):
            continue
        for subset in ("train", "test") if _has_few_models(run) else ("test",):
            if first := cell.get((subset, lead.name)):
                interval = span(first["ci_low"], first["ci_high"]) if subset == "test" else ""
                rest = [show(cell[subset, metric.name]["estimate"]) for metric in others]
                rows.append([model, subset, show(first["estimate"]), interval, *rest])
    header = ["model", "rows", lead.label, "95% interval", *(metric.label for metric in others)]
    return View(_score_title(run), header, rows, 2)


def _has_few_models(run: Run) -> bool:
    return len(run.study.labels) - 1 <= MANY_MODELS


def _folds(run: Run) -> Iterator[View]:
    study, scores = run.study, run.tables["scores"]
    point = study.points[0]
    if study.axis == "folds" and len(study.points) == 1 and point.folds <= MOST_FOLDS:
        names = [metric.name for metric in study.metrics]
        tested = scores[(scores["subset"] == "test") & (scores["model"] != BASELINE)]
        rows = []
        for model, of_model in tested[tested["repeat"] == 0].groupby("model", sort=False):
            rows += cells(of_model[["model", "fold", *names]])
            rows.append([str(model), "mean", *map(show, of_model[names].mean())])
        title = "Test scores by fold" + (", first repeat" if point.repeats > 1 else "")
        header = ["model", "fold", *(metric.label for metric in study.metrics)]
        if rows:
            yield View(title, header, rows, 2, point.repeats == 1 and _has_few_models(run), "folds")


def _classes(run: Run) -> Iterator[View]:
    if "confusion" not in run.tables:
        return
    confusion, classes = (fitted_only(run.tables[name]) for name in ("confusion", "classes"))
    data, outcomes = run.manifest["data"], ["TP", "TN", "FP", "FN"]
    if "outcome" in confusion:
        counts = confusion.set_index(["model", "outcome"])["count"]
        rows = [
            [model, *(show(counts[model, outcome]) for outcome in outcomes)]
            for model in confusion["model"].unique()
        ]
        counted = "Weight of test rows" if data.get("weight") else "Test rows"
        title = f"{counted}, with {data['positive']} as positive"
        yield View(title, ["model", *outcomes], rows, 1, _has_few_models(run), "confusion")
    brief = len(data["classes"]) <= MOST_CLASSES and classes["model"].nunique() == 1
    header = [
        "model",
        "class",
        "precision",
        "recall",
        "F1",
        "weight" if data.get("weight") else "rows",
    ]
    yield View("Test scores by class", header, cells(classes), 2, brief, "classes")


def _tuning(run: Run) -> Iterator[View]:
    if "tuning" in run.tables:
        counts = run.tables["tuning"].groupby(["model", "param", "value"], sort=False).size()
        ordered = counts.sort_values(ascending=False).sort_index(level=[0, 1], sort_remaining=False)
        header = ["model", "parameter", "value", "splits"]
        yield View("Chosen by tuning", header, cells(ordered.reset_index()), 3, name="tuning")


def _fit_times(run: Run) -> Iterator[View]:
    if (timings := run.tables.get("timings")) is not None and len(timings):
        axis = [run.study.axis] if len(run.study.values) > 1 else []
        rows = [
            [row["model"], *(show_place(row[name]) for name in axis), _engine(row), _time(row)]
            for row in timings.to_dict("records")
        ]
        header = ["model", *[axis_name(run)] * len(axis), "engine", "time per fit"]
        yield View("Fit times", header, rows, len(header) - 1, False, "timings")


def _engine(row: dict[Any, Any]) -> str:
    """To a reader, scikit-learn's fit is the same whether or not it repeats its input checks."""
    return str(row["engine"]).replace("unchecked", "sklearn")


def _time(row: dict[Any, Any]) -> str:
    seconds = row["seconds_per_fit"]
    return f"{number(seconds, 2)} s" if seconds >= 1 else f"{number(seconds * 1000, 2)} ms"


def _details(run: Run) -> Iterator[View]:
    study = run.study
    yield from _fit_times(run)
    if "comparison" in run.tables:
        comparison = run.tables["comparison"]
        lead = comparison[comparison["metric"] == study.lead.name].drop(columns="metric")
        yield _whole("comparison", f"Comparisons of {study.lead.label}, a − b", lead, 2)
    yield _whole(
        "summary", "Every score, with its spread", run.tables["summary"], 3 + bool(study.axis)
    )


def _whole(name: str, title: str, table: pd.DataFrame, n_labels: int) -> View:
    header = [column.replace("_", " ") for column in table]
    return View(title, header, cells(table), n_labels, False, name)


def _jobs(run: Run) -> View:
    rows = []
    for job in run.manifest["jobs"]:
        part = run.parts.get(str(job["job"]))
        scores = [each for each in part.findings if each["code"] == "score"] if part else []
        start = [str(job["job"]), job["label"], job["status"]]
        for each in scores:
            got = each["numbers"]
            score = [show(got["estimate"]), span(got["ci_low"], got["ci_high"])]
            rows.append([*start, str(each["model"]), got["metric"], got["where"], *score])
        if not scores:
            rows.append(start + [""] * 5)
    header = ["job", "settings", "status", "model", "metric", "at", "test", "95% interval"]
    if not any(row[5] for row in rows):
        return View("Jobs", header[:5] + header[6:], [row[:5] + row[6:] for row in rows], 5)
    return View("Jobs", header, rows, 6)
