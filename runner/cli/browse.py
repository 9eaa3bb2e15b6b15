"""`runs=` and `compare=`: what was run, and what changed."""

from pathlib import Path

import pandas as pd

from runner import store
from runner.cli.status import say
from runner.errors import InputError, printable
from runner.findings.finding import listed
from runner.report import terminal
from runner.report.differences import differences, paired_jobs, score_differences
from runner.report.view import View, show
from runner.store.listing import list_runs
from runner.store.shared_splits import shared_splits

MOST_MODELS = 3


def show_runs(root: Path) -> None:
    runs = list_runs(root)
    if runs.empty:
        say(f"There is no run under {root}.")
        return
    runs["created"] = runs["created"].astype("string").str[:16].str.replace("T", " ")
    runs["dataset"] = (
        runs["dataset"].astype("string").fillna(runs["jobs"].astype("string") + " jobs")
    )
    runs["models"] = runs["models"].map(_few_models, na_action="ignore")
    columns = ["folder", "created", "status", "dataset", "models", "best", "metric", "estimate"]
    rows = [
        ["" if pd.isna(value) else show(value) for value in row]
        for row in runs[columns].to_numpy(object)
    ]
    header = [column.replace("created", "created (UTC)") for column in columns]
    print(terminal.table(View(f"Runs under {root}", header, rows, len(columns) - 1), None))


def show_comparison(folders: list[Path]) -> None:
    if len(folders) != 2:
        raise InputError(
            "compare: name two runs, as in 'compare=[outputs/holdout/v001,outputs/holdout/v002]'."
        )
    a, b = map(store.read_run, folders)
    if a.is_multirun != b.is_multirun:
        raise InputError("compare: only one of these is a multirun. Name one of its jobs instead.")
    blocks = [terminal.labelled(zip("ab", map(str, folders), strict=True))]
    blocks.append(_table(differences(a, b), "The config, data and versions are the same."))
    for title, in_a, in_b in paired_jobs(a, b) if a.is_multirun else [("", "", "")]:
        one, other = a.parts.get(in_a, a), b.parts.get(in_b, b)
        shared = shared_splits(one, folders[0] / in_a, other, folders[1] / in_b)
        view = score_differences(one, other, shared)
        view = view._replace(title=f"{title}: " * bool(title) + view.title)
        blocks.append(_table(view, f"{view.title}: none can be set side by side."))
    print("\n\n".join(blocks))


def _few_models(labels: str) -> str:
    return listed(labels.split(", "), MOST_MODELS)


def _table(view: View, otherwise: str) -> str:
    return terminal.table(view, None) if view.rows else printable(otherwise)
