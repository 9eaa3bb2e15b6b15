"""What the command says, and how it ends."""

import sys

from runner.errors import printable

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def say(message: str) -> None:
    print(printable(message))


def complain(message: str) -> None:
    print(printable(message), file=sys.stderr)
