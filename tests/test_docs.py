"""Runs each page's commands and snippets, in order, in an empty directory."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- needs [^>]* -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for skipped, language, code in found if not skipped]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(page, houses, write, monkeypatch):
    houses.assign(truth=houses["price"], guess=2 * houses["area"])[["truth", "guess"]].to_csv(
        "predictions.csv"
    )
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    scripts = {"sh": [], "python": []}
    for language, code in blocks(page):
        if named := re.match(r"# (\S+\.(?:yaml|py))\n", code):
            write(named[1], code[named.end() :])
        elif language in scripts:
            scripts[language].append(code)
    for command, code in (
        (["sh", "-ec"], scripts["sh"]),
        ([sys.executable, "-c"], scripts["python"]),
    ):
        done = subprocess.run([*command, "\n".join(code)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
