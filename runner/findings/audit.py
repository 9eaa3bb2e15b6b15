"""The studies that follow a cross-validation: what leaks cost, and then what sizes suit."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runner.data import Dataset
from runner.findings.finding import Finding, finding, listed
from runner.findings.leak_costs import Leak, measure, with_cost, with_honest_score
from runner.findings.leakage import is_entity, suspected_groups, without_columns
from runner.findings.patterns import ORDER_BLOCKS, row_keys
from runner.findings.scores import answer
from runner.models import BASELINE, Model
from runner.stats.estimates import Estimates
from runner.studies import StudyConfig

# The fewest and the most repeats. Tables of up to FULL_REPEATS_ROWS rows get the most.
SWEEP_REPEATS, CURVE_REPEATS, LEAK_REPEATS = (5, 20), (3, 10), (1, 2)
FULL_REPEATS_ROWS = 5000
CURVE_SIZES, LARGE_CURVE_SIZES = [0.1, 0.2, 0.3, 0.45, 0.6, 0.8], [0.1, 0.3, 0.5, 0.8]
LARGE_ROWS = 50_000
# Size studies need more blocks of rows than a cross-validation has folds.
SIZE_BLOCKS, BLOCKS = 20, "block of rows"
NEEDS_COLUMNS = "Your own estimator may expect every column: use dataset.drop, and run it again."
TIME_KEYS = ("gap", "window", "horizon", "origins")
SIZE_ANSWERS = {"split_size", "seed_luck", "more_data", "fit_failed"}
# Findings about a model that a change to honest splits does not outdate.
LASTING = {"fit_failed", "fit_warning", "folds", "tuning_edge"}


@dataclass(frozen=True)
class FollowUp:
    name: str
    title: str
    data: Dataset
    options: StudyConfig
    models: tuple[str, ...]  # the labels of those to fit


@dataclass(frozen=True)
class _Setting:
    """The strictest way of scoring that has proved necessary, and its scores."""

    data: Dataset
    options: StudyConfig
    estimates: Estimates
    ways: tuple[str, ...] = ()  # how it differs from what was asked for
    study: str = ""  # the name of the follow-up that scored it


_Candidates = Iterator[tuple[str, Leak, Dataset, dict[str, Any]]]


def follow_ups(
    wanted: tuple[str, ...],
    estimates: Estimates,
    data: Dataset,
    options: StudyConfig,
    findings: list[Finding],
    models: Sequence[Model] = (),
) -> Generator[FollowUp, Estimates | str, list[Finding]]:
    """Yields studies, is sent each one's estimates or why it was skipped, and returns findings."""
    if not estimates.ranked:
        return findings
    setting = _Setting(data, options, estimates)
    named = [model.preprocess for model in models if model.label != BASELINE]
    may_drop = data.raw is None or (bool(named) and all(named))
    for candidates in (_target_leak, _duplicates, _groups, _row_order) if "leaks" in wanted else ():
        for name, leak, changed, keys in candidates(setting, findings):
            study = _leak_study(setting, name, leak, changed, keys)
            outcome = (yield study) if may_drop or leak.code != "target_leak" else NEEDS_COLUMNS
            if isinstance(outcome, str):
                findings = [*findings, _skipped(study, outcome)]
            elif cost := measure(leak, setting.estimates, outcome):
                findings = with_cost(findings, cost, name)
                if cost.proves_leak:
                    ways = (*setting.ways, leak.other_way)
                    setting = _Setting(changed, study.options, outcome, ways, name)
                    break
    if setting.ways:
        findings = _with_honest_answers(findings, setting)
    for study in _size_studies(setting) if "sizes" in wanted else ():
        is_moot = estimates.study.given and study.options.kind == "split_sweep"
        outcome = "Given splits leave no size to choose." if is_moot else (yield study)
        if isinstance(outcome, str):
            findings = [*findings, _skipped(study, outcome)]
        else:
            findings = findings + _size_answers(outcome, study)
    return findings


def expected_follow_ups(
    wanted: tuple[str, ...], data: Dataset, options: StudyConfig
) -> list[StudyConfig]:
    """A guess, before any fit, at the studies that will follow."""
    expected = []
    if "leaks" in wanted:
        declared = (data.time is not None) + (data.groups is not None)
        again = replace(options, kind="cross_validation", repeats=_repeats(LEAK_REPEATS, data))
        expected += [again] * declared
    if "sizes" in wanted:
        expected += _size_options(data, options)
    return expected


def _skipped(study: FollowUp, why: str) -> Finding:
    return finding("skipped", "info", None, f"{study.title} was not run. {why}", study=study.name)


def _repeats(bounds: tuple[int, int], data: Dataset) -> int:
    """More rows need fewer repeats for the same precision."""
    fewest, most = bounds
    return min(max(round(most * FULL_REPEATS_ROWS / data.n_rows), fewest), most)


def _size_options(data: Dataset, options: StudyConfig) -> list[StudyConfig]:
    sizes = CURVE_SIZES if data.n_rows < LARGE_ROWS else LARGE_CURVE_SIZES
    return [
        replace(options, kind="split_sweep", repeats=_repeats(SWEEP_REPEATS, data)),
        replace(options, kind="learning_curve", sizes=sizes, repeats=_repeats(CURVE_REPEATS, data)),
    ]


def _size_studies(setting: _Setting) -> Iterator[FollowUp]:
    data, best = setting.data, setting.estimates.ranked[0].label
    if data.group_name == BLOCKS:
        data = _in_blocks(data, SIZE_BLOCKS)
    titles = ("Split size", "Learning curve")
    for title, options in zip(titles, _size_options(data, setting.options), strict=True):
        yield FollowUp(options.kind, ", ".join([title, *setting.ways]), data, options, (best,))


def _size_answers(estimates: Estimates, study: FollowUp) -> list[Finding]:
    answers = [each for each in answer(estimates) if each["code"] in SIZE_ANSWERS]
    for each in answers:
        if study.data.group_name == BLOCKS and "group" in each["message"]:
            each["message"] += f" A group is one of {SIZE_BLOCKS} blocks of rows."
    return answers


def _folds(setting: _Setting) -> int:
    study, point = setting.estimates.study, setting.estimates.ranked[0].point
    return 10 if study.leaves_one_out(point) else study.points[point].folds


def _leak_study(
    setting: _Setting, name: str, leak: Leak, data: Dataset, keys: dict[str, Any]
) -> FollowUp:
    ranked = setting.estimates.ranked
    done = setting.estimates.study.points[ranked[0].point].repeats
    repeats = min(done, _repeats(LEAK_REPEATS, data))
    again = replace(
        setting.options, kind="cross_validation", folds=_folds(setting), repeats=repeats
    )
    # Without the leak, another model may be the best.
    labels = tuple(each.label for each in (ranked if leak.other_is_strict else ranked[:1]))
    title = f"Cross-validation {', '.join([*setting.ways, leak.other_way])}"
    return FollowUp(name, title, data, replace(again, **keys), labels)


def _raised(findings: list[Finding], code: str) -> Finding | None:
    return next((each for each in findings if each["code"] == code), None)


def _target_leak(setting: _Setting, findings: list[Finding]) -> _Candidates:
    raised = _raised(findings, "target_leak")
    names = raised["numbers"]["columns"] if raised and raised["level"] == "warning" else []
    if names and (data := without_columns(setting.data, names)):
        leak = Leak("target_leak", "with all columns", f"without {listed(names)}", True)
        yield "without_leak", leak, data, {}


def _duplicates(setting: _Setting, findings: list[Finding]) -> _Candidates:
    if _raised(findings, "duplicates"):
        data = setting.data
        unique = data.subset(np.sort(np.unique(row_keys(data), return_index=True)[1]))
        leak = Leak("duplicates", "with duplicates", "without duplicates", True)
        yield "deduplicated", leak, unique, {}


def _groups(setting: _Setting, findings: list[Finding]) -> _Candidates:
    data = setting.data
    if data.groups is not None:
        leak = Leak("group_leak", f"grouped by {data.group_name}", "without groups", False)
        yield "ungrouped", leak, replace(data, groups=None, group_name=None), {}
    elif data.time is None:
        for index, (name, codes) in enumerate(suspected_groups(data).items(), start=1):
            ways = "with random splits", f"grouped by {name}"
            leak = Leak("group_leak", *ways, True, name, not is_entity(data, name, codes))
            yield f"grouped_{index}", leak, replace(data, groups=codes, group_name=name), {}


def _row_order(setting: _Setting, findings: list[Finding]) -> _Candidates:
    data, raised = setting.data, _raised(findings, "row_order")
    if data.time is not None:
        untimed = replace(data, time=None, times=None, time_name=None)
        leak = Leak("row_order", "in time order", "shuffled", False)
        yield "shuffled", leak, untimed, {"shuffle": True} | dict.fromkeys(TIME_KEYS)
    elif raised and not setting.options.shuffle:
        leak = Leak("row_order", "in row order", "shuffled", False)
        yield "shuffled", leak, data, {"shuffle": True}
    elif raised and not raised["numbers"]["sorted"]:
        leak = Leak("row_order", "shuffled", "in row order", True)
        folds = max(_folds(setting), ORDER_BLOCKS if data.n_rows < LARGE_ROWS else 0)
        yield "ordered", leak, _in_blocks(data, folds), {"folds": folds, "repeats": 1}


def _in_blocks(data: Dataset, count: int) -> Dataset:
    """Blocks of rows as groups, since stratified folds would mix the order up again."""
    return replace(data, groups=np.arange(data.n_rows) * count // data.n_rows, group_name=BLOCKS)


def _with_honest_answers(findings: list[Finding], setting: _Setting) -> list[Finding]:
    """The findings, with those that rest on flattered scores drawn again from honest ones."""
    kept = [
        each
        for each in findings
        if each["model"] is None or each["code"] in LASTING or "worth" in each["numbers"]
    ]
    honest = [each for each in answer(setting.estimates) if each["code"] not in LASTING]
    way = ", ".join(setting.ways)
    for each in honest:
        each["numbers"]["study"] = setting.study
        if each["code"] == "score":
            each["message"] = f"{way[0].upper()}{way[1:]}, {each['message']}"
    return with_honest_score(kept + honest, setting.estimates, way, setting.study)
