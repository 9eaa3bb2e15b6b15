"""From a multirun's jobs to its ranking across data sets."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from runner.findings.finding import Finding
from runner.findings.ranking import best_overall
from runner.report.run import Run
from runner.report.view import View, cells
from runner.stats import ranking

# A finished job, with the values that it has of the swept keys.
SweptJob = tuple[Run, dict[str, str]]


def rank_jobs(jobs: list[SweptJob]) -> tuple[dict[str, pd.DataFrame], list[Finding]]:
    """Nothing, unless at least two models have scores on at least two data sets."""
    columns = ["data", "dataset", "metric", "setting", "model", "merit"]
    scores = pd.DataFrame([row for job in jobs for row in _merits(*job)], columns=columns)
    scores = scores[scores["metric"] == scores.groupby("data")["metric"].transform("first")]
    if scores["data"].nunique() < 2:
        return {}, []
    table = scores.pivot_table("merit", ["data", "setting"], "model", sort=False)
    merits, left_out = _complete(table, dict(zip(scores["data"], scores["dataset"], strict=True)))
    if min(merits.shape) < 2:
        return {}, []
    merits = ranking.with_ties(merits)
    ranks = ranking.ranking(merits)
    pairs = ranking.pairs(merits[list(ranks["model"])])
    tables = {"ranking": ranks} | ({"ranking_pairs": pairs} if len(pairs) else {})
    return tables, [best_overall(ranks, pairs, ranking.friedman(merits), left_out)]


def ranking_views(run: Run) -> Iterator[View]:
    if "ranking" in run.tables:
        table = run.tables["ranking"]
        rows = cells(table.assign(mean_rank=table["mean_rank"].map("{:.2f}".format)))
        header = ["model", "mean rank", "best", "tied for best", "beaten"]
        yield View("Ranking across data sets", header, rows, name="ranking")
    if "ranking_pairs" in run.tables:
        header = ["model a", "model b", "a wins", "ties", "a loses", "p value", "p adjusted"]
        rows = cells(run.tables["ranking_pairs"])
        yield View("Pairs across data sets", header, rows, 2, False, "ranking_pairs")


def _merits(job: Run, settings: dict[str, str]) -> Iterator[tuple[Any, ...]]:
    """A model whose own parameters are swept competes once for each setting."""
    data, source, lead = job.manifest["data"], job.config.get("dataset", {}), job.study.lead
    # Other features or groups of the same table and target are no new evidence.
    identity = str([data["name"], data["target"], source.get("path"), source.get("sheet")])
    rest = {key: value for key, value in settings.items() if not key.startswith("model")}
    for each in job.findings:
        numbers, model = each["numbers"], each["model"]
        if each["code"] == "score" and numbers.get("estimate") is not None:
            own = [
                f"{key.rpartition('.')[2]}={value}"
                for key, value in settings.items()
                if key.startswith(f"models.{model}.")
            ]
            name, merit = " ".join([str(model), *own]), lead.sign * numbers["estimate"]
            yield identity, data["name"], lead.name, str(rest), name, merit


def _complete(table: pd.DataFrame, names: dict[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """Each data set's mean over the settings in which every model has a score, and what is lost.

    A model that lacks most of its scores goes, so that it does not take the data sets with it.
    """
    kept = table.loc[:, table.notna().mean() > 0.5]
    merits = kept.dropna().groupby("data", sort=False).mean()
    lost = [name for identity, name in names.items() if identity not in merits.index]
    return merits, [*table.columns.difference(kept.columns), *lost]
