"""The jobs of a multirun as one run."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from runner.findings.finding import Finding, Level, finding, listed, number
from runner.findings.order import in_order
from runner.report.ranking import rank_jobs
from runner.report.reading import remarks
from runner.report.run import Run
from runner.stats.tables import STATISTICS

SKIPPED = "skipped"  # the status of a job that the budget left no time for
MOST_ALIKE, MOST_NAMES = 3, 6  # messages of one kind, and columns in one message


def combine_jobs(manifest: dict[str, Any], jobs: dict[str, Run], config: dict[str, Any]) -> Run:
    frames = [
        run.tables["summary"].assign(job=int(job), dataset=run.manifest["data"]["name"])
        for job, run in jobs.items()
        if len(run.tables["summary"])
    ]
    summary = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    first, last = ["job", "dataset", "model"], ["subset", "metric", *STATISTICS]
    axes = [column for column in summary if column not in first + last]
    labels = {str(job["job"]): job["label"] for job in manifest["jobs"]}
    tables, answer = rank_jobs([(run, job_settings(labels[job])) for job, run in jobs.items()])
    tables = {"summary": summary.reindex(columns=first + axes + last)} | tables
    found = [*answer, *_scores(labels, jobs), *_budget(manifest, jobs), *_shared(manifest, jobs)]
    return Run(manifest, tables, in_order(found), config, jobs)


def job_settings(label: str) -> dict[str, str]:
    """The swept keys and their values, from a job's label."""
    settings = (each.partition("=") for each in re.split(r" (?=[\w./]+=)", label) if each)
    return {key: value for key, _, value in settings}


def headline(job: Run) -> str:
    """Its best score, in a few words."""
    lead = job.study.lead
    scores = {
        each["model"]: each["numbers"]["estimate"]
        for each in job.findings
        if each["code"] == "score" and each["numbers"].get("estimate") is not None
    }
    if not scores:
        return "no score"
    best = max(scores, key=lambda model: lead.sign * scores[model])
    verb = "is best, with" if len(scores) > 1 else "scores"
    failures = "" if job.manifest["status"] == "complete" else "; some fits failed"
    return f"{best} {verb} {lead.label} {number(scores[best])}{failures}"


def _scores(labels: dict[str, str], jobs: dict[str, Run]) -> Iterator[Finding]:
    for job, run in jobs.items():
        for each in run.findings:
            if each["code"] == "score":
                message = f"Job {job} ({labels[job]}): {each['message']}"
                numbers = each["numbers"] | {"job": int(job)}
                yield finding("score", "info", each["model"], message, **numbers)


def _budget(manifest: dict[str, Any], jobs: dict[str, Run]) -> Iterator[Finding]:
    skipped = [job["job"] for job in manifest["jobs"] if job["status"] == SKIPPED]
    cut = [
        int(job) for job, run in jobs.items() if any(f["code"] == "budget" for f in run.findings)
    ]
    losses = [f"cut {_named(cut).lower()} short"] if cut else []
    losses += [f"left no time for {_named(skipped).lower()}"] if skipped else []
    if losses:
        message = (
            f"The budget {', and '.join(losses)}. "
            "To fit only the rest, use extend= with this run's folder, and budget=null."
        )
        yield finding(
            "budget", "warning" if skipped else "info", None, message, cut=cut, skipped=skipped
        )


def _shared(manifest: dict[str, Any], jobs: dict[str, Run]) -> Iterator[Finding]:
    """The jobs' errors, warnings and guesses: each once, with the jobs that it is about."""
    kinds: dict[tuple[str, Level], dict[tuple[str | None, str], list[int]]] = {}
    for job in manifest["jobs"]:
        for each in _to_pass_on(job, jobs.get(str(job["job"]))):
            alike = kinds.setdefault((each["code"], each["level"]), {})
            alike.setdefault((each["model"], each["message"]), []).append(job["job"])
    for (code, level), alike in kinds.items():
        messages = list(alike.items())
        shown = messages if len(messages) <= MOST_ALIKE else messages[: MOST_ALIKE - 1]
        for (model, text), ids in shown:
            yield finding(code, level, model, f"{_named(ids)}: {text}", jobs=ids)
        if others := sorted({job for _, ids in messages[len(shown) :] for job in ids}):
            what = "was left out or guessed" if code == "reading" else "warnings of this kind"
            message = f"{_named(others)}: more {what}; see each job's report."
            yield finding(code, level, None, message, jobs=others)


def _to_pass_on(job: dict[str, Any], run: Run | None) -> Iterator[Finding]:
    if "error" in job:
        yield finding("fit_failed", "warning", None, job["error"])
    if run:
        yield from (each for each in run.findings if each["level"] == "warning")
        for topic, text in remarks(run.manifest, MOST_NAMES):
            yield finding("reading", "info", None, text if topic == "Note" else f"{topic} {text}.")


def _named(jobs: list[int]) -> str:
    return f"Job{'s' * (len(jobs) > 1)} {listed(jobs)}"
