"""What users hold."""

import html
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from runner import store
from runner.errors import InputError, suggest
from runner.findings.finding import Finding
from runner.report import terminal
from runner.report.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _table(name: str, doc: str) -> Any:
    return property(lambda self: self._record.tables.get(name), doc=doc)


class Results:
    """A study's tables and findings. A table that the study does not make is None."""

    scores: pd.DataFrame = _table("scores", "A row for each model, split and subset.")
    summary: pd.DataFrame = _table("summary", "Estimates and intervals for each metric.")
    comparison: pd.DataFrame = _table("comparison", "Paired differences between models.")
    predictions: pd.DataFrame = _table("predictions", "The first repeat's predictions.")
    confusion: pd.DataFrame = _table("confusion", "Test rows by actual and predicted class.")
    classes: pd.DataFrame = _table("classes", "Precision, recall, F1 and support by class.")
    curves: pd.DataFrame = _table("curves", "Points of the ROC and precision-recall curves.")
    tuning: pd.DataFrame = _table("tuning", "The parameters that tuning chose in each split.")

    def __init__(self, record: Run) -> None:
        self._record = record

    @property
    def findings(self) -> list[Finding]:
        """Answers and warnings, each a dict of code, level, model, message and numbers."""
        return self._record.findings

    @property
    def manifest(self) -> dict[str, Any]:
        """The status, what was read, the engines, library versions and timings."""
        return self._record.manifest

    @property
    def config(self) -> dict[str, Any]:
        """The settings of the run."""
        return self._record.config

    @property
    def parts(self) -> dict[str, "Results"]:
        """An audit's further studies by name, or a multirun's jobs by number."""
        return {name: Results(part) for name, part in self._record.parts.items()}

    def plot(self, name: str | None = None) -> "Figure":
        """The main plot, or the one of this name, as a matplotlib figure."""
        from runner.report import plots

        available = {drawing.name: drawing for drawing in plots.drawings(self._record)}
        if not available:
            raise InputError("There is nothing to plot: no model has a score.")
        if name is not None and name not in available:
            raise InputError(f'There is no plot "{name}". {suggest(name, available)}')
        drawing = available[name or next(iter(available))]
        return drawing.draw(self._record, plots.colours_for(self._record))

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write tables, plots and the report to a new or empty folder, and return its path."""
        path = Path(folder).expanduser()
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} is in use, and runs are never overwritten. Name a new folder."
            )
        path.mkdir(parents=True, exist_ok=True)
        store.write_run(path, self._record)
        return path

    def __repr__(self) -> str:
        return terminal.after(self._record)

    def _repr_html_(self) -> str:
        from runner.report import page, plots

        colours = plots.colours_for(self._record)
        report = page.render(
            self._record, lambda _, of, each: each.draw(of, colours).to_bytes("png")
        )
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        frame = 'sandbox style="width: 100%; height: 42rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(report)}"></iframe>'


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a stored run or multirun. Of an interrupted one, this gives the scores so far."""
    return Results(store.read_run(Path(folder).expanduser()))
