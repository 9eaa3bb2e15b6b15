from tests.data.conftest import load, write

__all__ = ["load", "write"]
