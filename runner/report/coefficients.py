"""The final model's coefficients, as a table of the report."""

from collections.abc import Iterator

from runner.report.run import Run
from runner.report.view import View, cells

MOST_SHOWN, MOST_IN_TERMINAL = 40, 20


def coefficient_views(run: Run) -> Iterator[View]:
    if "coefficients" not in run.tables:
        return
    table, final = run.tables["coefficients"].drop(columns="model"), run.manifest["final_model"]
    title = f"Coefficients of the final {final['model']}"
    if (positive := run.manifest["data"]["positive"]) is not None:
        table, title = table.drop(columns="class"), f"{title}, in favour of {positive}"
    if final["log_target"]:
        title += ", for the target's logarithm"
    if final["standardised"]:
        title += ", on scaled numbers"
    if len(table) > MOST_SHOWN:
        title += f": the {MOST_SHOWN} largest of {len(table):,}"
    largest = table.sort_values("coefficient", key=abs, ascending=False, kind="stable")
    shown, brief = cells(largest.head(MOST_SHOWN)), len(table) <= MOST_IN_TERMINAL
    yield View(title, list(table.columns), shown, table.shape[1] - 1, brief, "coefficients")
