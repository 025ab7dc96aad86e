"""Open a media file safely, and demux one of its streams from the start or from near any time."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import av
from av.container import InputContainer
from av.packet import PacketSideData
from av.stream import Discard, Disposition, Stream

from vidi_tools.media.errors import MediaError, damaged_error
from vidi_tools.media.joins import JOINABLE_FORMATS, Joins, find_joins
from vidi_tools.media.stills import as_bitmap
from vidi_tools.media.timing import rational_to_fraction

type Packet = av.Packet[Any]
type StreamKind = Literal["video", "audio"]

# The names of FFmpeg's demuxers. Only formats that hold their own media are allowed, because a
# playlist could make us open any file or address.
IMAGE_FORMATS = [
    "image2",
    "jpeg_pipe",
    "jpeg_mpf",
    "png_pipe",
    "webp_pipe",
    "bmp_pipe",
    "tiff_pipe",
]
ANIMATION_FORMATS = ["gif", "apng", "webp_anim"]  # A file with one frame is an image.
_VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,rm,ivf,nut,yuv4mpegpipe"
_AUDIO_FORMATS = "aac,mp3,wav,flac"
_DEMUXER_OPTIONS = {
    "format_whitelist": ",".join(
        [_VIDEO_FORMATS, _AUDIO_FORMATS, *ANIMATION_FORMATS, *IMAGE_FORMATS]
    ),
    "protocol_whitelist": "file",
    "pattern_type": "none",  # `%d` in the name of an image is just text.
}
# Only the image demuxer takes that last option.
warnings.filterwarnings("ignore", ".*pattern_type", av.UnusedOptionWarning)


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a video, audio or image file. FFmpeg's errors inside the block become MediaError."""
    if not path.is_file():
        raise MediaError(f"{path} is not a file. Check the path.")
    try:
        file = as_bitmap(path) or f"file:{path.absolute()}"
        container = av.open(file, "r", container_options=_DEMUXER_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        cause = error.strerror if isinstance(error, PermissionError) else "not a video or an image"
        raise MediaError(f"Cannot read {path}: {cause}. Check that it plays.") from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise damaged_error(path) from error


def find_stream(container: InputContainer, kind: StreamKind) -> Stream | None:
    """Return the file's default stream of a kind, or else its first, or None if it has none.

    Cover art does not count, nor does a stream that FFmpeg cannot decode.
    """
    streams = [
        stream
        for stream in container.streams
        if stream.type == kind
        and stream.codec_context is not None
        and not stream.disposition & Disposition.attached_pic
    ]
    defaults = [stream for stream in streams if stream.disposition & Disposition.default]
    candidates = defaults or streams
    return candidates[0] if candidates else None


@lru_cache(maxsize=32)
def _joins_in(path: Path, _size: int, _modified: int) -> Joins | None:
    """Find a file's joins. That takes reading all of it, so it is done once for each version."""
    with open_media(path) as container:
        streams = [find_stream(container, "video"), find_stream(container, "audio")]
        return find_joins(container.demux([stream for stream in streams if stream]))


class SeekAttempt(NamedTuple):
    """The packets that follow one seek. `is_from_start` says that they begin with the file."""

    packets: Iterator[Packet]
    is_from_start: bool


class StreamReader:
    """A context manager that reads the packets of a file's main video or audio stream.

    There is one read position, so each new iterator of packets invalidates the earlier ones.
    Where the file's timestamps restart or jump, those of the packets run on.
    """

    container: InputContainer
    stream: Any
    decoder: Any  # The stream's codec context.
    time_base: Fraction  # The stream's time base, in seconds.

    def __init__(self, path: Path, kind: StreamKind) -> None:
        self.path = path
        self._kind = kind
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        # The block closes the file if `_open` fails. On success, `pop_all` keeps it open.
        with ExitStack() as self._resources:
            self._open()
            self._resources = self._resources.pop_all()
        return self

    def __exit__(self, *exception_info: Any) -> None:
        self._resources.__exit__(*exception_info)

    def _open(self) -> None:
        self.container = self._resources.enter_context(open_media(self.path))
        stream = find_stream(self.container, self._kind)
        if stream is None or not stream.time_base:
            raise MediaError(f"{self.path} has no {self._kind} that vidi can decode.")
        self.stream = stream
        self.decoder = stream.codec_context
        self.decoder.thread_count = 1
        self.time_base = rational_to_fraction(stream.time_base)
        # Some containers index only their video, so audio is sought by way of it.
        self._seek_stream: Any = find_stream(self.container, "video") or stream
        for other in self.container.streams:
            if other.index not in (stream.index, self._seek_stream.index):
                other.discard = Discard.all
        self._new_extradata: PacketSideData | None = None
        self._joins = None
        if self.container.format.name in JOINABLE_FORMATS:
            status = self.path.stat()
            self._joins = _joins_in(self.path.absolute(), status.st_size, status.st_mtime_ns)
        self._is_at_start = True
        # The byte position and pts of the stream's first packet, once it has been read.
        self._first_packet_id: tuple[int | None, int | None] | None = None

    def from_start(self) -> Iterator[Packet]:
        """Return all the stream's packets, in decoding order."""
        if not self._is_at_start:
            # A seek is cheaper than opening again, but not every format lands where it began.
            start_time = (self._seek_stream.start_time or 0) * self._seek_stream.time_base
            packets = self._seek(start_time)
            first = next(packets, None)
            if first is not None and (first.pos, first.pts) == self._first_packet_id:
                return chain([first], packets)
            self._resources.close()
            self._open()
        self._is_at_start = False
        packets = self._demux()
        first = next(packets, None)
        if first is None:
            return packets
        self._first_packet_id = (first.pos, first.pts)
        return chain([first], packets)

    def seek_attempts(self, seconds: Fraction) -> Iterator[SeekAttempt]:
        """Seek to a time of the stream, then 1, 3, 7... seconds before it, and last to the start.

        A seek may land late or between keyframes, so callers take the first attempt that serves.
        """
        stream_start = (self.stream.start_time or 0) * self.time_base
        seconds_back = 0
        while seconds - seconds_back > stream_start:
            yield SeekAttempt(self._seek(seconds - seconds_back), is_from_start=False)
            seconds_back = 2 * seconds_back + 1
        yield SeekAttempt(self.from_start(), is_from_start=True)

    def raise_if_truncated(self, until: Fraction) -> None:
        """Raise MediaError if the file's index lists a packet that lies past the file's end.

        Only packets before the stream's time `until`, in seconds, count.
        """
        entries = self.stream.index_entries
        file_size = self.path.stat().st_size
        for number in reversed(range(len(entries))):
            entry = entries[number]
            if entry.pos + entry.size <= file_size:
                return
            if entry.timestamp * self.time_base < until:
                raise damaged_error(self.path)

    def _seek(self, seconds: Fraction) -> Iterator[Packet]:
        """Return the packets from near a time, or no packets if the seek fails."""
        self._is_at_start = False
        timestamp = seconds // rational_to_fraction(self._seek_stream.time_base)
        try:
            if self._joins:  # The file's own timestamps may occur in several parts.
                position = self._joins.keyframe_before(timestamp)
                self.container.seek(position, unsupported_byte_offset=True)
            else:
                self.container.seek(timestamp, stream=self._seek_stream)
        except av.FFmpegError:
            return iter(())
        return self._demux()

    def _demux(self) -> Iterator[Packet]:
        """Return the packets from the read position, less the empty one that marks the end."""
        packets = (packet for packet in self.container.demux(self.stream) if packet.size)
        if self._joins:
            return self._joins.retime(packets, self._kind)
        return self._repeat_extradata(packets) if self._kind == "video" else packets

    def _repeat_extradata(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Yield the packets, the first with the codec's parameters if those have ever changed.

        The demuxer tells of a change only once, perhaps on a pass that decoded nothing.
        """
        for number, packet in enumerate(packets):
            if packet.has_sidedata("new_extradata"):
                self._new_extradata = packet.get_sidedata("new_extradata")
            elif number == 0 and self._new_extradata is not None:
                packet.set_sidedata(self._new_extradata)
            yield packet
