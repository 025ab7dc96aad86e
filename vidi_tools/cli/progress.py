"""Show a command's progress on stderr: a bar on a terminal, or one line a minute in a log."""

import sys
import time
from typing import TYPE_CHECKING, Never, Self, override

from vidi_tools.cli.common import format_duration, say
from vidi_tools.jobs import Progress

if TYPE_CHECKING:
    from tqdm import tqdm

_LOG_INTERVAL_SECONDS = 60


class ProgressBars(Progress):
    """The `Progress` that commands use. Use it in a `with` block, which closes the last bar."""

    def __init__(self) -> None:
        self._bar: tqdm[Never] | None = None  # only on a terminal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._close_bar()

    @override
    def say(self, message: str) -> None:
        if self._bar is None:
            say(message)
        else:
            self._bar.write(message, file=sys.stderr)  # above the bar, which is then redrawn

    @override
    def start(self, title: str, total: int, unit: str) -> None:
        self._close_bar()
        self._title = title
        self._total_steps = total
        self._done_steps = 0
        self._started_at = time.monotonic()
        self._logged_at = self._started_at
        if sys.stderr.isatty():
            from tqdm import tqdm

            # With no smoothing, the time left comes from the mean speed of the whole phase.
            self._bar = tqdm(desc=title, total=total, unit=unit, smoothing=0, leave=False)

    @override
    def advance(self, steps: int = 1) -> None:
        self._done_steps += steps
        if self._bar is None:
            self._log_if_due()
        else:
            self._bar.update(steps)

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _log_if_due(self) -> None:
        """Print the count and the time left, if the last such line is over a minute old."""
        now = time.monotonic()
        if now <= self._logged_at + _LOG_INTERVAL_SECONDS or not self._done_steps:
            return
        self._logged_at = now
        seconds_per_step = (now - self._started_at) / self._done_steps
        steps_left = self._total_steps - self._done_steps
        time_left = format_duration(seconds_per_step * steps_left)
        say(f"{self._title}: {self._done_steps:,} of {self._total_steps:,}, {time_left} left")
