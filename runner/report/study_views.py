"""Tables of text for splits in time, the bootstrap, a permutation test and an ablation."""

from collections.abc import Iterator

import pandas as pd

from runner.findings.finding import number
from runner.report.run import Run
from runner.report.view import View, cells, fitted_only, show, show_place, span

MOST_IN_TERMINAL = 15
MOST_PERIODS = 400


def study_views(run: Run) -> Iterator[View]:
    for name, view in (
        ("ablation", _ablation),
        ("bootstrap", _bootstrap),
        ("permutation_test", _permutation_test),
        ("splits", _periods),
    ):
        if name in run.tables:
            yield from view(run, run.tables[name])


def _ablation(run: Run, table: pd.DataFrame) -> Iterator[View]:
    lead = run.study.lead
    table = table[table["metric"] == lead.name]
    header = ["model", "without", lead.label, "worse by", "95% interval", "adjusted p"]

    def rows(part: pd.DataFrame) -> list[list[str]]:
        return [
            [
                row["model"],
                row["without"],
                show(row["estimate"]),
                number(row["loss"]),
                span(row["ci_low"], row["ci_high"]),
                _p(row["p_adjusted"]),
            ]
            for row in part.to_dict("records")
        ]

    title, top = "Test scores without each column", table.groupby("model").head(MOST_IN_TERMINAL)
    if len(top) < len(table):
        largest = f"The {MOST_IN_TERMINAL} columns whose loss costs most"
        yield View(largest, header, rows(top), 2, name="ablation_largest")
    yield View(title, header, rows(table), 2, len(top) == len(table), "ablation")


def _bootstrap(run: Run, table: pd.DataFrame) -> Iterator[View]:
    table = fitted_only(table).replace({"metric": _labels(run)})
    shown = ["model", "metric", "resubstitution", "out_of_bag", "estimate_632", "estimate_632_plus"]
    header = ["model", "metric", "on all rows", "out of bag", ".632", ".632+"]
    yield View("Bootstrap estimates", header, cells(table[shown]), 2, name="bootstrap")


def _permutation_test(run: Run, table: pd.DataFrame) -> Iterator[View]:
    labels = _labels(run)
    rows = [
        [
            row["model"],
            labels[row["metric"]],
            show(row["score"]),
            show(row["null_mean"]),
            span(row["null_low"], row["null_high"]),
            _p(row["p_value"]),
        ]
        for row in table.to_dict("records")
    ]
    header = ["model", "metric", "mean of folds", "permuted", "middle 95%", "p"]
    yield View("Against permuted targets", header, rows, 2, name="permutation_test")


def _periods(run: Run, table: pd.DataFrame) -> Iterator[View]:
    table = table.head(MOST_PERIODS)
    times = table.loc[:, "train_start":"test_end"]
    if times["test_end"].dtype.kind == "M":
        stamps = pd.Series(times.to_numpy().ravel()).astype(str).to_numpy()
    else:
        stamps = pd.Series(times.to_numpy().ravel()).map("{:.12g}".format).to_numpy()
    rows = [
        [
            show_place(row[0]),
            str(row[1] + row[2]),
            f"{a} to {b}",
            f"{c} to {d}",
            f"{row[3]:,}",
            f"{row[4]:,}",
        ]
        for row, (a, b, c, d) in zip(
            table.itertuples(index=False), stamps.reshape(-1, 4), strict=True
        )
    ]
    by_size = "train_size" in table
    header = ["size" if by_size else "folds", "origin" if by_size else "fold", "trains on"]
    header += ["tests on", "training rows", "test rows"]
    if table.iloc[:, 0].nunique() == 1:
        header, rows = header[1:], [row[1:] for row in rows]
    brief = len(rows) <= MOST_IN_TERMINAL
    yield View("When each split trains and tests", header, rows, len(header) - 2, brief, "splits")


def _labels(run: Run) -> dict[str, str]:
    return {metric.name: metric.label for metric in run.study.metrics}


def _p(value: float) -> str:
    return "< 0.001" if value < 0.0009 else number(value, 2)
