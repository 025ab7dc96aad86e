"""Make every request of a run, paced and retried.

All traffic goes through yt-dlp's networking, media included, so that proxies and cookies apply.
"""

import errno
import functools
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import local_settings
from vidi_tools.jobs import Progress
from vidi_tools.sources.allowance import DEFAULT_PACE_SECONDS, Allowance
from vidi_tools.sources.failures import SourceError, classify_error
from vidi_tools.sources.throttle import Throttle
from vidi_tools.sources.ytdlp_sessions import Credentials, SessionOptions, SessionPool

type InfoDict = dict[str, Any]  # yt-dlp's description of a video, a playlist or a stream
type Response = Any  # a `yt_dlp.networking.Response`, which has no type hints
type Extractor = type[Any]  # a subclass of yt-dlp's `InfoExtractor`

MIB = 2**20
_READ_BLOCK_BYTES = 4 * MIB  # Each read starts a thread, to keep to the least speed.
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Network:
    """The options for reaching online services. Cookies and proxy default to vidi.local.toml."""

    pace: float = DEFAULT_PACE_SECONDS  # the least seconds between YouTube videos or searches
    wait: bool = False  # Sit out a rate limit however long it lasts.
    cookies: Path | None = None  # a cookies.txt file
    cookies_from_browser: str | None = None  # BROWSER[:PROFILE]
    proxy: str | None = None


class Client:
    """The network client of one run. Threads may share it. Use it as a context manager."""

    def __init__(self, root: Path, network: Network, progress: Progress) -> None:
        self.pace_seconds = network.pace
        allowance = Allowance(root, network.pace)
        self.throttle = Throttle(network.pace, allowance, progress, wait_out_limits=network.wait)
        self._credentials = _resolve_credentials(root, network)
        self._sessions = SessionPool(self._credentials, self.throttle, allowance)
        self._extraction_lock = threading.Lock()
        self.withdrawals = Corpus(root).withdrawals

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Wake any thread that is waiting, and close the connections."""
        self.throttle.stop()
        self._sessions.close()

    @property
    def proxy(self) -> str | None:
        """The URL of the proxy in use. It may hold a password."""
        return self._credentials.proxy

    @property
    def access_profile(self) -> str:
        """Whether cookies and a proxy are in use, as text that is safe to store.

        A video that is restricted under one profile may be available under another.
        """
        has_cookies = bool(self._credentials.cookie_file or self._credentials.browser)
        has_proxy = bool(self._credentials.proxy)
        return f"cookies={has_cookies} proxy={has_proxy}"

    def extract_info(
        self, url: str, options: SessionOptions, *, extractor: Extractor | None, paced: bool
    ) -> InfoDict:
        """Return yt-dlp's description of a video or a search, without downloading any media.

        With no `extractor`, yt-dlp tries all of its own. Extractions run one at a time, because a
        session changes its own state without locks.
        """
        request = functools.partial(
            self._extract_once, url, options, extractor=extractor, paced=paced
        )
        with self._extraction_lock:
            # YouTube has a page even for a video that is gone, so its 404 is not about the video.
            return self._retry(request, is_own_link=not paced)

    def download_stream(self, stream: InfoDict, path: Path) -> None:
        """Save a whole stream with yt-dlp's downloader, which knows HLS and the other protocols."""
        self.retry(self._download_stream_once, stream, path)

    def download_bytes(self, url: str, max_bytes: int) -> bytes:
        """Return the content of a small file. One of over `max_bytes` raises `SourceError`."""
        data = self._retry(lambda: self._download_bytes_once(url, max_bytes), is_own_link=True)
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
        return self._retry(lambda: request(*args, **kwargs), is_own_link=False)

    def _retry[T](self, request: Callable[[], T], *, is_own_link: bool) -> T:
        from yt_dlp.utils import YoutubeDLError

        warnings = self._sessions.log.warnings
        attempt = 1
        while True:
            self.throttle.raise_if_stopped()
            warnings.clear()
            try:
                return request()
            except YoutubeDLError as error:
                cause = error.__context__
                if isinstance(cause, OSError) and cause.errno in _DISK_FULL_ERRNOS:
                    raise cause from None
                failure = classify_error(error, warnings, is_own_link=is_own_link)
            except SourceError as error:
                failure = error
            self.throttle.back_off_or_raise(failure, attempt)
            attempt += 1

    def _extract_once(
        self, url: str, options: SessionOptions, *, extractor: Extractor | None, paced: bool
    ) -> InfoDict:
        if paced:
            self.throttle.wait_for_turn()
        session = self._sessions.get(options)
        # Naming the extractor saves setting up and trying some 1,800 others.
        key = extractor.ie_key() if extractor else None
        if extractor is None:
            if "Generic" not in session._ies:
                session.add_default_info_extractors()
        elif not isinstance(session._ies.get(key), extractor):
            # The session keeps it, and it keeps YouTube's player once that is downloaded.
            session.add_info_extractor(extractor())
        info: InfoDict = session.extract_info(url, download=False, ie_key=key)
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
