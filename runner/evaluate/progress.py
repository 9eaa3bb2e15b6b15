"""A bar on a terminal, and one early line about a long wait anywhere."""

import sys

from tqdm import tqdm

LONG_SECONDS = 30


class Progress:
    def __init__(self, title: str | None, total: int, done: int) -> None:
        """Without a title, nothing is shown."""
        self.title, self.announced, self.bar = title, title is None, None
        if title is not None and sys.stderr.isatty():
            self.bar = tqdm(
                desc=title, total=total, initial=done, unit="fit", leave=False, delay=0.5
            )

    def advance(self, fits: int) -> None:
        if self.bar is not None:
            self.bar.update(fits)

    def expect(self, seconds: float) -> None:
        if seconds > LONG_SECONDS and not self.announced:
            self.announced = True
            message = f"{self.title}: about {_duration(seconds)} to go."
            tqdm.write(message, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
