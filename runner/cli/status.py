"""How the command ends."""

import sys

from runner.errors import printable

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def complain(message: str) -> None:
    print(printable(message), file=sys.stderr)
