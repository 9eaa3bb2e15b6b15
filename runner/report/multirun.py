"""The jobs of a multirun as one run."""

from typing import Any

import pandas as pd

from runner.findings.finding import Finding, finding, listed
from runner.report.run import Run
from runner.stats.tables import STATISTICS


def combine_jobs(manifest: dict[str, Any], jobs: dict[str, Run], config: dict[str, Any]) -> Run:
    frames = [
        run.tables["summary"].assign(job=int(job), dataset=run.manifest["data"]["name"])
        for job, run in jobs.items()
        if len(run.tables["summary"])
    ]
    summary = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    first, last = ["job", "dataset", "model"], ["subset", "metric", *STATISTICS]
    axes = [column for column in summary if column not in first + last]
    tables = {"summary": summary.reindex(columns=first + axes + last)}
    return Run(manifest, tables, _scores(manifest, jobs) + _warnings(manifest, jobs), config, jobs)


def _scores(manifest: dict[str, Any], jobs: dict[str, Run]) -> list[Finding]:
    labels = {str(job["job"]): job["label"] for job in manifest["jobs"]}
    return [
        finding(
            "score",
            "info",
            each["model"],
            f"Job {job} ({labels[job]}): {each['message']}",
            job=int(job),
            **each["numbers"],
        )
        for job, run in jobs.items()
        for each in run.findings
        if each["code"] == "score"
    ]


def _warnings(manifest: dict[str, Any], jobs: dict[str, Run]) -> list[Finding]:
    """Each warning once, with the jobs that it is about."""
    about: dict[tuple[str, str | None, str], list[int]] = {}
    for job in manifest["jobs"]:
        if "error" in job:
            about.setdefault(("fit_failed", None, job["error"]), []).append(job["job"])
        part = jobs.get(str(job["job"]))
        for each in part.findings if part else []:
            if each["level"] == "warning":
                about.setdefault((each["code"], each["model"], each["message"]), []).append(
                    job["job"]
                )
    return [
        finding(
            code, "warning", model, f"Job{'s' * (len(ids) > 1)} {listed(ids)}: {text}", jobs=ids
        )
        for (code, model, text), ids in about.items()
    ]
