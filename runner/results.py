"""What users hold."""

import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from runner import store
from runner.errors import InputError
from runner.findings.finding import Finding
from runner.report import terminal
from runner.report.formats import checked_formats
from runner.report.run import Run
from runner.store.listing import list_runs
from runner.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from sklearn.pipeline import Pipeline


def _table(name: str, doc: str) -> Any:
    return property(lambda self: self._record.tables.get(name), doc=doc)


class Results:
    """A study's tables and findings. A table that the study does not make is None."""

    scores: pd.DataFrame = _table("scores", "A row for each model, split and subset.")
    summary: pd.DataFrame = _table("summary", "Estimates and intervals for each metric.")
    comparison: pd.DataFrame = _table("comparison", "Paired differences between models.")
    predictions: pd.DataFrame = _table("predictions", "The first repeat's predictions.")
    rows: pd.DataFrame = _table("rows", "Each row's mean prediction and loss when it was tested.")
    confusion: pd.DataFrame = _table("confusion", "Test rows by actual and predicted class.")
    classes: pd.DataFrame = _table("classes", "Precision, recall, F1 and support by class.")
    curves: pd.DataFrame = _table("curves", "Points of the ROC and precision-recall curves.")
    thresholds: pd.DataFrame = _table("thresholds", "Precision, recall, F1 and cost by threshold.")
    calibration: pd.DataFrame = _table("calibration", "Probabilities against observed shares.")
    tuning: pd.DataFrame = _table("tuning", "The parameters that tuning chose in each split.")
    timings: pd.DataFrame = _table("timings", "Seconds for each fit, with the engine.")
    splits: pd.DataFrame = _table("splits", "Each split's dates, for splits by time.")
    bootstrap: pd.DataFrame = _table("bootstrap", "The out-of-bag and .632+ estimates.")
    permutations: pd.DataFrame = _table("permutations", "The score on each permuted target.")
    permutation_test: pd.DataFrame = _table("permutation_test", "Each score against chance.")
    ablation: pd.DataFrame = _table("ablation", "What the score loses without each column.")
    coefficients: pd.DataFrame = _table("coefficients", "Those of a linear final model.")
    new_predictions: pd.DataFrame = _table("new_predictions", "The final model's, for new rows.")
    ranking: pd.DataFrame = _table("ranking", "Mean ranks across a multirun's data sets.")
    ranking_pairs: pd.DataFrame = _table("ranking_pairs", "Pairs of models across data sets.")

    def __init__(self, run: Run, study: Study | None = None) -> None:
        self._record, self._study = run, study

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that the run made, by name."""
        return dict(self._record.tables)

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

    def refit(self, label: str | None = None) -> "Pipeline":
        """Fit a model on all rows, and tune it again if it was tuned.

        Parameters
        ----------
        label : str, optional
            Which model. By default, the best.

        Returns
        -------
        Pipeline
            It takes the same kind of `X` as the study did, and predicts your labels.
        """
        if self._study is None:
            raise InputError(
                "refit: only the Results that an experiment returned hold its data and estimators. "
                "For a run of the command line, `python -m runner extend=FOLDER refit=true` fits "
                "only the final model, and saves it as model.joblib."
            )
        from runner import final_model

        return final_model.refit(self._study, self._record, label)

    def plot(self, name: str | None = None, ax: Any = None) -> "Figure":
        """Draw one of the run's plots.

        Parameters
        ----------
        name : str, optional
            As in a run's `plots/` folder, such as "residuals". By default, the main plot.
        ax : matplotlib Axes or a list of them, optional
            Where to draw the plot's first panels. By default, on a new figure.

        Returns
        -------
        Figure
        """
        from runner.report import plots  # matplotlib is slow to import

        return plots.draw(self._record, name, ax)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        plot_formats: Sequence[str] = ("png",),
        table_formats: Sequence[str] = (),
    ) -> Path:
        """Write the tables, plots and report.

        Parameters
        ----------
        folder : path
            A new or empty folder.
        plot_formats : list of "png", "svg" or "pdf", default=("png",)
        table_formats : list of "md" or "tex", default=()
            The report's tables, for a paper.

        Returns
        -------
        Path
            The folder, which `runner.load` opens.
        """
        path = Path(folder).expanduser()
        plot_formats = checked_formats("plot_formats", plot_formats)
        table_formats = checked_formats("table_formats", table_formats)
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} is in use, and runs are never overwritten. Name a new folder."
            )
        path.mkdir(parents=True, exist_ok=True)
        store.write_run(path, self._record, plot_formats, table_formats=table_formats)
        return path

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the answers, not the caller's table and estimators."""
        return vars(self) | {"_study": None}

    def __repr__(self) -> str:
        return terminal.summary(self._record)

    def _repr_html_(self) -> str:
        from runner.report.files import report_page

        # In a frame, so that the report's styles and the notebook's leave each other alone.
        frame = 'sandbox style="width: 100%; height: 42rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(report_page(self._record))}"></iframe>'


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a stored run or multirun. Nothing in it is imported or unpickled.

    Parameters
    ----------
    folder : path
        Such as "outputs/split_sweep/v001". An interrupted run gives its scores so far.

    Returns
    -------
    Results

    Examples
    --------
    >>> import runner
    >>> folder = runner.run("auto_mpg_holdout").save("outputs/cars")
    >>> runner.load(folder).manifest["status"]
    'complete'
    """
    return Results(store.read_run(Path(folder).expanduser()))


def runs(folder: str | os.PathLike[str] = "outputs") -> pd.DataFrame:
    """List the stored runs under a folder.

    Parameters
    ----------
    folder : path, default="outputs"

    Returns
    -------
    DataFrame
        A row for each run, oldest first: its folder, status, data, models, best score and command.

    Examples
    --------
    >>> import runner
    >>> folder = runner.run("auto_mpg_holdout").save("studies/cars")
    >>> runner.runs("studies")[["experiment", "best"]].values.tolist()
    [['auto_mpg_holdout', 'linear']]
    """
    return list_runs(Path(folder).expanduser())
