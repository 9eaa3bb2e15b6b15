"""The order in which findings are stored and shown."""

from runner.findings.finding import Finding

# Warnings after which the scores cannot be taken at face value, gravest first.
GRAVE = (
    "missing_marker",
    "target_leak",
    "split_overlap",
    "tests_on_past",
    "fit_failed",
    "duplicates",
)
# What a study was run to learn.
ANSWERS = {
    "permutation",
    "columns",
    "ranking",
    "score",
    "comparison",
    "threshold",
    "final_model",
    "split_size",
    "more_data",
    "folds",
}
# What was left out of the table, which the run also reports before it fits.
LEFT_OUT = {"dropped_column", "dropped_rows"}


def in_order(findings: list[Finding]) -> list[Finding]:
    """Proven leaks, grave warnings, answers, other warnings, and then notes."""
    return sorted(findings, key=_importance)


def _importance(each: Finding) -> tuple[int, int]:
    code, warning = each["code"], each["level"] == "warning"
    if each["numbers"].get("proven"):
        return 0, "honest_score" not in each["numbers"]
    is_small = code != "target_leak" and "worth" in each["numbers"]  # measured, and not proven
    if warning and code in GRAVE and not is_small:
        return 1, GRAVE.index(code)
    if each["numbers"].get("misleads"):  # the metric that the answers go by
        return 1, len(GRAVE)
    if code in ANSWERS:
        return 2, 0
    return 3 if warning else 4, (code in LEFT_OUT) - (code in (*GRAVE, "row_order"))
