"""Create the `YoutubeDL` objects ("sessions") of a run, with its cookies and proxy."""

import contextlib
import io
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidi_tools.errors import UsageError
from vidi_tools.sources.allowance import Allowance
from vidi_tools.sources.throttle import Throttle

type Session = Any  # a `yt_dlp.YoutubeDL`, which has no type hints
type SessionOptions = Mapping[str, Any]  # the parameters of `YoutubeDL`

_SOCKET_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Credentials:
    """The cookies and the proxy with which requests are made."""

    cookie_file: Path | None
    browser: str | None  # BROWSER[:PROFILE], whose cookies are used
    proxy: str | None


class WarningLog(threading.local):
    """A logger for yt-dlp that keeps each thread's warnings and prints nothing.

    yt-dlp's output quotes signed URLs, so it must not reach the user.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def debug(self, message: str) -> None:
        """Discard the message."""

    def warning(self, message: str) -> None:
        self.warnings.append(message)

    def error(self, message: str) -> None:
        """Discard the message. yt-dlp also raises it as an exception."""


class SessionPool:
    """Holds one session for each set of options, created on first use."""

    def __init__(self, credentials: Credentials, throttle: Throttle, allowance: Allowance) -> None:
        self.log = WarningLog()
        self._credentials = credentials
        self._throttle = throttle
        self._allowance = allowance
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def get(self, options: SessionOptions | None = None) -> Session:
        """Return the session that has these options on top of the common ones."""
        key = repr(options)
        with self._lock:
            if key not in self._sessions:
                self._sessions[key] = self._create(options or {})
            return self._sessions[key]

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def _create(self, options: SessionOptions) -> Session:
        import yt_dlp

        parameters = {**self._common_options(), **options}
        try:
            # yt-dlp prints a malformed cookie in full, so load the cookies now, with stderr hidden.
            with contextlib.redirect_stderr(io.StringIO()):
                session = yt_dlp.YoutubeDL(parameters, auto_init=False)
                session.cookiejar  # noqa: B018 - reading the property loads them
        except yt_dlp.utils.YoutubeDLError:
            raise UsageError(
                "the cookies could not be read. Give a Netscape-format cookies.txt, "
                "or a browser that yt-dlp supports."
            ) from None
        self._watch_requests(session)
        return session

    def _watch_requests(self, session: Session) -> None:
        """Count and time every request: extractors and downloaders all send through `urlopen`."""
        from vidi_tools.sources.least_speed import open_with_least_speed

        send = session.urlopen

        def urlopen(request: Any) -> Any:
            self._allowance.count(request if isinstance(request, str) else request.url)
            return open_with_least_speed(lambda: send(request))

        session.urlopen = urlopen

    def _common_options(self) -> SessionOptions:
        options: dict[str, Any] = {
            "logger": self.log,
            "noprogress": True,
            "socket_timeout": _SOCKET_TIMEOUT_SECONDS,
            "extractor_retries": 0,
            "hls_prefer_native": True,  # ffmpeg's own requests could not be watched.
            "skip_unavailable_fragments": False,
            # The hook is called after each block, so a long download ends when the run does.
            "progress_hooks": [lambda status: self._throttle.raise_if_stopped()],
            "proxy": self._credentials.proxy,
        }
        if browser := self._credentials.browser:
            options["cookiesfrombrowser"] = tuple(browser.split(":", 1))
        if cookie_file := self._credentials.cookie_file:
            # yt-dlp rewrites the file that it is given, so it gets a copy in memory.
            options["cookiefile"] = io.StringIO(cookie_file.read_text(errors="replace"))
        return options
