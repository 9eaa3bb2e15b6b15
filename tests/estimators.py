"""Estimators that misbehave on cue."""

import os
import signal
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.linear_model import Ridge


def fits():
    """The process of each fit of `Logged` so far."""
    log = Path("fits.log")
    return [int(pid) for pid in log.read_text().split()] if log.exists() else []


class Logged(Ridge):
    """Logs each fit. From the one that the file `hold` numbers, it waits for that file to go."""

    def fit(self, X, y):
        with Path("fits.log").open("a") as log:
            log.write(f"{os.getpid()}\n")
        with suppress(FileNotFoundError):
            while len(fits()) >= int(Path("hold").read_text()):
                time.sleep(0.01)
        return super().fit(X, y)


class Moody(Ridge):
    """Raises, warns, exits or dies when it is given `alpha` rows, or always for alpha 0."""

    def __init__(self, alpha=1.0, mood="raise"):
        super().__init__(alpha)
        self.mood = mood

    def fit(self, X, y):
        if self.alpha in (0, len(X)):
            if self.mood == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.mood == "exit":
                sys.exit(0)
            if self.mood == "raise":
                raise RuntimeError(f"cannot fit at {np.sum(y):.1f}")
            warnings.warn(f"uneasy at {np.sum(y):.1f}", stacklevel=1)
        return super().fit(X, y)


class Spy(Ridge):
    """Remembers the first column of every training set, and then wipes the rows that it got."""

    seen: ClassVar = []

    def fit(self, X, y):
        Spy.seen.append(np.asarray(X)[:, 0].copy())
        super().fit(X, y)
        X[:] = 0
        return self
