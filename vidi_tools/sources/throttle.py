"""Decide when a request may be made: keep the pace, back off after a failure, and stop a run."""

import math
import threading
import time

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.allowance import DEFAULT_PACE_SECONDS, Allowance, seconds_for_requests
from vidi_tools.sources.failures import SourceError

_MAX_ATTEMPTS = 3
_MIN_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 900
_MAX_DOUBLINGS = 12  # With --wait the attempts never end, and the power would overflow.
_MAX_PATIENCE_SECONDS = 3900  # YouTube's usual limit lasts for up to an hour.
_PATIENCE_PER_RUN_SECOND = 0.25
_LONG_WAIT_SECONDS = 60  # A longer wait is explained to the user.


class Throttle:
    """All the waiting of one run's requests. Stopping it wakes every thread that waits."""

    def __init__(
        self,
        pace_seconds: float,
        allowance: Allowance,
        progress: Progress,
        *,
        wait_out_limits: bool,
    ) -> None:
        self._pace_seconds = pace_seconds
        self._allowance = allowance
        self._progress = progress
        self._patience_seconds = math.inf if wait_out_limits else 0.0  # with one rate limit
        self._last_turn_at = -math.inf  # on the clock of `time.monotonic`
        self._requests_before_last_turn = 0
        self._limited_until = -math.inf  # on the same clock
        self._stopped = threading.Event()
        self._rate_limit: RateLimitError | None = None  # the one that stopped the run

    def expect_run_of(self, seconds: float) -> None:
        """Allow a rate limit to be sat out for a time that suits a run of this length."""
        patience = min(seconds * _PATIENCE_PER_RUN_SECOND, _MAX_PATIENCE_SECONDS)
        self._patience_seconds = max(self._patience_seconds, patience)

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
        """Wait until the next video or search is due. Only one thread may call this at a time."""
        requests = self._allowance.requests_in_run - self._requests_before_last_turn
        due_at = self._last_turn_at + seconds_for_requests(requests, self._pace_seconds)
        self.sleep(max(due_at, self._limited_until) - time.monotonic())

        seconds = self._allowance.seconds_until_free()
        if seconds > _LONG_WAIT_SECONDS:
            self._progress.say(
                f"This hour's requests to YouTube are used up. Going on in {seconds / 60:.0f} min."
            )
        self.sleep(seconds)
        self._last_turn_at = time.monotonic()
        self._requests_before_last_turn = self._allowance.requests_in_run

    def back_off_or_raise(self, failure: SourceError | RateLimitError, attempt: int) -> None:
        """Wait before a failed request is repeated, or raise `failure` if it must not be.

        `attempt` counts from 1. Giving up on a rate limit stops the whole run.
        """
        seconds = self._backoff_seconds(attempt)
        is_last_attempt = attempt >= _MAX_ATTEMPTS
        if isinstance(failure, RateLimitError):
            waited = sum(map(self._backoff_seconds, range(1, attempt)))
            if is_last_attempt and waited >= self._patience_seconds:
                self._rate_limit = failure
                self.stop()
                raise failure
            if is_last_attempt:
                seconds = min(seconds, self._patience_seconds - waited)
            self._progress.say(f"The service is limiting us. Trying again in {seconds:.0f} s.")
            self._limited_until = time.monotonic() + seconds
        elif is_last_attempt or not failure.is_transient:
            raise failure
        self.sleep(seconds)

    def _backoff_seconds(self, attempt: int) -> float:
        """Return the pause after an attempt: about the pace at first, and then doubling."""
        first_pause = min(max(self._pace_seconds, _MIN_BACKOFF_SECONDS), DEFAULT_PACE_SECONDS)
        doublings = min(attempt - 1, _MAX_DOUBLINGS)
        return min(first_pause * 2.0**doublings, _MAX_BACKOFF_SECONDS)
