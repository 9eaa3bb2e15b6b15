"""What differs between two runs, a and b."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from runner.findings.finding import listed, number
from runner.metrics import Metric
from runner.report.run import Run
from runner.report.view import View, axis_name, fitted_only, show, span
from runner.stats.across_runs import paired_difference
from runner.study import StudyConfig

SplitName = tuple[str, int, int]  # the value of the axis as text, the repeat and the fold
LONGEST_VALUE, HASH_SHOWN = 60, 10


def differences(a: Run, b: Run) -> View:
    """In the config, the data and the versions."""
    if a.is_multirun:
        jobs = list(paired_jobs(a, b))
        of_a, of_b = (_of_jobs(run, [job[side] for job in jobs]) for side, run in ((1, a), (2, b)))
    else:
        of_a, of_b = _facts(a), _facts(b)
    only_one = _models(of_a) ^ _models(of_b)
    rows = [
        [key, *_contrasted(of_a.get(key), of_b.get(key))]
        for key in of_a | of_b
        if of_a.get(key) != of_b.get(key)
        and (key in of_a.keys() & of_b.keys() or not _is_default(key, (of_a | of_b)[key]))
        and not any(key.startswith(f"models.{label}.") for label in only_one)
    ]
    return View("What differs", ["", "a", "b"], rows, 3)


def paired_jobs(a: Run, b: Run) -> Iterator[tuple[str, str, str]]:
    """Jobs of two multiruns that have the same settings: those, and the job's name in each."""
    names = [
        {
            job["label"]: str(job["job"])
            for job in run.manifest["jobs"]
            if str(job["job"]) in run.parts
        }
        for run in (a, b)
    ]
    return ((label, name, names[1][label]) for label, name in names[0].items() if label in names[1])


def score_differences(a: Run, b: Run, shared: set[SplitName]) -> View:
    """Each model against itself, or where none is in both runs, a's against b's."""
    metric = next((m for m in a.study.metrics if m.name in b.tables["scores"]), None)
    if metric is None:
        return View("Scores", [], [])
    of_a, of_b = _estimates(a, metric), _estimates(b, metric)
    alike = a.study.axis == b.study.axis and a.study.param == b.study.param
    pairs = [(x, y) for x in of_a for y in of_b if alike and x[1] == y[1]]
    pairs = pairs or [(x, y) for x in _main(a, of_a) for y in _main(b, of_b)]
    pairs = [(x, y) for x, y in pairs if x[0] == y[0]] or pairs
    tested_a, tested_b = (_tested(run, shared) for run in (a, b))
    rows = []
    for x, y in pairs:
        start = [" → ".join(dict.fromkeys(both)) for both in zip(x, y, strict=True)]
        if x in tested_a and y in tested_b and x[1] == y[1]:
            honest = not np.isnan([of_a[x]["ci_low"], of_b[y]["ci_low"]]).any()
            rows.append(start + _paired(tested_a[x], tested_b[y], metric, honest))
        else:
            rows.append(start + _unpaired(of_a[x], of_b[y]))
    axis = axis_name(a) if alike and a.study.axis else "at"
    header = ["model", axis, "a", "b", "b − a", "95% interval", "p", "shared splits"]
    title = f"Mean test {metric.label} over the splits that they share, paired"
    if not shared:
        title = f"Test {metric.label}, not paired: no split is known to be the same"
    return View(title, header, rows, 2)


def place_name(value: Any) -> str:
    """The same for 50 and 50.0, since a column that holds shares too makes the one the other."""
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def split_names(run: Run, scores: pd.DataFrame) -> list[SplitName]:
    return list(zip(_places(run, scores), scores["repeat"], scores["fold"], strict=True))


def _places(run: Run, table: pd.DataFrame) -> list[str]:
    return list(map(place_name, table[run.study.axis])) if run.study.axis else [""] * len(table)


def _estimates(run: Run, metric: Metric) -> dict[tuple[str, str], dict[str, Any]]:
    """The summary's test rows, by model and place."""
    summary = fitted_only(run.tables["summary"])
    own = summary[(summary["subset"] == "test") & (summary["metric"] == metric.name)]
    keys = zip(own["model"], _places(run, own), strict=True)
    return dict(zip(keys, own.to_dict("records"), strict=True))


def _main(run: Run, estimates: dict[tuple[str, str], Any]) -> list[tuple[str, str]]:
    """Each model at the place that its score finding speaks of."""
    scores = (each for each in run.findings if each["code"] == "score")
    where = {each["model"]: each["numbers"].get("where", "") for each in scores}
    return [
        (model, place)
        for model, place in estimates
        if not where.get(model) or where[model].endswith(f" {place}")
    ]


def _tested(run: Run, shared: set[SplitName]) -> dict[Any, pd.DataFrame]:
    """Test scores on the shared splits, by model and place."""
    scores = run.tables["scores"].query("subset == 'test'")
    scores = scores.loc[[name in shared for name in split_names(run, scores)]]
    groups = scores.groupby(["model", np.array(_places(run, scores), object)])
    return {key: group.set_index(["repeat", "fold"]) for key, group in groups}


def _paired(a: pd.DataFrame, b: pd.DataFrame, metric: Metric, honest: bool) -> list[str]:
    both = pd.concat([a[metric.name], b[metric.name]], axis=1).dropna().to_numpy()
    if not len(both):
        return ["–"] * 5 + ["0"]
    ratio = a["n_test"].mean() / max(a["n_train"].mean(), 1)
    difference, low, high, p_value = paired_difference(both[:, 0], both[:, 1], ratio)
    test = ["–", "–"]
    if honest and not np.isnan(p_value):
        test = [span(low, high), number(p_value, 2) if p_value >= 0.001 else "< 0.001"]
    return [*map(show, both.mean(axis=0).tolist()), show(difference), *test, f"{len(both):,}"]


def _unpaired(a: dict[str, Any], b: dict[str, Any]) -> list[str]:
    scores = [f"{show(x['estimate'])} ({span(x['ci_low'], x['ci_high'])})" for x in (a, b)]
    return [*scores, show(b["estimate"] - a["estimate"]), "–", "–", "0"]


def _facts(run: Run) -> dict[str, Any]:
    manifest = run.manifest
    facts = {"status": manifest["status"], "model": list(run.config.get("models", ()))}
    data = manifest["data"]
    read = {key: data.get(key) for key in ("name", "rows", "target", "task", "classes")}
    read["columns"] = [name for names in data["columns"].values() for name in names]
    read["hash"] = manifest["data_hash"][:HASH_SHOWN]
    sources = {name: text[:HASH_SHOWN] for name, text in manifest.get("sources", {}).items()}
    more = {"data": read, "versions": manifest["versions"], "module": sources}
    commit = {"git_commit": (manifest.get("git_commit") or "")[:HASH_SHOWN]}
    return facts | dict(_flat(run.config | more | commit))


def _of_jobs(run: Run, names: list[str]) -> dict[str, Any]:
    """Each fact of these jobs: its one value, or the list of its values."""
    values: dict[str, dict[str, Any]] = {}
    for name in names:
        for key, value in _facts(run.parts[name]).items():
            values.setdefault(key, {})[str(value)] = value
    facts = {
        key: list(seen) if len(seen) > 1 else seen.popitem()[1] for key, seen in values.items()
    }
    return {"jobs": [job["label"] for job in run.manifest["jobs"]]} | facts


def _models(facts: dict[str, Any]) -> set[str]:
    return {key.split(".")[1] for key in facts if key.startswith("models.")}


def _is_default(key: str, value: Any) -> bool:
    """Of a key that only one run has, as when an earlier splitlab wrote the other."""
    group, _, name = key.partition(".")
    if group == "study":
        return bool(value == getattr(StudyConfig, name, None))
    return group != "models" and not value


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _contrasted(a: Any, b: Any) -> list[str]:
    """Two values as text. Of long lists, only the items that the other lacks."""
    texts = ["–" if value is None else str(value) for value in (a, b)]
    if isinstance(a, list) and isinstance(b, list) and max(map(len, texts)) > LONGEST_VALUE:
        extra = [[item for item in one if item not in other] for one, other in ((a, b), (b, a))]
        if any(extra):
            return [f"also {listed(items, 3)}" if items else "" for items in extra]
    return texts
