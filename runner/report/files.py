"""A run's plots, tables for a paper and page, as the contents of files."""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from runner.report import page, plots
from runner.report.paper import TABLE_FORMATS
from runner.report.plots.style import print_png
from runner.report.run import Run
from runner.report.views import views

Files = Iterator[tuple[Path, bytes]]


def report_files(
    run: Run,
    plot_formats: Sequence[str] = (),
    table_formats: Sequence[str] = (),
    parts_in: Path | None = None,
) -> Files:
    """Paths within the run's folder. Parts already drawn in `parts_in` stay as they are."""
    colours, pngs, previews = plots.colours_for(run), {}, {}
    # Compressing one image needs no GIL, so it goes on while the next is drawn.
    with ThreadPoolExecutor(1) as encoder:
        for path, part in _with_parts(run, Path()) if parts_in is None else [(Path(), run)]:
            for drawing in plots.drawings(part):
                figure, png = plots.figure(drawing, part, colours), _png(path, drawing)
                image = figure.to_image()
                previews[png] = encoder.submit(page.preview, image)
                pngs[png] = encoder.submit(print_png, image)
                for extension in dict.fromkeys(plot_formats).keys() - {"png"}:
                    yield png.with_suffix(f".{extension}"), figure.to_bytes(extension)
            yield from _tables(part, path, table_formats)
        yield from ((png, content.result()) for png, content in pngs.items())

    def preview(path: tuple[str, ...], of: Run, drawing: plots.Drawing) -> bytes:
        png = _png(Path(*path), drawing)
        if png in previews:
            return previews[png].result()
        if parts_in and (parts_in / png).exists():
            return page.preview(Image.open(io.BytesIO((parts_in / png).read_bytes())))
        return page.preview(plots.figure(drawing, of, colours).to_image())

    yield Path("report.html"), page.render(run, preview).encode()


def report_page(run: Run) -> str:
    colours = plots.colours_for(run)
    return page.render(
        run, lambda _, of, drawing: page.preview(plots.figure(drawing, of, colours).to_image())
    )


def _with_parts(run: Run, path: Path) -> Iterator[tuple[Path, Run]]:
    yield path, run
    for name, part in run.parts.items():
        yield from _with_parts(part, path / name)


def _png(path: Path, drawing: plots.Drawing) -> Path:
    return path / "plots" / f"{drawing.name}.png"


def _tables(run: Run, path: Path, formats: Sequence[str]) -> Files:
    for view in views(run) if formats else ():
        for extension in formats:
            content = TABLE_FORMATS[extension](view)
            yield path / "tables" / f"{view.file_name}.{extension}", content.encode()
