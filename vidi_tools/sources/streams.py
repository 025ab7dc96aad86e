"""Download the bytes of one stream of an online video: a range, a segment, or all."""

import re
import time
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidi_tools.sources.extraction import is_single_file
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import MIB, Client, InfoDict, Response, content_length, read_up_to

if TYPE_CHECKING:
    from vidi_tools.media.hls import Playlist, Resource

MAX_RANGE_BYTES = 10 * MIB  # YouTube throttles longer ranges, and open-ended ones.
_MAX_ADVERTISEMENT_SECONDS = 600
_MAX_SEGMENT_BYTES = 64 * MIB
# With any of these in its description, an HLS stream needs yt-dlp's own downloader.
_SPECIAL_HLS_KEYS = (
    "extra_param_to_segment_url",
    "format_index",
    "hls_aes",
    "hls_media_playlist_data",
    "impersonate",
    "request_data",
)
_WEB_PAGE = re.compile(rb"\s*<(!doctype|html)", re.IGNORECASE)
_CONTENT_RANGE = re.compile(r"bytes (?P<first>\d+)-(?P<last>\d+)")


class RangesUnsupportedError(Exception):
    """The server ignored a `Range` header, and began to send the whole file."""


class SegmentTooLargeError(Exception):
    """A playlist or a segment is too large to hold in memory."""


class _Download(NamedTuple):
    """A file's content, and its URL after any redirect."""

    data: bytes
    url: str


class RemoteStream:
    """One stream on a server. Creating it waits until the server will send the stream."""

    def __init__(self, client: Client, description: InfoDict) -> None:
        self._client = client
        self._description = description
        # When an advertisement comes first, the media is refused until it would have ended.
        available_at = description.get("available_at") or 0
        client.throttle.sleep(min(available_at - time.time(), _MAX_ADVERTISEMENT_SECONDS))

    @property
    def may_have_index(self) -> bool:
        """Whether the stream is a single DASH MP4 file, which usually lists its fragments."""
        is_dash_mp4 = self._description.get("container") in ("mp4_dash", "m4a_dash")
        return is_single_file(self._description) and is_dash_mp4

    def read(self, first: int, stop: int) -> bytes:
        """Return bytes [first, stop) of the stream, or fewer if it ends sooner."""
        return self._read_ranges(self._description["url"], first, stop)

    def read_playlist(self) -> Playlist | None:
        """Return the playlist of an HLS stream whose segments can be fetched alone, or None."""
        from vidi_tools.media.hls import parse_playlist

        is_hls = self._description["protocol"] in ("m3u8", "m3u8_native")
        if not is_hls or any(self._description.get(key) for key in _SPECIAL_HLS_KEYS):
            return None
        download = self._client.retry(self._request_file, self._description["url"])
        return parse_playlist(download.data.decode("utf-8-sig", "replace"), download.url)

    def read_resource(self, resource: Resource) -> bytes:
        """Return all the bytes of a segment, or of the header, that the playlist names."""
        wanted = resource.byte_range
        if wanted is None:
            return self._client.retry(self._request_file, resource.url).data
        if len(wanted) > _MAX_SEGMENT_BYTES:
            raise SegmentTooLargeError
        data = self._read_ranges(resource.url, wanted.start, wanted.stop)
        if len(data) != len(wanted) or _WEB_PAGE.match(data):
            raise SourceError("damaged", "the stream is not what its playlist says")
        return data

    def save_range(self, path: Path, first: int, stop: int, *, header: bytes) -> None:
        """Write `header` to a file, followed by bytes [first, stop) of the stream."""
        with path.open("wb") as file:
            file.write(header)
            for piece in _split_range(first, stop):
                data = self.read(piece.start, piece.stop)
                if len(data) != len(piece):
                    raise SourceError("damaged", "the stream is shorter than its index says")
                file.write(data)

    def save_whole(self, path: Path) -> None:
        """Write the whole stream to a file, whatever its protocol."""
        self._client.download_stream(self._description, path)

    def _read_ranges(self, url: str, first: int, stop: int) -> bytes:
        pieces = _split_range(first, stop)
        return b"".join(self._client.retry(self._request_range, url, piece) for piece in pieces)

    def _request_file(self, url: str) -> _Download:
        """Request a playlist or a segment, and check that all of it came."""
        with self._client.open_url(url, self._description["http_headers"]) as response:
            data = read_up_to(response, _MAX_SEGMENT_BYTES + 1)
        if len(data) > _MAX_SEGMENT_BYTES:
            raise SegmentTooLargeError
        if len(data) < (content_length(response) or 1) or _WEB_PAGE.match(data):
            raise SourceError("network", "the server broke off, or sent a web page")
        return _Download(data, response.url)

    def _request_range(self, url: str, wanted: range) -> bytes:
        """Make one range request, and check that the answer is the right bytes and all of them."""
        headers = {
            **self._description["http_headers"],
            "Range": f"bytes={wanted.start}-{wanted.stop - 1}",
        }
        with self._client.open_url(url, headers) as response:
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                raise RangesUnsupportedError
            promised = _content_range(response, default=wanted)
            data = read_up_to(response, len(wanted))
        if promised.start != wanted.start or len(data) != len(promised):
            raise SourceError("network", "the server sent other bytes than were asked for")
        return data


def _content_range(response: Response, default: range) -> range:
    """Return the bytes that a response says that it holds, or `default` if it does not say."""
    match = _CONTENT_RANGE.match(response.headers.get("Content-Range", ""))
    if not match:
        return default
    return range(int(match["first"]), int(match["last"]) + 1)


def _split_range(first: int, stop: int) -> Iterator[range]:
    """Yield bytes [first, stop) in pieces that are short enough for one request each."""
    for start in range(first, stop, MAX_RANGE_BYTES):
        yield range(start, min(start + MAX_RANGE_BYTES, stop))
