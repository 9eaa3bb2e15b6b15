"""The report: one HTML file that needs no network."""

import io
import struct
from base64 import b64encode
from collections.abc import Callable
from importlib.resources import files
from itertools import islice
from typing import Any

from jinja2 import Environment
from PIL import Image

from runner.findings.order import LEFT_OUT
from runner.report.fonts import missing_font_note
from runner.report.plots import Drawing, drawings
from runner.report.plots.style import PRINT_SCALE
from runner.report.reading import understood
from runner.report.run import Run
from runner.report.views import honest_part, views

MOST_NAMES = 200
MOST_ROWS = 600
MOST_JOBS_SHOWN_WHOLE = 12
TOPICS = {
    "overfit": "Overfitting",
    "underfit": "Underfitting",
    "fit_failed": "Failed fits",
    "fit_warning": "Fit warnings",
    "missing_marker": "Missing values",
    "permutation": "Against chance",
    "tuning_edge": "Tuning",
}

# The preview of a drawing, for the run that these part names lead to.
Previews = Callable[[tuple[str, ...], Run, Drawing], bytes]


def render(run: Run, previews: Previews) -> str:
    source = (files("runner.report") / "page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        source
    )
    honest = honest_part(run)
    parts = _jobs(run, previews) if run.is_multirun else _follow_ups(run, previews)
    return template.render(
        run=_section(run, (), previews, most_plots=0 if honest else None),
        parts=parts,
        honest=next((part for part in parts if part.get("honest")), None),
        font_note=missing_font_note(run),
        most_rows=MOST_ROWS,
    )


def preview(image: Image.Image) -> bytes:
    """A plot at screen size and in 256 colours, which keeps the page small."""
    small = image.convert("RGB").reduce(PRINT_SCALE).quantize(method=Image.Quantize.FASTOCTREE)
    # Quantising averages the background with its neighbours, to just off white.
    small.putpalette([255 if level > 251 else level for level in small.getpalette() or ()])
    buffer = io.BytesIO()
    small.save(buffer, "png")
    return buffer.getvalue()


def _jobs(run: Run, previews: Previews) -> list[dict[str, Any]]:
    titles = {str(job["job"]): f"Job {job['job']}: {job['label']}" for job in run.manifest["jobs"]}
    most = None if len(run.parts) <= MOST_JOBS_SHOWN_WHOLE else 0
    return [
        _section(part, (name,), previews, most, most) | {"title": titles[name], "folder": name}
        for name, part in run.parts.items()
    ]


def _follow_ups(run: Run, previews: Previews) -> list[dict[str, Any]]:
    sections = []
    for name, part in run.parts.items():
        is_honest = part is honest_part(run)
        most = (None, None) if is_honest else (int(len(part.study.values) > 1), 2)
        section = _section(part, (name,), previews, *most)
        sections.append(section | {"title": part.manifest["title"], "honest": is_honest})
    return sections


def _section(
    run: Run,
    path: tuple[str, ...],
    previews: Previews,
    most_plots: int | None = None,
    most_views: int | None = None,
) -> dict[str, Any]:
    shown = islice(drawings(run), most_plots)
    return {
        "manifest": run.manifest,
        "multirun": run.is_multirun,
        "findings": _by_topic(run),
        "plots": [_image(each.caption, previews(path, run, each)) for each in shown],
        "views": list(islice(views(run), most_views)),
        "read": [] if run.is_multirun else list(understood(run.manifest, MOST_NAMES)),
    }


def _by_topic(run: Run) -> dict[tuple[str, str], list[str]]:
    """Messages by topic and level, each topic where its most important finding stands."""
    topics: dict[tuple[str, str], list[str]] = {}
    for each in run.findings:
        if each["code"] not in LEFT_OUT:
            topic = TOPICS.get(each["code"], each["code"].replace("_", " ").capitalize())
            topics.setdefault((topic, each["level"]), []).append(each["message"])
    return topics


def _image(caption: str, png: bytes) -> dict[str, Any]:
    width, height = struct.unpack(">II", png[16:24])
    return {"caption": caption, "data": b64encode(png).decode(), "width": width, "height": height}
