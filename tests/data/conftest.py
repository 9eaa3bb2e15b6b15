import pytest

from runner.data import DatasetConfig, load_dataset


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, and give the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def load(write):
    """Load a file with the given content, whose target is y."""

    def load(content, name="table.csv", task_hint=None, **keys):
        config = DatasetConfig(**{"path": write(content, name), "target": "y", **keys})
        return load_dataset(config, task_hint=task_hint)

    return load


@pytest.fixture
def load_column(load):
    """Load the given cells as the column `name`, beside a plain feature and target."""

    def load_column(cells, name="v", **keys):
        rows = [f'{i * 7 % 5},"{cell}",{i * 3 + 100}\n' for i, cell in enumerate(cells)]
        return load(f"other,{name},y\n" + "".join(rows), **keys)

    return load_column
