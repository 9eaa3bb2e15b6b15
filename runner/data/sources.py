"""Where tables come from: a file, OpenML, or the package."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow import ArrowException

from runner.data.build import find_roles, with_features, without_features
from runner.data.dataset import Dataset, Task
from runner.data.delimited import read_delimited
from runner.data.frames import frame_table
from runner.data.settings import DatasetConfig, choose
from runner.data.stored import read_parquet, read_workbook
from runner.data.table import Table
from runner.data.unpack import DEFAULT_MAX_BYTES, ZIP, read_bytes, starts_with
from runner.errors import InputError, one_line, suggest

BUNDLED_TARGETS = {"boston": "MEDV", "auto_mpg": "mpg", "example_predictions": "truth"}
SKLEARN_TABLES = ("diabetes", "breast_cancer", "iris", "wine", "digits")
SOURCES = {source: source for source in ("file", "openml", *BUNDLED_TARGETS, *SKLEARN_TABLES)}
OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def load_dataset(
    config: DatasetConfig, *, task_hint: Task | None = None, max_bytes: int = DEFAULT_MAX_BYTES
) -> Dataset:
    """The dataset that the `dataset.*` keys describe.

    `task_hint` decides for a target of a few whole numbers. `max_bytes` limits the size of the
    file and of what it unpacks to.
    """
    table, config = read_source(config, max_bytes)
    name = config.name or table.name
    dataset = without_features(name, *find_roles(table, config), config, task_hint)
    dataset = with_features(dataset, table, config, prune=config.source in ("file", "openml"))
    # The cells take several times the room of the matrix, and the allocator would hold on to it.
    del table
    pa.default_memory_pool().release_unused()
    return dataset


def read_source(config: DatasetConfig, max_bytes: int) -> tuple[Table, DatasetConfig]:
    """The table, and the config with the source's own target where it names none."""
    source = choose("dataset.source", config.source, SOURCES)
    config = replace(config, source=source)
    if source == "file":
        return _read_file(_existing(config.path), config, max_bytes), config
    if config.path is not None:
        raise InputError(f"dataset.path: {source} takes no path. Add dataset=file to read yours.")
    if source == "openml":
        return _read_openml(config)
    config = replace(config, target=config.target or BUNDLED_TARGETS.get(source, "target"))
    if source in BUNDLED_TARGETS:
        path = Path(__file__).with_name("bundled") / f"{source}.csv"
        return replace(_read_file(path, config, max_bytes), name=source), config
    from sklearn import datasets

    frame = getattr(datasets, f"load_{source}")(as_frame=True).frame
    return frame_table(source, frame, config), config


def _existing(given: str | None) -> Path:
    if not given:
        raise InputError("dataset.path: name the table to read, as in dataset.path=houses.csv.")
    try:
        path = Path(given).expanduser()
    except RuntimeError:  # such as ~draft.csv, where no user is called draft.csv
        path = Path(given)
    if path.is_dir():
        raise InputError(f"dataset.path: {given} is a folder. Name the table in it.")
    if not path.exists():
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = hint if hint.startswith("Did") else "Check the path."
        raise InputError(f"dataset.path: there is no file {given}. {hint}")
    return path


def _read_file(path: Path, config: DatasetConfig, max_bytes: int) -> Table:
    try:
        data = read_bytes(path, max_bytes)
        if starts_with(data, ZIP, OLD_EXCEL):
            return read_workbook(path.name, data[:], config, max_bytes)
        if config.sheet is not None:
            raise InputError(f"dataset.sheet: {path.name} is not a workbook, so it has no sheets.")
        if starts_with(data, b"PAR1\x15"):
            return read_parquet(path.name, data, config, max_bytes)
        return read_delimited(path.name, data, config)
    except (MemoryError, ArrowException) as error:  # Arrow also fails to start its threads
        raise InputError(
            f"dataset.path: {path.name} does not fit in memory ({one_line(error)})."
        ) from error


def _read_openml(config: DatasetConfig) -> tuple[Table, DatasetConfig]:
    from sklearn import datasets

    if config.name is None:
        raise InputError("dataset.name: give the OpenML data set's name or id.")
    name = str(config.name).strip()
    which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        found = datasets.fetch_openml(**which, as_frame=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f'dataset.name: cannot fetch "{name}" from OpenML ({one_line(error)}). '
            "Check the name and the connection."
        ) from error
    if config.target is None and len(found.target_names) == 1:
        config = replace(config, target=found.target_names[0])
    return frame_table(name, found.frame, config), config
