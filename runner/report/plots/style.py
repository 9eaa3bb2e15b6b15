"""What all plots share."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, cycle
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import ScalarFormatter
from PIL import Image

from runner.errors import printable
from runner.models import BASELINE

# Okabe and Ito's colours, then two of Tol's: all tell apart under colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933")
# For runs with more models: the rest of Tol's muted scheme, and black.
MORE_COLOURS = ("#882255", "#44AA99", "#000000", "#AA4499", "#117733", "#CC6677", "#DDCC77")
USUAL_ORDER = (
    "linear",
    "ridge",
    "knn",
    "random_forest",
    "lasso",
    "tree",
    "gradient_boosting",
    "svm",
)
GREY = "#777777"
SCREEN_DPI = 110
# Files have twice the screen's pixels. At 300 to the inch, a two-panel plot is as wide as a page.
PRINT_SCALE, PRINT_DPI = 2, 300
LONGEST_LABEL = 32
Palette = dict[str, str]

# A caller's own axes, which `panels` hands out before any of its own.
_given_axes: ContextVar[Sequence[Axes]] = ContextVar("given_axes", default=())


class Plot(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def to_image(self) -> Image.Image:
        """At print resolution."""
        self.set_dpi(PRINT_SCALE * SCREEN_DPI)
        for axes in self.axes:
            axes.set_title(axes.get_title(), y=1)  # or matplotlib measures every tick to place it
        canvas = FigureCanvasAgg(self)
        with _without_glyph_warnings():
            canvas.draw()
        pixels = canvas.buffer_rgba()
        return Image.frombuffer("RGBA", canvas.get_width_height(), pixels).convert("RGB")

    def to_bytes(self, extension: str) -> bytes:
        buffer = io.BytesIO()
        with _without_glyph_warnings():
            self.savefig(buffer, format=extension, dpi=PRINT_SCALE * SCREEN_DPI)
        return buffer.getvalue()

    def savefig(self, *args: Any, **keywords: Any) -> None:
        # Publishers refuse matplotlib's usual Type 3 fonts.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **keywords)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.to_bytes("png"), {"width": round(self.get_figwidth() * SCREEN_DPI)}


class _ShortTicks(ScalarFormatter):
    """Large ticks as 250k or 1.5B. Six digits overrun the margin, and "1e9" the title."""

    is_short = False

    def format_ticks(self, values: Any) -> list[str]:
        labels, largest = super().format_ticks(values), max(map(abs, values), default=0)
        self.is_short = 1e5 <= largest < 1e15
        return [self._short(value) for value in values] if self.is_short else labels

    def _short(self, value: float) -> str:
        power = int(np.log10(max(abs(value), 1)) // 3)
        return self.fix_minus(f"{round(value) / 1000**power:.10g}{' kMBT'[power]}".strip())

    def get_offset(self) -> str:
        return "" if self.is_short else super().get_offset()


@contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        # The run says once which characters no font has.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def drawing_on(axes: Sequence[Axes]) -> Iterator[None]:
    """Within this, a plot's first panels are these axes."""
    token = _given_axes.set(axes)
    try:
        yield
    finally:
        _given_axes.reset(token)


def print_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "png", dpi=(PRINT_DPI, PRINT_DPI), compress_level=3)
    return buffer.getvalue()


def palette(labels: Iterable[str]) -> Palette:
    """Bundled models have their own colours, and others take those that are left."""
    labels = list(dict.fromkeys(labels))
    own = dict(zip(USUAL_ORDER, COLOURS, strict=True)) | {BASELINE: GREY}
    spare = chain(
        (c for c in COLOURS if c not in map(own.get, labels)), cycle(MORE_COLOURS + COLOURS)
    )
    return {label: own.get(label) or next(spare) for label in labels}


def text(label: object, longest: int = LONGEST_LABEL) -> str:
    """Users' text, kept from being read as mathematics and from filling the plot."""
    shown = printable(str(label))
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


def panels(
    count: int,
    columns: int,
    size: tuple[float, float] = (4.2, 3.0),
    left: float = 0.85,
    legend_rows: int = 0,
) -> tuple[Plot, list[Axes]]:
    """A grid of panels. Margins are in inches and fixed, since fitting them doubles the time."""
    columns = min(columns, count)
    rows = -(-count // columns)
    right, top, bottom, between = 0.25, 0.4, 0.6 + 0.25 * legend_rows, 0.95
    width = columns * (size[0] + left) + right
    height = rows * (size[1] + between) - between + top + bottom
    figure = Plot(figsize=(width, height))
    grid = figure.add_gridspec(
        rows,
        columns,
        left=left / width,
        right=1 - right / width,
        top=1 - top / height,
        bottom=bottom / height,
        wspace=left / size[0],
        hspace=between / size[1],
    )
    given = list(_given_axes.get()[:count])
    axes = given + [figure.add_subplot(grid[index]) for index in range(len(given), count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e6e6e6")
        each.set_axisbelow(True)
        each.locator_params(nbins=5)
    for each in axes[len(given) :]:
        each.xaxis.set_major_formatter(_ShortTicks())
        each.yaxis.set_major_formatter(_ShortTicks())
    return figure, axes


def key(label: str, colour: str = "#333333", **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], color=colour, label=label, **style)


def legend_rows(keys: Sequence[Any], columns: int) -> int:
    return -(-len(keys) // columns)


def legend_columns(keys: Sequence[Any], most: int, inches: float) -> int:
    """As many as fit this width. A legend fills one column after another."""
    widths = [0.7 + 0.075 * len(each.get_label()) for each in keys]

    def width(columns: int) -> float:
        return sum(max(column, default=0) for column in np.array_split(widths, columns))

    return next((count for count in range(most, 1, -1) if width(count) <= inches), 1)


def legend_below(figure: Figure, keys: Sequence[Any], columns: int) -> None:
    labels = [each.get_label() for each in keys]
    if given := _given_axes.get():
        given[0].legend(keys, labels, fontsize="small")
        return
    figure.legend(keys, labels, loc="lower center", ncols=columns, frameon=False, borderaxespad=0.1)


def label_margin(labels: Iterable[str]) -> float:
    """Inches for these labels beside a vertical axis."""
    return 0.45 + 0.085 * max(map(len, labels))
