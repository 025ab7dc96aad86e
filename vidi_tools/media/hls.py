"""Parse an HLS media playlist (RFC 8216), and read the true times of its segments.

A playlist's durations are rounded, so they only say where to look. A frame's time comes from the
timestamps inside the segments, which all run on one clock.
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from vidi_tools.media.errors import damaged_error
from vidi_tools.media.reader import StreamKind, StreamReader, find_stream
from vidi_tools.media.video import Video

# Encryption, a break in the clock, a missing segment, and the advertisements that yt-dlp removes.
_UNSUPPORTED_TAG = re.compile(
    r"^#(EXT-X-KEY:(?!METHOD=NONE)|EXT-X-DISCONTINUITY\s*$|EXT-X-GAP|ANVATO-|UPLYNK-)", re.MULTILINE
)
_ATTRIBUTE = re.compile(r'([A-Z-]+)="([^"]*)"')
# Raw AAC or MP3 ("packed audio") has no timestamps, so an ID3 tag gives that of its first sample.
_PACKED_AUDIO_TIME = re.compile(rb"com\.apple\.streaming\.transportStreamTimestamp\0(.{8})", re.S)
_PACKED_AUDIO_TICKS_PER_SECOND = 90_000
_MAX_ID3_BYTES = 4096


class Resource(NamedTuple):
    """A file on a server, or a range of its bytes."""

    url: str
    byte_range: range | None = None


@dataclass(frozen=True)
class Playlist:
    """The segments of one stream, in order."""

    header: Resource | None  # what must come before any segment, if they are MP4 fragments
    segments: list[Resource]
    times: list[Fraction]  # roughly when each segment begins, and then when the last one ends


def parse_playlist(text: str, url: str) -> Playlist | None:
    """Return the playlist at `url`, or None unless it is finished and its segments stand alone."""
    if "#EXT-X-ENDLIST" not in text or _UNSUPPORTED_TAG.search(text):
        return None
    try:
        return _parse(text, url)
    except ValueError, KeyError:
        return None


def _parse(text: str, url: str) -> Playlist:
    headers = set()
    segments = []
    times = [Fraction(0)]
    byte_range = None
    next_byte = 0
    for line in map(str.strip, text.splitlines()):
        tag, _, value = line.partition(":")
        if tag == "#EXTINF":
            times.append(times[-1] + Fraction(value.partition(",")[0]))
        elif tag == "#EXT-X-BYTERANGE":
            byte_range = _parse_byte_range(value, next_byte)
            next_byte = byte_range.stop
        elif tag == "#EXT-X-MAP":
            headers.add(_parse_header(value, url))
        elif line and not line.startswith("#"):
            segments.append(Resource(urljoin(url, line), byte_range))
            byte_range = None
    if not segments or len(times) != len(segments) + 1 or len(headers) > 1:
        raise ValueError("not one series of timed segments")
    return Playlist(next(iter(headers), None), segments, times)


def _parse_header(attribute_list: str, url: str) -> Resource:
    attributes = dict(_ATTRIBUTE.findall(attribute_list))
    byte_range = attributes.get("BYTERANGE")
    address = urljoin(url, attributes["URI"])
    return Resource(address, _parse_byte_range(byte_range, 0) if byte_range else None)


def _parse_byte_range(text: str, default_offset: int) -> range:
    """Return the bytes that `LENGTH[@OFFSET]` stands for."""
    length, _, offset = text.partition("@")
    first = int(offset) if offset else default_offset
    return range(first, first + int(length))


class SegmentTimes(NamedTuple):
    """When the packets of one stream of a segment lie, in seconds on the stream's clock."""

    start: Fraction
    end: Fraction
    complete_until: Fraction  # No later segment has a frame from before this time.
    has_audio: bool


def read_segment_times(path: Path, kind: StreamKind) -> SegmentTimes:
    """Return the times of a segment's video or audio. Raise MediaError if it has none."""
    with StreamReader(path, kind) as reader:
        offset = _packed_audio_time(path)
        packets = [packet for packet in reader.from_start() if packet.pts is not None]
        if not packets:
            raise damaged_error(path)
        starts = [packet.pts or 0 for packet in packets]
        ends = [(packet.pts or 0) + (packet.duration or 0) for packet in packets]
        return SegmentTimes(
            start=offset + min(starts) * reader.time_base,
            end=offset + max(ends) * reader.time_base,
            complete_until=offset + (packets[-1].dts or 0) * reader.time_base,
            has_audio=find_stream(reader.container, "audio") is not None,
        )


def read_start_time(path: Path, kind: StreamKind) -> Fraction:
    """Return the time, on the stream's clock, from which `cut_clip` counts a file of segments."""
    if kind == "video":
        with Video(path) as video:
            return video.first_pts * video.time_base
    with StreamReader(path, kind) as audio:
        first_pts: int = audio.stream.start_time or 0
        return _packed_audio_time(path) + first_pts * audio.time_base


def _packed_audio_time(path: Path) -> Fraction:
    """Return the time in a packed audio segment's ID3 tag, or 0 for any other file."""
    with path.open("rb") as file:
        head = file.read(_MAX_ID3_BYTES)
    match = _PACKED_AUDIO_TIME.search(head) if head.startswith(b"ID3") else None
    return Fraction(int.from_bytes(match[1]) if match else 0, _PACKED_AUDIO_TICKS_PER_SECOND)
