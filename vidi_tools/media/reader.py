"""Open a media file safely, and read one of its streams from near any time."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self, cast

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from vidi_tools.errors import VidiError
from vidi_tools.media.timing import fraction

type Packet = "av.Packet[Any]"

IMAGE_FORMATS = ["image2", *(f"{name}_pipe" for name in ("jpeg", "png", "webp", "bmp", "tiff"))]
# Only formats that hold their own media: a playlist could make us open any file or address.
_VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,rm,ivf,nut,yuv4mpegpipe,gif,apng"
_OPTIONS = {
    "format_whitelist": ",".join([_VIDEO_FORMATS, "aac,mp3,wav,flac", *IMAGE_FORMATS]),
    "protocol_whitelist": "file",
    "pattern_type": "none",  # `%d` in the name of an image is just text.
}
warnings.filterwarnings("ignore", ".*pattern_type", av.UnusedOptionWarning)  # only images take it


class MediaError(VidiError):
    """A file is unreadable or damaged."""


def damaged_error(path: Path) -> MediaError:
    return MediaError(f"{path} is damaged or cut short. Get a new copy of it.")


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a video, sound or image file. FFmpeg's errors inside the block become MediaError."""
    if not path.is_file():
        raise MediaError(f"{path} is not a file. Check the path.")
    try:
        container = av.open(f"file:{path.absolute()}", container_options=_OPTIONS)
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, PermissionError) else "not a video or an image"
        raise MediaError(f"Cannot read {path}: {cause}. Check that it plays.") from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise damaged_error(path) from error


def find_stream(container: InputContainer, kind: Literal["video", "audio"]) -> Stream | None:
    """The main stream of a kind. Cover art, and what FFmpeg cannot decode, do not count."""
    streams = [
        stream
        for stream in container.streams
        if stream.type == kind
        and stream.codec_context is not None
        and not stream.disposition & Disposition.attached_pic
    ]
    return max(streams, key=lambda s: bool(s.disposition & Disposition.default), default=None)


class Reader:
    """The packets of a file's main video or audio stream, in decoding order."""

    def __init__(self, path: Path, kind: Literal["video", "audio"]) -> None:
        self.path, self._kind = path, kind
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as self._resources:
            self._open()
            self._resources = self._resources.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._resources.__exit__(*failure)

    def _open(self) -> None:
        self.container = self._resources.enter_context(open_media(self.path))
        stream = find_stream(self.container, self._kind)
        if stream is None or not stream.time_base:
            raise MediaError(f"{self.path} has no {self._kind} that vidi can decode.")
        self.stream: Any = stream
        self.decoder = cast(Any, stream.codec_context)
        self.decoder.thread_count = 1
        self.tick = fraction(stream.time_base)
        # Some containers index only their video, so sound is found by way of it.
        self._indexed: Any = find_stream(self.container, "video") or stream
        for other in self.container.streams:
            if other.index not in (stream.index, self._indexed.index):
                other.discard = Discard.all
        self._untouched = True
        self._first: tuple[int | None, int | None] | None = None

    def from_start(self) -> Iterator[Packet]:
        """Every packet. Like each other way to read, it ends any earlier reading."""
        if not self._untouched:
            # A seek is cheaper than opening again, but not every format lands where it began.
            packets = self._seek((self._indexed.start_time or 0) * self._indexed.time_base)
            first = next(packets, None)
            if first is not None and (first.pos, first.pts) == self._first:
                return chain([first], packets)
            self._resources.close()
            self._open()
        self._untouched = False
        packets = self._demux()
        if (first := next(packets, None)) is None:
            return packets
        self._first = first.pos, first.pts
        return chain([first], packets)

    def approaches(self, time: Fraction) -> Iterator[tuple[Iterator[Packet], bool]]:
        """Packets from ever further before `time`, and whether they begin where the file does.

        A seek may land late or between keyframes, so callers take the first try that serves.
        """
        begins, back = (self.stream.start_time or 0) * self.tick, 0
        while time - back > begins:
            yield self._seek(time - back), False
            back = 2 * back + 1
        yield self.from_start(), True

    def check_complete(self, until: Fraction) -> None:
        """Raise if the file's own index lists data before `until` that the file does not hold."""
        entries, size = self.stream.index_entries, self.path.stat().st_size
        for place in reversed(range(len(entries))):
            entry = entries[place]
            if entry.pos + entry.size <= size:
                return
            if entry.timestamp * self.tick < until:
                raise damaged_error(self.path)

    def _seek(self, time: Fraction) -> Iterator[Packet]:
        self._untouched = False
        with suppress(av.FFmpegError):
            self.container.seek(time // fraction(self._indexed.time_base), stream=self._indexed)
            return self._demux()
        return iter(())

    def _demux(self) -> Iterator[Packet]:
        return (packet for packet in self.container.demux(self.stream) if packet.size)
