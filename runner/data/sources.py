"""Where tables come from: a file, OpenML, or the package."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from runner.data.build import with_features, without_features
from runner.data.dataset import Dataset, Task
from runner.data.markers import with_markers
from runner.data.roles import find_roles
from runner.data.settings import DatasetConfig, prefix_errors
from runner.errors import InputError, one_line
from runner.io.files import read_file
from runner.io.frames import frame_table
from runner.io.options import DEFAULT_MAX_BYTES, ReadOptions, choose
from runner.io.table import Table

BUNDLED_TARGETS = {"boston": "MEDV", "auto_mpg": "mpg", "example_predictions": "truth"}
SKLEARN_TABLES = ("diabetes", "breast_cancer", "iris", "wine", "digits")
SOURCES = {source: source for source in ("file", "openml", *BUNDLED_TARGETS, *SKLEARN_TABLES)}


def load_dataset(
    config: DatasetConfig, *, task_hint: Task | None = None, max_bytes: int = DEFAULT_MAX_BYTES
) -> Dataset:
    """The dataset that the `dataset.*` keys describe.

    `task_hint` decides for a target of a few whole numbers. `max_bytes` limits the size of a
    file and of what it unpacks to.
    """
    dataset = _load(config, task_hint, max_bytes)
    # The cells took several times the room of the matrix, and the allocator would hold on to it.
    pa.default_memory_pool().release_unused()
    return dataset


def _load(config: DatasetConfig, task_hint: Task | None, max_bytes: int) -> Dataset:
    table, config = read_source(config, max_bytes)
    roles = find_roles(table, config)
    options = replace(config.read_options(max_bytes), target=roles.target.name, second_file=True)
    test = test_roles = None
    if config.test_path is not None:
        with prefix_errors("dataset.test_path"):
            test = read_file(config.test_path, options)
            test_roles = roles.found_in(test)
    dataset = without_features(config.name or table.name, roles, test_roles, config, task_hint)
    prune = config.source in ("file", "openml")
    dataset = with_features(dataset, table, test, config, roles.names(), prune=prune)
    assert dataset.schema is not None
    notes = tuple(f"In the test file: {note}" for note in test.notes) if test else ()
    schema = replace(dataset.schema, options=options)
    return replace(dataset, schema=schema, notes=dataset.notes + notes)


def read_source(config: DatasetConfig, max_bytes: int) -> tuple[Table, DatasetConfig]:
    """The table, and the config with what the source adds to it."""
    source = choose("dataset.source", config.source, SOURCES)
    config = replace(config, source=source)
    options = config.read_options(max_bytes)
    if source == "file":
        table = read_file(config.path, options)
    elif config.path is not None:
        raise InputError(f"dataset.path: {source} takes no path. Add dataset=file to read yours.")
    elif source == "openml":
        table, targets = _read_openml(config.name, options)
        if len(targets) > 1:
            config = replace(config, other_targets=[*(config.other_targets or ()), *targets])
    else:
        table = _read_bundled(source, options)
    return with_markers(table, config.missing), config


def _read_bundled(source: str, options: ReadOptions) -> Table:
    if source in BUNDLED_TARGETS:
        target = BUNDLED_TARGETS[source]
        options = replace(options, target=options.target or target, encoding="utf-8")
        table = read_file(Path(__file__).with_name("bundled") / f"{source}.csv", options)
        return replace(table, name=source, target=target)
    from sklearn import datasets

    frame = getattr(datasets, f"load_{source}")(as_frame=True).frame
    return replace(frame_table(source, frame, options), target="target")


def _read_openml(given: str | None, options: ReadOptions) -> tuple[Table, list[str]]:
    from sklearn import datasets

    if given is None:
        raise InputError("dataset.name: give the OpenML data set's name or id.")
    name = str(given).strip()
    which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        found = datasets.fetch_openml(**which, as_frame=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f'dataset.name: cannot fetch "{name}" from OpenML ({one_line(error)}). '
            "Check the name and the connection."
        ) from error
    targets = list(found.target_names)
    if len(targets) > 1 and options.target is None:
        raise InputError(f"dataset.target: {name} has several. Choose from {', '.join(targets)}.")
    table = frame_table(name, found.frame, options)
    return replace(table, target=targets[0] if targets else None), targets
