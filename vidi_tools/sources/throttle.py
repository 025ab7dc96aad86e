"""Decide when a request may be made: keep the pace, back off after a failure, and stop a run."""

import threading
import time

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.failures import SourceError

DEFAULT_PACE_SECONDS = 12.0  # YouTube gives a guest about 300 videos an hour.
_MAX_ATTEMPTS = 3
_MIN_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 900
_MAX_DOUBLINGS = 12  # With --wait the attempts never end, and the power would overflow.


class Throttle:
    """All the waiting of one run's requests. Stopping it wakes every thread that waits."""

    def __init__(self, pace_seconds: float, progress: Progress, *, wait_out_limits: bool) -> None:
        self._pace_seconds = pace_seconds
        self._progress = progress
        self._wait_out_limits = wait_out_limits
        self._next_turn = 0.0  # on the clock of `time.monotonic`
        self._stopped = threading.Event()
        self._rate_limit: RateLimitError | None = None  # the one that stopped the run

    def stop(self) -> None:
        """Make every wait, now and later, raise an error."""
        self._stopped.set()

    def raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise self._rate_limit or VidiError("the run was stopped.")

    def sleep(self, seconds: float) -> None:
        """Wait for `seconds`, or raise as soon as the run is stopped."""
        self._stopped.wait(max(seconds, 0))
        self.raise_if_stopped()

    def wait_for_turn(self) -> None:
        """Wait until the next paced request is due. Only one thread may call this at a time."""
        self.sleep(self._next_turn - time.monotonic())
        self._next_turn = time.monotonic() + self._pace_seconds

    def back_off_or_raise(self, failure: SourceError | RateLimitError, attempt: int) -> None:
        """Wait before a failed request is repeated, or raise `failure` if it must not be.

        `attempt` counts from 1. Giving up on a rate limit stops the whole run.
        """
        seconds = self._backoff_seconds(attempt)
        is_last_attempt = attempt >= _MAX_ATTEMPTS
        if isinstance(failure, RateLimitError):
            if is_last_attempt and not self._wait_out_limits:
                self._rate_limit = failure
                self.stop()
                raise failure
            self._progress.say(f"The service is limiting us. Trying again in {seconds:.0f} s.")
            self._next_turn = time.monotonic() + seconds
        elif is_last_attempt or not failure.is_transient:
            raise failure
        self.sleep(seconds)

    def _backoff_seconds(self, attempt: int) -> float:
        """Return the pause after an attempt: about the pace at first, then twice as long each time.

        Without --wait there are two pauses, which add up to 36 s at most.
        """
        first_pause = min(max(self._pace_seconds, _MIN_BACKOFF_SECONDS), DEFAULT_PACE_SECONDS)
        doublings = min(attempt - 1, _MAX_DOUBLINGS)
        return min(first_pause * 2.0**doublings, _MAX_BACKOFF_SECONDS)
