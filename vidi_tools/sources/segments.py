"""Download only the segments of an HLS stream that lie under each clip.

The first and the last segment are downloaded too. They give the time of the first frame and the
stream's exact length, and show that its clock runs as the playlist says.
"""

from bisect import bisect_right
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vidi_tools.media.cut import Track
from vidi_tools.media.errors import MediaError
from vidi_tools.media.hls import Playlist, SegmentTimes, read_segment_times, read_start_time
from vidi_tools.media.reader import StreamKind
from vidi_tools.media.timing import exact_seconds
from vidi_tools.records.clips import Clip
from vidi_tools.sources.streams import RangesUnsupportedError, RemoteStream, SegmentTooLargeError

_MAX_DRIFT_SECONDS = 1  # between a segment's listed time and its true one
# Sound is stored a little before or after the picture, and its decoder needs a run-up.
_AUDIO_MARGIN_SECONDS = Fraction(1, 4)


class _ClockError(Exception):
    """A segment's timestamps disagree with the playlist."""


# After one of these, only the whole stream is sure to give the right frames.
UNUSABLE_SEGMENTS = (_ClockError, MediaError, RangesUnsupportedError, SegmentTooLargeError)


class _Segment(NamedTuple):
    """A segment on disk, led by the stream's header so that it plays alone."""

    path: Path
    times: SegmentTimes


class SegmentDownloader:
    """An HLS stream, whose segments are downloaded when a clip first needs them.

    Creating it raises one of `UNUSABLE_SEGMENTS` if the stream has to be downloaded whole.
    """

    def __init__(
        self, stream: RemoteStream, playlist: Playlist, kind: StreamKind, path: Path
    ) -> None:
        self._stream = stream
        self._playlist = playlist
        self._kind: StreamKind = kind
        self._path = path
        self._last = len(playlist.segments) - 1
        self._header = stream.read_resource(playlist.header) if playlist.header else b""
        first = self._download(0)
        self._segments = {0: first}
        self._zero = read_start_time(first.path, kind)  # source time 0, on the stream's clock
        self._margin = _AUDIO_MARGIN_SECONDS if first.times.has_audio else Fraction(0)
        self._duration = self._segment(self._last).times.end - self._zero

    def duration(self) -> float:
        return float(self._duration)

    def track_for(self, clip: Clip) -> Track:
        assert clip.start is not None and clip.end is not None, "an image has no stream"
        start = exact_seconds(clip.start) - self._margin
        end = exact_seconds(clip.end) + self._margin
        try:
            return self._covering_track(start, end)
        except UNUSABLE_SEGMENTS:
            return self._whole_stream

    def _covering_track(self, start: Fraction, end: Fraction) -> Track:
        """Return a track that can be decoded from `start` to `end`, in source time."""
        first = bisect_right(self._playlist.times, start, lo=1, hi=self._last + 1) - 1
        last = first
        while last < self._last and self._segment(last).times.complete_until - self._zero < end:
            last += 1
        # The playlist may be a little off, and a segment need not begin with a keyframe.
        while True:
            path = self._join(first, last)
            try:
                starts_at = read_start_time(path, self._kind) - self._zero
            except MediaError:
                if first == 0:
                    raise
            else:
                if starts_at <= start or first == 0:
                    return Track(path, starts_at)
            first -= 1

    def _join(self, first: int, last: int) -> Path:
        """Return a file that holds the segments from `first` to `last`, both included."""
        path = self._path.with_suffix(f".{first}-{last}")
        if not path.exists():  # If it does, another clip may be being cut from it.
            segments = [self._segment(number) for number in range(first, last + 1)]
            with path.open("wb") as file:
                file.write(self._header)
                for segment in segments:
                    file.write(segment.path.read_bytes()[len(self._header) :])
        return path

    def _segment(self, number: int) -> _Segment:
        """Return a segment, after downloading it and checking its times if it is new."""
        if number not in self._segments:
            segment = self._download(number)
            true_times = (segment.times.start, segment.times.end)
            listed_times = self._playlist.times[number : number + 2]
            for true_time, listed_time in zip(true_times, listed_times, strict=True):
                if abs(true_time - self._zero - listed_time) > _MAX_DRIFT_SECONDS:
                    raise _ClockError
            self._segments[number] = segment
        return self._segments[number]

    def _download(self, number: int) -> _Segment:
        path = self._path.with_suffix(f".{number}")
        path.write_bytes(self._header + self._stream.read_resource(self._playlist.segments[number]))
        return _Segment(path, read_segment_times(path, self._kind))

    @cached_property
    def _whole_stream(self) -> Track:
        """The track of the whole stream, which is downloaded on first use."""
        self._stream.save_whole(self._path)
        return Track(self._path)
