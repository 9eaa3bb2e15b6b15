import ast

import pytest

from tests.conftest import ROOT

ORDER = [
    "errors",
    "processes",
    "io",
    "data",
    "splits",
    "models",
    "metrics",
    "study",
    "studies",
    "engines",
    "evaluate",
    "stats",
    "findings",
    "report",
    "store",
    "final_model",
    "experiment",
    "results",
    "config",
    "api",
    "cli",
    "__main__",
    "__init__",
]
KNOW_HYDRA = {"config", "cli"}
SOURCES = sorted((ROOT / "runner").rglob("*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted({p.relative_to(ROOT).parts[1].removesuffix(".py") for p in SOURCES})
)
def test_a_part_imports_only_from_those_above_it(part):
    allowed = ORDER[: ORDER.index(part) + 1]
    for path in SOURCES:
        if path.relative_to(ROOT).parts[1].removesuffix(".py") == part:
            for name in imported(path):
                package, _, rest = name.partition(".")
                assert package != "runner" or rest.partition(".")[0] in allowed, f"{path}: {name}"
                assert package not in ("hydra", "omegaconf") or part in KNOW_HYDRA, (
                    f"{path}: {name}"
                )
