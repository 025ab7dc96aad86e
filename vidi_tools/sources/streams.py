"""Download the bytes of one stream of an online video: a range of them, or all."""

import re
import time
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from vidi_tools.sources.extraction import is_single_file
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import MIB, Client, InfoDict, Response, read_up_to

MAX_RANGE_BYTES = 10 * MIB  # YouTube throttles longer ranges, and open-ended ones.
_MAX_ADVERTISEMENT_SECONDS = 600
_CONTENT_RANGE = re.compile(r"bytes (?P<first>\d+)-(?P<last>\d+)")


class RangesUnsupportedError(Exception):
    """The server ignored a `Range` header, and began to send the whole file."""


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
        return b"".join(self._read_range(piece) for piece in _split_range(first, stop))

    def save_range(self, path: Path, first: int, stop: int, *, header: bytes) -> None:
        """Write `header` to a file, followed by bytes [first, stop) of the stream."""
        with path.open("wb") as file:
            file.write(header)
            for piece in _split_range(first, stop):
                data = self._read_range(piece)
                if len(data) != len(piece):
                    raise SourceError("damaged", "the stream is shorter than its index says")
                file.write(data)

    def save_whole(self, path: Path) -> None:
        """Write the whole stream to a file, whatever its protocol."""
        self._client.download_stream(self._description, path)

    def _read_range(self, wanted: range) -> bytes:
        return self._client.retry(self._request_range, wanted)

    def _request_range(self, wanted: range) -> bytes:
        """Make one range request, and check that the answer is the right bytes and all of them."""
        headers = {
            **self._description["http_headers"],
            "Range": f"bytes={wanted.start}-{wanted.stop - 1}",
        }
        with self._client.open_url(self._description["url"], headers) as response:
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
