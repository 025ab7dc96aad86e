"""Count the requests to YouTube, so that no hour has more than YouTube allows.

YouTube gives a guest about 1,000 page and player requests an hour. Media does not count. The times
of the requests are kept in a file, so that a run knows what the runs before it have used.
"""

import contextlib
import threading
import time
from collections import deque
from pathlib import Path
from urllib.parse import urlsplit

from vidi_tools.fileio.atomic import write_atomically

DEFAULT_PACE_SECONDS = 12.0  # A guest also gets no more than about 300 videos an hour.
REQUESTS_PER_VIDEO = 4  # usually: the page, the player's script or settings, and two clients

_HOUR_SECONDS = 3600
_GUEST_REQUESTS_PER_HOUR = 960  # a little under the allowance, which is known only roughly
_LOG_FILE = ".vidi/youtube-requests.log"


def seconds_for_requests(requests: int, pace_seconds: float) -> float:
    """Return how long a video or a search that takes this many requests holds up the next."""
    return max(pace_seconds, requests * _seconds_per_request(pace_seconds))


def _seconds_per_request(pace_seconds: float) -> float:
    """Return a request's share of the hour. Whoever quickens the pace has a larger allowance."""
    share_of_default = min(pace_seconds / DEFAULT_PACE_SECONDS, 1)
    return share_of_default * _HOUR_SECONDS / _GUEST_REQUESTS_PER_HOUR


class Allowance:
    """The requests that one corpus has made to YouTube in the last hour. Threads may share it."""

    def __init__(self, root: Path, pace_seconds: float) -> None:
        self.requests_in_run = 0
        self._path = root / _LOG_FILE
        self._seconds_per_request = _seconds_per_request(pace_seconds)
        self._times: deque[float] | None = None  # Unix times, oldest first; loaded on first use
        self._lock = threading.Lock()

    def count(self, url: str) -> None:
        """Note a request that is about to be sent, if it is one that YouTube counts."""
        host = urlsplit(url).hostname or ""
        if host != "youtube.com" and not host.endswith(".youtube.com"):
            return
        with self._lock:
            now = time.time()
            self.requests_in_run += 1
            self._last_hour().append(now)
            with contextlib.suppress(OSError), self._path.open("a") as log:
                log.write(_log_line(now))

    def seconds_until_free(self) -> float:
        """Return how long it is until the last hour has room for one more video's requests."""
        if not self._seconds_per_request:
            return 0
        room = int(_HOUR_SECONDS / self._seconds_per_request) - REQUESTS_PER_VIDEO
        with self._lock:
            times = self._last_hour()
            if len(times) <= room:
                return 0
            return times[-room - 1] + _HOUR_SECONDS - time.time()

    def _last_hour(self) -> deque[float]:
        if self._times is None:
            self._times = self._load_and_trim_log()
        while self._times and self._times[0] <= time.time() - _HOUR_SECONDS:
            self._times.popleft()
        return self._times

    def _load_and_trim_log(self) -> deque[float]:
        """Return the logged times of the last hour. A log that is lost or torn stops no run."""
        now = time.time()
        times: list[float] = []
        with contextlib.suppress(OSError):
            for line in self._path.read_bytes().split():
                with contextlib.suppress(ValueError):
                    times.append(float(line))
        # A time that is to come was logged before the clock was put back.
        recent = sorted(moment for moment in times if now - _HOUR_SECONDS < moment <= now)
        with contextlib.suppress(OSError):
            write_atomically(self._path, "".join(map(_log_line, recent)).encode())
        return deque(recent)


def _log_line(moment: float) -> str:
    return f"{moment}\n"
