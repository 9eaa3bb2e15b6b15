"""The `plot_formats` and `table_formats` settings."""

from collections.abc import Iterable

from runner.errors import InputError, suggest
from runner.report.paper import TABLE_FORMATS

FORMATS = {"plot_formats": ("png", "svg", "pdf"), "table_formats": tuple(TABLE_FORMATS)}


def checked_formats(key: str, extensions: Iterable[str] | None) -> list[str]:
    """One may stand without a list."""
    listed = list(extensions or ()) if isinstance(extensions, list | tuple | None) else [extensions]
    for extension in listed:
        if extension not in FORMATS[key]:
            raise InputError(
                f'{key}: there is no "{extension}". {suggest(extension, FORMATS[key])}'
            )
    return list(map(str, listed))
