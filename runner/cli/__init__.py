"""The command line."""

import io
import os
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from runner.cli.arguments import parse, usage
from runner.cli.status import BAD_INPUT, DONE, FAILED, INTERRUPTED, complain
from runner.errors import InputError, one_line
from runner.processes import import_quickly


def main(argv: Sequence[str] | None = None) -> int:
    started = time.time()
    words = list(sys.argv[1:] if argv is None else argv)
    # Arrow's own allocator reserves a gigabyte of addresses, which a memory cap would count.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    # As under `python -m`, so that the console script also finds the user's own modules.
    sys.path.append(str(Path.cwd()))
    try:
        arguments = parse(words)
        if arguments.help:
            print(usage())
            return DONE
        commands = import_quickly("runner.cli.commands")
        command = f"python -m runner {shlex.join(words)}".strip()
        return commands.dispatch(arguments, command, started)
    except InputError as error:
        complain(f"error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (OSError, MemoryError) as error:  # such as a full disk
        complain(f"Stopped: {one_line(error)}")
        return FAILED
