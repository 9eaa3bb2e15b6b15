"""The splits that two stored runs have in common, on which their scores can be paired."""

from pathlib import Path
from typing import Any

from runner.evaluate import ScoreTable
from runner.report.differences import SplitName, place_name, split_names
from runner.report.run import Run
from runner.store.checkpoints import log_path, read_log


def shared_splits(a: Run, folder_a: Path, b: Run, folder_b: Path) -> set[SplitName]:
    """Only those that are known to have the same rows. The features may differ."""
    if _table(a) != _table(b):
        return set()
    found = [_sizes(a), _sizes(b)]
    if all(log_path(folder).exists() for folder in (folder_a, folder_b)) and all(
        run.manifest["format"] > 1 for run in (a, b)
    ):
        found += [_rows(a, folder_a), _rows(b, folder_b)]
    elif _recipe(a) != _recipe(b) or any("cv=" in run.manifest["command"] for run in (a, b)):
        return set()
    pairs = zip(found[::2], found[1::2], strict=True)
    return set.intersection(*({name for name, _ in x.items() & y.items()} for x, y in pairs))


def _table(run: Run) -> list[Any]:
    """What tells one target from another, whatever the features."""
    described = [run.manifest["data"].get(key) for key in ("rows", "target", "task", "weight")]
    return [*described, f"{run.study.spread['mse']:.9g}", run.study.axis, run.study.param]


def _recipe(run: Run) -> list[Any]:
    """What decides the splits of a run that kept no record of their rows."""
    return [run.study.splits, *(run.manifest[key] for key in ("format", "seed", "data_hash"))]


def _sizes(run: Run) -> dict[SplitName, Any]:
    scores = run.tables["scores"]
    names = split_names(run, scores)
    return dict(zip(names, zip(scores["n_train"], scores["n_test"], strict=True), strict=True))


def _rows(run: Run, folder: Path) -> dict[SplitName, bytes]:
    """The checksums of each split's rows, which its checkpoints hold."""
    study, table, found = run.study, ScoreTable(run.study), {}
    for _, keys, scores in read_log(log_path(folder)):
        place = study.models[scores.model][1]
        for split, key in zip(scores.splits, keys, strict=True):
            value = study.values[table.point[split] if place is None else place]
            found[place_name(value), int(table.repeat[split]), int(table.fold[split])] = (
                key.tobytes()
            )
    return found
