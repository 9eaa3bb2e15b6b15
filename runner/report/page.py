"""The report: one HTML file that needs no network."""

import struct
from base64 import b64encode
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from runner.report.plots import Drawing, drawings
from runner.report.reading import IN_WHAT_WAS_READ, understood
from runner.report.run import Run
from runner.report.views import views

MOST_NAMES = 200
MOST_ROWS = 600
TOPICS = {
    "overfit": "Overfitting",
    "underfit": "Underfitting",
    "fit_failed": "Failed fits",
    "fit_warning": "Fit warnings",
}

# The PNG of a drawing, for the run that these part names lead to.
Images = Callable[[tuple[str, ...], Run, Drawing], bytes]


def render(run: Run, images: Images) -> str:
    source = (files("runner.report") / "page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        source
    )
    return template.render(run=_section(run, (), images), most_rows=MOST_ROWS)


def _section(run: Run, path: tuple[str, ...], images: Images) -> dict[str, Any]:
    manifest, multirun = run.manifest, run.is_multirun
    labels = {
        str(job["job"]): f"Job {job['job']}: {job['label']}" for job in manifest.get("jobs", [])
    }
    return {
        "manifest": manifest,
        "multirun": multirun,
        "answers": _by_topic(run, "info"),
        "warnings": _by_topic(run, "warning"),
        "plots": [_image(each.caption, images(path, run, each)) for each in drawings(run)],
        "views": list(views(run)),
        "read": [] if multirun else list(understood(manifest, MOST_NAMES)),
        "parts": [
            _section(part, (*path, name), images)
            | {"title": labels.get(name) or part.manifest["title"]}
            for name, part in run.parts.items()
        ],
    }


def _by_topic(run: Run, level: str) -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for each in run.findings:
        if each["level"] == level and each["code"] not in IN_WHAT_WAS_READ:
            topic = TOPICS.get(each["code"], each["code"].replace("_", " ").capitalize())
            topics.setdefault(topic, []).append(each["message"])
    return topics


def _image(caption: str, png: bytes) -> dict[str, Any]:
    width, height = struct.unpack(">II", png[16:24])
    return {"caption": caption, "data": b64encode(png).decode(), "width": width, "height": height}
