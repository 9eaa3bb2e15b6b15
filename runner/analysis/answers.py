"""The findings that a study's scores give."""

import math
from collections.abc import Iterator

from runner.analysis.cells import Cell, Cells
from runner.analysis.compare import Comparison, compare_all
from runner.analysis.finding import Finding, Level, finding, listed, number
from runner.analysis.problems import problems
from runner.analysis.sizes import more_data, number_of_folds, seed_luck, split_size
from runner.evaluate import TEST, TRAIN
from runner.models import BASELINE

SIGNIFICANT = 0.05
# In shares of the baseline's error.
OVERFIT_GAP, SERIOUS_GAP = 0.1, 0.15
UNDERFIT_GAIN = 0.1
REMARKS: dict[str | None, str] = {
    "sound": " There is no sign of overfitting or underfitting.",
    "unclear": " Cannot tell whether it overfits: its train-test gap is within the noise.",
}


def answer(cells: Cells) -> list[Finding]:
    found: list[Finding] = []
    for cell in cells.ranked:
        found += [*split_size(cells, cell), *more_data(cells, cell), _score(cells, cell)]
        found += number_of_folds(cells, cell)
    found += _comparisons(cells)
    for cell in cells.ranked:
        found += _fit(cells, cell)
    for cell in cells.ranked[:1]:
        found += seed_luck(cells, cell)
    return found + list(problems(cells))


def _where(cell: Cell) -> str:
    layout = cell.layout
    if len(layout.values) == 1 and not layout.param:
        return ""
    name = layout.param or {"train_size": "size"}.get(str(layout.axis), layout.axis)
    return f" at {name} {layout.values[cell.place]}"


def _score(cells: Cells, cell: Cell) -> Finding:
    lead, (low, high) = cells.layout.lead, cell.intervals[0]
    sure = "no interval" if math.isnan(low) else f"95% interval {number(low)} to {number(high)}"
    numbers = {"metric": lead.name, "estimate": cell.test, "ci_low": low, "ci_high": high}
    numbers["where"] = _where(cell).removeprefix(" at ")
    message = f"{cell.label} scores {lead.label} {number(cell.test)}{_where(cell)} ({sure})."
    if baseline := cells.cells.get((BASELINE, cell.place)):
        numbers["baseline"] = baseline.test
        if cell is cells.ranked[0] and not math.isnan(baseline.test):
            message += f" The baseline scores {number(baseline.test)}."
    if cells.layout.param:
        numbers["best_value"] = cells.layout.values[cell.place]
        message += (
            " This best score is optimistic, since the same folds chose the value; "
            f"models.{cell.label}.tune gives an unbiased one."
        )
    else:
        message += REMARKS.get(_diagnosis(cells, cell), "")
    return finding("score", "info", cell.label, message, **numbers)


def _gains(cells: Cells, cell: Cell) -> tuple[float, float, float] | None:
    """The share of the baseline's error that is removed: in training, in test, and at best."""
    baseline = cells.cells.get((BASELINE, cell.place))
    column = len(cells.layout.metrics)  # MSE, or balanced accuracy
    perfect = cells.layout.scored[column].perfect or 0.0
    if baseline is None or not (error := abs(baseline.estimates[TRAIN, column] - perfect)):
        return None
    train, test, *ends = (
        1 - abs(value - perfect) / error
        for value in (*cell.estimates[:, column], *cell.intervals[column])
    )
    return train, test, test if math.isnan(ends[0]) else max(ends)


def _diagnosis(cells: Cells, cell: Cell) -> str | None:
    if (gains := _gains(cells, cell)) is None:
        return None
    train, test, at_best = gains
    if train - test >= OVERFIT_GAP and train > max(at_best, UNDERFIT_GAIN):
        return "overfit" if train - test >= SERIOUS_GAP else "slight overfit"
    if test < UNDERFIT_GAIN and train < UNDERFIT_GAIN + OVERFIT_GAP:
        return "underfit"
    return "sound" if train - test < OVERFIT_GAP else "unclear"


def _fit(cells: Cells, main: Cell) -> Iterator[Finding]:
    layout = cells.layout
    judged = cells.along(main.label) if layout.param else [main]
    column = len(layout.metrics)
    for diagnosis, verb, advice in (
        ("overfit", "overfits", "A simpler model or more rows would narrow the gap."),
        ("slight overfit", "overfits slightly", "The gap is modest."),
        ("underfit", "underfits", "It needs more flexibility or better features."),
    ):
        affected = [cell for cell in judged if _diagnosis(cells, cell) == diagnosis]
        if not affected:
            continue
        cell = main if main in affected else affected[0]
        train, test = cell.estimates[:, column]
        baseline = cells.cells[BASELINE, cell.place].estimates[TEST, column]
        values = [layout.values[each.place] for each in affected]
        where = (
            f" at {layout.param} {listed(values)}. At {layout.values[cell.place]},"
            if layout.param
            else f"{_where(cell)}:"
        )
        message = (
            f"{cell.label} {verb}{where} {layout.scored[column].label} is {number(train)} on "
            f"training rows and {number(test)} on test rows, where the baseline has "
            f"{number(baseline)}. {advice}"
        )
        numbers = {"train": train, "test": test, "baseline": baseline, "values": values}
        code = diagnosis.removeprefix("slight ")
        level: Level = "warning" if cell is main and code == diagnosis else "info"
        yield finding(code, level, cell.label, message, **numbers)


def _comparisons(cells: Cells) -> Iterator[Finding]:
    """The best model against each of the others, and against the baseline."""
    if not cells.ranked:
        return
    best = cells.ranked[0]
    rivals = [*cells.ranked[1:], *filter(None, [cells.cells.get((BASELINE, best.place))])]
    pairs = compare_all([best, *rivals])
    for pair in pairs[: len(rivals)]:
        if not math.isnan(pair.difference[0]):
            yield _verdict(pair, len(pairs))


def _verdict(pair: Comparison, n_pairs: int) -> Finding:
    lead, (a, b) = pair.a.layout.lead, pair[:2]
    difference, low, high, _, _, p, chance, upsets = (float(values[0]) for values in pair[2:])
    if lead.sign * difference < 0:  # pooling can rank two close models the other way round
        a, b, difference, low, high, chance = b, a, -difference, -high, -low, 1 - chance
    ahead, least, most = abs(difference), *sorted((lead.sign * low, lead.sign * high))
    averaged = " on the average split" if lead.pooled_from and not a.tested else ""
    by = f"by {number(ahead)} {lead.label}{averaged}{'' if a.layout.param else _where(a)}"
    if not math.isnan(p):
        evidence = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        evidence += f", adjusted for {n_pairs} pairs" * (n_pairs > 1)
        by += f" (95% interval {number(least)} to {number(most)}, {evidence})"
    decided = p < SIGNIFICANT
    if decided:
        message = f"{a.label} beats {b.label} {by}."
    elif (
        pair.t[0] == 0
        and math.isclose(a.test, b.test)
        and math.isclose(low + a.test, high + a.test)
    ):
        message = f"Cannot tell {a.label} from {b.label}: they scored the same throughout."
    else:
        caveat = "That does not make them equal."
        if least > 0 and n_pairs > 1:
            caveat = "Among so many pairs, such a lead can arise by chance."
        message = f"Cannot tell whether {a.label} beats {b.label}: it leads {by}. {caveat}"
    if upsets == 0 and len(a.splits) > 1 and decided:
        message += " No single split picks the wrong winner."
    elif upsets > 0:
        wrong = "the wrong winner" if decided else "the other one"
        message += f" A single split picks {wrong} {upsets:.0%} of the time."
    return finding(
        "comparison",
        "info",
        a.label,
        message,
        **{"model_a": a.label, "model_b": b.label, "metric": lead.name, "difference": difference},
        **{"ci_low": low, "ci_high": high, "p_adjusted": p, "prob_a_better": chance},
        **{"decided": decided, "wrong_winner_rate": upsets},
    )
