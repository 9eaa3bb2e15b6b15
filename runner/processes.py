"""Housekeeping for our processes. It imports little, so that it can run before the slow imports."""

import gc
import os
import signal
import threading
import time
from contextlib import suppress
from importlib import import_module
from types import ModuleType


def import_quickly(name: str) -> ModuleType:
    """Imports make a great many objects and no garbage, so collecting meanwhile is wasted."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def become_worker(starter: int) -> None:
    """Leave Ctrl-C to the process `starter`, and end once that is gone, even if killed outright."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(starter)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import_quickly("runner.evaluate")
