"""Make every request of a run, paced and retried.

All traffic goes through yt-dlp's networking, media included, so that proxies and cookies apply.
"""

import errno
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vidi_tools.corpus.local.settings import local_settings
from vidi_tools.jobs import Progress
from vidi_tools.sources.failures import SourceError, classify_error
from vidi_tools.sources.throttle import DEFAULT_PACE_SECONDS, Throttle
from vidi_tools.sources.ytdlp_sessions import Credentials, SessionOptions, SessionPool

type InfoDict = dict[str, Any]  # yt-dlp's description of a video, a playlist or a stream
type Response = Any  # a `yt_dlp.networking.Response`, which has no type hints

MIB = 2**20
_READ_BLOCK_BYTES = 2**18
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Network:
    """The options for reaching online services. Cookies and proxy default to vidi.local.toml."""

    pace: float = DEFAULT_PACE_SECONDS  # seconds between requests to YouTube
    wait: bool = False  # Sit out a rate limit instead of ending the run.
    cookies: Path | None = None  # a cookies.txt file
    cookies_from_browser: str | None = None  # BROWSER[:PROFILE]
    proxy: str | None = None


class Client:
    """The network client of one run. Threads may share it. Use it as a context manager."""

    def __init__(self, root: Path, network: Network, progress: Progress) -> None:
        self.pace_seconds = network.pace
        self.throttle = Throttle(network.pace, progress, wait_out_limits=network.wait)
        self._credentials = _resolve_credentials(root, network)
        self._sessions = SessionPool(self._credentials, self.throttle)
        self._extraction_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Wake any thread that is waiting, and close the connections."""
        self.throttle.stop()
        self._sessions.close()

    @property
    def access_profile(self) -> str:
        """Whether cookies and a proxy are in use, as text that is safe to store.

        A video that is restricted under one profile may be available under another.
        """
        has_cookies = bool(self._credentials.cookie_file or self._credentials.browser)
        has_proxy = bool(self._credentials.proxy)
        return f"cookies={has_cookies} proxy={has_proxy}"

    def extract_info(
        self, url: str, options: SessionOptions, *, extractor: str | None, paced: bool
    ) -> InfoDict:
        """Return yt-dlp's description of a video or a search, without downloading any media.

        `extractor` names one of yt-dlp's extractors; with None, it tries them all. Extractions run
        one at a time, because a session changes its own state without locks.
        """
        with self._extraction_lock:
            return self.retry(self._extract_once, url, options, extractor=extractor, paced=paced)

    def download_stream(self, stream: InfoDict, path: Path) -> None:
        """Save a whole stream with yt-dlp's downloader, which knows HLS and the other protocols."""
        self.retry(self._download_stream_once, stream, path)

    def download_bytes(self, url: str, max_bytes: int) -> bytes:
        """Return the content of a small file. One of over `max_bytes` raises `SourceError`."""
        data = self.retry(self._download_bytes_once, url, max_bytes)
        if len(data) > max_bytes:
            raise SourceError("too large", f"the file is past the limit of {max_bytes // MIB} MiB")
        return data

    def open_url(self, url: str, headers: Mapping[str, str]) -> Response:
        """Send one GET request, and return its response to use in `with`. Call it under `retry`."""
        from yt_dlp.networking import Request

        request = Request(url, headers={**headers, "Accept-Encoding": "identity"})
        return self._sessions.get().urlopen(request)

    def retry[**P, T](self, request: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `request`, and call it again after a transient fault or a rate limit.

        yt-dlp's errors come out as `SourceError` or `RateLimitError`, and a full disk as `OSError`.
        """
        from yt_dlp.utils import YoutubeDLError

        warnings = self._sessions.log.warnings
        attempt = 1
        while True:
            self.throttle.raise_if_stopped()
            warnings.clear()
            try:
                return request(*args, **kwargs)
            except YoutubeDLError as error:
                cause = error.__context__
                if isinstance(cause, OSError) and cause.errno in _DISK_FULL_ERRNOS:
                    raise cause from None
                failure = classify_error(f"{error} ({type(error).__name__})", warnings)
            except SourceError as error:
                failure = error
            self.throttle.back_off_or_raise(failure, attempt)
            attempt += 1

    def _extract_once(
        self, url: str, options: SessionOptions, *, extractor: str | None, paced: bool
    ) -> InfoDict:
        if paced:
            self.throttle.wait_for_turn()
        session = self._sessions.get(options)
        # Naming the extractor saves setting up and trying some 1,800 others.
        if extractor == "Youtube" and extractor not in session._ies:
            from vidi_tools.sources.youtube_extractor import YoutubeIE

            session.add_info_extractor(YoutubeIE())
        elif extractor:
            session.get_info_extractor(extractor)
        elif "Generic" not in session._ies:
            session.add_default_info_extractors()
        info: InfoDict = session.extract_info(url, download=False, ie_key=extractor)
        return info

    def _download_stream_once(self, stream: InfoDict, path: Path) -> None:
        succeeded, _ = self._sessions.get().dl(str(path), stream)
        if not succeeded:
            raise SourceError("error", "the download did not finish")

    def _download_bytes_once(self, url: str, max_bytes: int) -> bytes:
        with self.open_url(url, {}) as response:
            data = read_up_to(response, max_bytes + 1)  # The extra byte reveals a larger file.
        promised_bytes = content_length(response)
        if promised_bytes is not None and len(data) < min(promised_bytes, max_bytes):
            raise SourceError("network", "the server broke off")
        return data


def read_up_to(response: Response, size: int) -> bytes:
    """Return the first `size` bytes of a response's body, or all of it if it is shorter."""
    data = bytearray()
    while len(data) < size:
        block = response.read(min(_READ_BLOCK_BYTES, size - len(data)))
        if not block:
            break
        data += block
    return bytes(data)


def content_length(response: Response) -> int | None:
    """Return the size of a response's body in bytes, unless it is compressed or not stated."""
    length = response.headers.get("Content-Length", "")
    if not length.isdecimal() or "Content-Encoding" in response.headers:
        return None
    return int(length)


def _resolve_credentials(root: Path, network: Network) -> Credentials:
    """Return the cookies and proxy that `network` gives, or else those of vidi.local.toml."""
    settings = local_settings(root)
    cookie_file = network.cookies
    if not cookie_file and settings.cookies:
        cookie_file = root / Path(settings.cookies).expanduser()
    return Credentials(
        cookie_file=cookie_file,
        browser=network.cookies_from_browser or settings.cookies_from_browser,
        proxy=network.proxy or settings.proxy,
    )
