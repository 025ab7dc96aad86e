"""Download the bytes of one stream: a closed range of them, or all."""

import re
import time
from pathlib import Path

from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import Client, read_up_to
from vidi_tools.sources.youtube import Format

MAX_RANGE = 10 * 2**20  # YouTube throttles longer and open ranges


class NoRangesError(Exception):
    """The server sends only whole files."""


class Stream:
    """One format of a video."""

    def __init__(self, client: Client, format: Format) -> None:
        self._client, self._format = client, format
        # When an advertisement comes first, the media is refused until it would have ended.
        client.sleep(min((format.get("available_at") or 0) - time.time(), 600))

    @property
    def may_have_index(self) -> bool:
        """Whether it is one MP4 file, which may list its fragments."""
        single_file = self._format["protocol"] in ("http", "https")
        return single_file and self._format.get("container") in ("mp4_dash", "m4a_dash")

    def read(self, first: int, stop: int) -> bytes:
        """Bytes [first, stop), or fewer where the stream ends."""
        return b"".join(map(self._read_range, _ranges(first, stop)))

    def save(self, path: Path, header: bytes, first: int, stop: int) -> None:
        """Write `header`, then bytes [first, stop), to a file."""
        with path.open("wb") as file:
            file.write(header)
            for part in _ranges(first, stop):
                if file.write(self._read_range(part)) != len(part):
                    raise SourceError("damaged", "the stream is shorter than its index says")

    def save_whole(self, path: Path) -> None:
        """Write the whole stream with yt-dlp's downloader, which knows HLS and the rest."""

        def download() -> None:
            if not self._client.session().dl(str(path), self._format)[0]:
                raise SourceError("error", "the download did not finish")

        self._client.retry(download)

    def _read_range(self, part: range) -> bytes:
        headers = {**self._format["http_headers"], "Range": f"bytes={part[0]}-{part[-1]}"}

        def request() -> bytes:
            with self._client.open(self._format["url"], headers) as response:
                if response.status != 206:
                    raise NoRangesError
                sent = re.match(r"bytes (\d+)-(\d+)", response.headers.get("Content-Range", ""))
                data = read_up_to(response, len(part))
            promised = range(int(sent[1]), int(sent[2]) + 1) if sent else part
            if promised.start != part.start or len(data) != len(promised):
                raise SourceError("network", "the server sent other bytes than were asked for")
            return data

        return self._client.retry(request)


def _ranges(first: int, stop: int) -> list[range]:
    return [range(at, min(at + MAX_RANGE, stop)) for at in range(first, stop, MAX_RANGE)]
