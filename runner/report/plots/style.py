"""What all plots share."""

import io
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from runner.errors import printable
from runner.models import BASELINE

# Okabe and Ito's colours, then two of Tol's: all tell apart under colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933")
USUAL_ORDER = (
    "linear",
    "ridge",
    "knn",
    "lasso",
    "tree",
    "random_forest",
    "gradient_boosting",
    "svm",
)
GREY = "#777777"
DPI = 110
LONGEST_LABEL = 32
Palette = dict[str, str]


class Plot(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def to_bytes(self, extension: str) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(buffer, format=extension, dpi=DPI)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")


def palette(labels: Iterable[str]) -> Palette:
    """Bundled models have their own colours, and others take those that are left."""
    labels = list(dict.fromkeys(labels))
    own = dict(zip(USUAL_ORDER, COLOURS, strict=True)) | {BASELINE: GREY}
    spare = chain((c for c in COLOURS if c not in map(own.get, labels)), cycle(COLOURS))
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
    axes = [figure.add_subplot(grid[index]) for index in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e6e6e6")
        each.set_axisbelow(True)
        each.locator_params(nbins=5)
    return figure, axes


def key(label: str, colour: str = "#333333", **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], color=colour, label=label, **style)


def legend_rows(keys: Sequence[Any], columns: int) -> int:
    return -(-len(keys) // columns)


def legend_below(figure: Figure, keys: Sequence[Any], columns: int) -> None:
    labels = [each.get_label() for each in keys]
    figure.legend(keys, labels, loc="lower center", ncols=columns, frameon=False, borderaxespad=0.1)


def label_margin(labels: Iterable[str]) -> float:
    """Inches for these labels beside a vertical axis."""
    return 0.45 + 0.085 * max(map(len, labels))
