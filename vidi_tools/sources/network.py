"""All traffic goes through yt-dlp's networking, paced and retried, so proxies and cookies apply."""

import contextlib
import errno
import io
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vidi_tools.corpus.local.settings import local_settings
from vidi_tools.errors import RateLimitError, UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.failures import SourceError, classify

PACE = 12.0  # a guest gets about 300 videos an hour
_TIMEOUT = 20
_TRIES = 3
_LONGEST_WAIT = 900
_BLOCK = 2**18
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Network:
    """How to reach the services. What is not set here comes from vidi.local.toml."""

    pace: float = PACE
    wait: bool = False
    cookies: Path | None = None
    cookies_from_browser: str | None = None
    proxy: str | None = None


class _Log(threading.local):
    """Takes yt-dlp's output, which quotes signed URLs, and keeps each thread's warnings."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def debug(self, message: str) -> None:
        """Dropped."""

    def warning(self, message: str) -> None:
        self.warnings.append(message)

    error = debug


class Client:
    """One run's connection to the outside. Threads may share it."""

    def __init__(self, root: Path, network: Network, progress: Progress) -> None:
        local = local_settings(root)
        self.pace, self._wait, self.progress = network.pace, network.wait, progress
        self._cookies = network.cookies or (
            local.cookies and root / Path(local.cookies).expanduser()
        )
        self._browser = network.cookies_from_browser or local.cookies_from_browser
        self._proxy = network.proxy or local.proxy
        self._log = _Log()
        self._sessions: dict[str, Any] = {}
        self._opening = threading.Lock()
        self._turn = threading.Lock()
        self._next_turn = 0.0
        self._limit: RateLimitError | None = None
        self._stopped = threading.Event()

    @property
    def vantage(self) -> str:
        """What decides whether a restricted video is shown to us."""
        return f"cookies={bool(self._cookies or self._browser)} proxy={bool(self._proxy)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """End the connections, and any thread's wait."""
        self._stopped.set()
        for session in self._sessions.values():
            session.close()

    def session(self, **options: Any) -> Any:
        """The `YoutubeDL` with these options, made on first use."""
        with self._opening:
            if repr(options) not in self._sessions:
                self._sessions[repr(options)] = self._open(options)
            return self._sessions[repr(options)]

    def _open(self, options: dict[str, Any]) -> Any:
        import yt_dlp

        settings = {
            "logger": self._log,
            "noprogress": True,
            "socket_timeout": _TIMEOUT,
            "extractor_retries": 0,
            "skip_unavailable_fragments": False,
            "progress_hooks": [lambda status: self.sleep(0)],
            "proxy": self._proxy,
            "cookiesfrombrowser": self._browser and tuple(self._browser.split(":", 1)),
            # A copy, because yt-dlp rewrites the file that it is given.
            "cookiefile": self._cookies and io.StringIO(self._cookies.read_text(errors="replace")),
        }
        try:
            # yt-dlp prints a malformed cookie in full.
            with contextlib.redirect_stderr(io.StringIO()):
                session = yt_dlp.YoutubeDL(settings | options, auto_init=False)
                session.cookiejar  # noqa: B018 - loads them now
        except yt_dlp.utils.YoutubeDLError:
            raise UsageError(
                "the cookies could not be read. Give a Netscape-format cookies.txt, "
                "or a browser that yt-dlp supports."
            ) from None
        return session

    def sleep(self, seconds: float) -> None:
        """Wait, unless the run is ending."""
        if self._stopped.wait(max(seconds, 0)):
            raise self._limit or VidiError("the run was stopped.")

    def in_turn[T](self, request: Callable[[], T], paced: bool) -> T:
        """`retry` an extraction: one at a time, as yt-dlp needs, and YouTube's at the pace."""

        def request_at_pace() -> T:
            if paced:
                self.sleep(self._next_turn - time.monotonic())
                self._next_turn = time.monotonic() + self.pace
            return request()

        with self._turn:
            return self.retry(request_at_pace)

    def retry[T](self, request: Callable[[], T]) -> T:
        """Make a request, again after a passing fault or a limit, each time waiting longer."""
        from yt_dlp.utils import YoutubeDLError

        for attempt in itertools.count(1):
            self.sleep(0)
            self._log.warnings.clear()
            try:
                return request()
            except YoutubeDLError as error:
                if isinstance(cause := error.__context__, OSError) and cause.errno in _DISK_FULL:
                    raise cause from None
                failure = classify(f"{error} ({type(error).__name__})", self._log.warnings)
            except SourceError as error:
                failure = error
            # Without --wait the pauses add up to 36 s at most.
            pause = min(min(max(self.pace, 0.5), PACE) * 2 ** min(attempt - 1, 12), _LONGEST_WAIT)
            if isinstance(failure, SourceError):
                if not failure.is_passing or attempt >= _TRIES:
                    raise failure
            elif attempt >= _TRIES and not self._wait:
                self._limit = failure
                self._stopped.set()
                raise failure
            else:
                self.progress.say(f"The service is limiting us. Trying again in {pause:.0f} s.")
                self._next_turn = time.monotonic() + pause
            self.sleep(pause)
        raise AssertionError("unreachable")

    @contextlib.contextmanager
    def open(self, url: str, headers: Mapping[str, str]) -> Iterator[Any]:
        """The response to a plain request. Call it inside `retry`."""
        from yt_dlp.networking import Request

        request = Request(url, headers={**headers, "Accept-Encoding": "identity"})
        with self.session().urlopen(request) as response:
            yield response

    def get(self, url: str, limit: int) -> bytes:
        """A small file, whole."""

        def request() -> bytes:
            with self.open(url, {}) as response:
                data = read_up_to(response, limit + 1)
            promised = response.headers.get("Content-Length", "")
            is_known = promised.isdecimal() and "Content-Encoding" not in response.headers
            if is_known and len(data) < min(int(promised), limit):
                raise SourceError("network", "the server broke off")
            return data

        if len(data := self.retry(request)) > limit:
            raise SourceError("too large", f"the file is past the limit of {limit // 2**20} MiB")
        return data


def read_up_to(response: Any, size: int) -> bytes:
    """The first `size` bytes of a response, or all if it has fewer."""
    data = bytearray()
    while len(data) < size and (block := response.read(min(_BLOCK, size - len(data)))):
        data += block
    return bytes(data)
