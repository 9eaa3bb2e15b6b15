"""Installed fonts for labels in scripts that matplotlib's own font lacks."""

from collections.abc import Iterator
from functools import cache

from runner.findings.finding import listed
from runner.report.run import Run

OWN_FAMILY = "DejaVu Sans"
LAST_LATIN = "\u017f"  # matplotlib's font has every printable character up to this one


def families(run: Run) -> list[str]:
    """Further font families that this run's plots need."""
    return list(_search(_unusual(run))[0])


def missing_font_note(run: Run) -> str | None:
    if not (missing := _search(_unusual(run))[1]):
        return None
    return (
        f"The plots show boxes for {listed(sorted(missing))}: no installed font has them. "
        "Install one that does, such as Noto Sans, and draw again with report=FOLDER."
    )


def _labels(run: Run) -> Iterator[object]:
    for part in run.parts.values():
        yield from _labels(part)
    if run.is_multirun:
        yield from (job["label"] for job in run.manifest["jobs"])
        yield from (part.manifest["data"]["name"] for part in run.parts.values())
        return
    yield from (*run.study.labels, *run.study.values, *run.manifest["data"]["classes"])
    yield run.manifest["data"]["target"]
    yield from (metric.label for metric in run.study.metrics)


def _unusual(run: Run) -> frozenset[str]:
    characters = set("".join(map(str, _labels(run))))
    return frozenset(char for char in characters if char > LAST_LATIN and char.isprintable())


@cache
def _search(wanted: frozenset[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """The families that have some of these characters, and the characters that none has."""
    if not wanted:
        return (), wanted
    from matplotlib import font_manager  # slow to import
    from matplotlib.ft2font import FT2Font

    def lacked_by(font: FT2Font) -> frozenset[str]:
        return frozenset(char for char in wanted if not font.get_char_index(ord(char)))

    found, wanted = [], lacked_by(font_manager.get_font(font_manager.findfont(OWN_FAMILY)))
    # The system's list, since matplotlib's own misses fonts installed after its first run.
    paths = font_manager.findSystemFonts() if wanted else []
    for path in sorted(paths, key=lambda path: ("sans" not in path.lower(), path)):
        try:
            font = FT2Font(path)
            if not font.scalable or (lacking := lacked_by(font)) == wanted:
                continue
            font_manager.fontManager.addfont(path)
        except (OSError, RuntimeError):  # a font that FreeType or matplotlib cannot read
            continue
        found.append(font.family_name)
        if not (wanted := lacking):
            break
    return tuple(found), wanted
