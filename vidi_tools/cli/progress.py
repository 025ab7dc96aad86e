"""Progress on stderr: a bar on a terminal, and a line a minute in a log."""

import sys
import time
from typing import Any, Self

from vidi_tools.cli.common import duration, say
from vidi_tools.jobs import Progress


class Bars(Progress):
    """Use it as a context manager, so that the last bar is closed."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def say(self, message: str) -> None:
        if self._bar is None:
            say(message)
        else:
            self._bar.write(message, file=sys.stderr)

    def start(self, title: str, total: int, unit: str) -> None:
        self.__exit__()
        self._title, self._total, self._done = title, total, 0
        self._began = self._reported = time.monotonic()
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=title, total=total, unit=unit, smoothing=0, leave=False)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif (now := time.monotonic()) > self._reported + 60 and self._done:
            self._reported = now
            left = (now - self._began) / self._done * (self._total - self._done)
            say(f"{self._title}: {self._done:,} of {self._total:,}, {duration(left)} left")
