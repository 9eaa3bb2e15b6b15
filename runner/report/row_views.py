"""Tables about single rows: where one split errs, and which rows are hard on every split."""

from collections.abc import Iterator

import pandas as pd

from runner.report.run import Run
from runner.report.view import View, cells, fitted_only

WORST_ROWS, HARDEST_ROWS = 5, 10


def row_views(run: Run) -> Iterator[View]:
    if "residual" in run.tables.get("predictions", ()):
        yield _largest_errors(run)
    if has_hard_rows(run):
        yield _hardest_rows(run)


def has_hard_rows(run: Run) -> bool:
    """Whether rows were tested more than once, so that they show more than one split does."""
    rows = run.tables.get("rows")
    if rows is None or rows.empty or rows["n_tested"].max() < 2:
        return False
    return bool(((rows["model"] == _best_model(run)) & (rows["mean_loss"] > 0)).any())


def _best_model(run: Run) -> str:
    """Of those in the table of rows."""
    models = run.tables["rows"]["model"].unique().tolist()
    ranked = (each["model"] for each in run.findings if each["code"] == "score")
    return str(next((model for model in ranked if model in models), models[0]))


def hardest(run: Run, count: int) -> tuple[str, pd.DataFrame, float]:
    """The best model, its hardest rows, and their share of its loss."""
    rows, model = run.tables["rows"], _best_model(run)
    own = rows[(rows["model"] == model) & (rows["mean_loss"] > 0)]
    keys = ["mean_loss", "n_tested"]
    if run.study.task == "classification":
        # Many rows are wrong every time. The hardest give their own class the least probability.
        positive, given = run.manifest["data"]["positive"], own["mean_prediction"]
        is_own = (own["actual"] == positive) | (positive is None)
        own, keys = (
            own.assign(doubt=given.mask(is_own, 1 - given)),
            ["mean_loss", "doubt", "n_tested"],
        )
    worst = own.sort_values(keys, ascending=False, kind="stable").head(count)
    return model, worst, worst["mean_loss"].sum() / own["mean_loss"].sum()


def _largest_errors(run: Run) -> View:
    predictions = fitted_only(run.tables["predictions"])
    tested = predictions[predictions["subset"] == "test"].groupby("model", sort=False)
    columns = ["model", "row", "actual", "predicted", "residual", "abs_error", "squared_error"]
    rows = [
        row for _, own in tested for row in cells(own.nlargest(WORST_ROWS, "abs_error")[columns])
    ]
    header = [column.replace("_", " ") for column in columns]
    in_terminal = tested.ngroups == 1
    return View("Largest errors on test rows", header, rows, 1, in_terminal, "largest_errors")


def _hardest_rows(run: Run) -> View:
    model, rows, share = hardest(run, HARDEST_ROWS)
    names = {"row": "row", "actual": "actual", "n_tested": "times tested"}
    if run.study.task == "regression":
        names |= {"mean_prediction": "mean prediction", "sd_prediction": "its sd"}
        names["mean_loss"] = "mean squared error"
    else:
        names["mean_loss"] = "share wrong"
    title = f"Hardest rows for {model}, with {share:.0%} of its error"
    return View(title, list(names.values()), cells(rows[list(names)]), 0, False, "hardest_rows")
