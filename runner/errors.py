"""The error that users' input can cause, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 14


class InputError(ValueError):
    """Bad input. The message names the key, the value and the fix, in a line or two."""


def suggest(name: object, choices: Iterable[object]) -> str:
    """A sentence that names the choice nearest to `name`, or lists the choices."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    folded = str(name).casefold()
    swapped = [choice for choice in by_folded if sorted(choice) == sorted(folded)]
    if nearest := swapped or get_close_matches(folded, by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    names = list(by_folded.values())
    more = ", …" if len(names) > LISTED_CHOICES else "."
    return f"Choose from {', '.join(names[:LISTED_CHOICES])}{more}"


def one_line(error: object) -> str:
    """An exception or a warning as its type and the first line of its message."""
    lines = str(error).strip().splitlines()
    return type(error).__name__ + (f": {lines[0]}" if lines else "")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
