"""Find the byte range of a single-file DASH stream that holds a span of time.

Such a stream is a fragmented MP4 file with one track, whose segment index (the `sidx` box) lists
the size and duration of each fragment. With it, a clip needs only the file's header and the
fragments that overlap its span. `fragments` parses the boxes; this module decides whether the
index can be trusted to the frame.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from vidi_tools.fileio.mp4 import Box, LayoutError, read_boxes
from vidi_tools.media.fragments import (
    TrackHeader,
    fragment_start_time,
    parse_sidx,
    without_edit_list,
)
from vidi_tools.media.timing import exact_seconds

# A function that returns the bytes [first, stop) of a file, or fewer where the file ends.
type ReadRange = Callable[[int, int], bytes]

_FIRST_READ_BYTES = 1024  # In a usual file, this reaches the size field of the index.
_FRAGMENT_PREFIX_BYTES = 192  # This reaches the entry of a fragment's second sample.
_MAX_HEAD_BYTES = 4 << 20
_MAX_PRIMING_SECONDS = Fraction(1, 4)
_TIME_TOLERANCE_SECONDS = Fraction(1, 2000)


@dataclass(frozen=True)
class FragmentRun:
    """Consecutive whole fragments: the bytes [first, stop), which begin at a source time."""

    first: int
    stop: int
    starts_at: Fraction


@dataclass(frozen=True)
class SegmentIndex:
    """A stream's fragments, by byte and by time.

    `header` followed by the bytes of any run of fragments is a playable file.
    """

    header: bytes
    offsets: tuple[int, ...]  # The byte at which each fragment begins, then where the last ends.
    times: tuple[Fraction, ...]  # The same boundaries in source time.
    track: TrackHeader
    track_zero: Fraction  # Where source time 0 falls on the track's clock, in seconds.

    @property
    def duration(self) -> float:
        """The stream's length in seconds."""
        return float(self.times[-1])

    def fragments_covering(self, start: float, end: float) -> FragmentRun:
        """Return the fewest fragments that hold the source times [start, end).

        If the stream ends before `start`, return its last fragment.
        """
        fragment_count = len(self.times) - 1
        first = bisect_right(self.times, exact_seconds(start), lo=1, hi=fragment_count) - 1
        stop = bisect_left(self.times, exact_seconds(end), lo=first + 1, hi=fragment_count)
        return FragmentRun(self.offsets[first], self.offsets[stop], self.times[first])

    def verify_run(self, run: FragmentRun, read: ReadRange) -> bool:
        """Return whether the fragments at both ends of a run begin when the index says they do."""
        # `read_index` has already checked the stream's first and last fragments.
        first_fragment = self.offsets[0]
        last_fragment = self.offsets[-2]
        return all(
            self._starts_on_time(offset, read)
            for offset in (run.first, run.stop)
            if first_fragment < offset < last_fragment
        )

    def _starts_on_time(self, offset: int, read: ReadRange) -> bool:
        """Return whether the fragment at a byte offset stands alone and has its listed time."""
        listed_time = self.times[bisect_left(self.offsets, offset)]
        try:
            prefix = read(offset, offset + _FRAGMENT_PREFIX_BYTES)
            actual_time = fragment_start_time(prefix, self.track) - self.track_zero
        except LayoutError:
            return False
        return abs(actual_time - listed_time) <= _TIME_TOLERANCE_SECONDS


def read_index(read: ReadRange) -> SegmentIndex | None:
    """Return the index of the file that `read` reads from, at the cost of about four small reads.

    Return None unless one `sidx` box covers the whole file and agrees with the first and the last
    fragment.
    """
    try:
        return _read_index(read)
    except LayoutError:
        return None


def _read_index(read: ReadRange) -> SegmentIndex:
    """Return a file's index. Raise LayoutError, with the reason, if it has no usable one."""
    head, sidx = _read_through_sidx(read)
    header = head[: sidx.first]
    track = TrackHeader.parse(header)
    offsets, listed_times = parse_sidx(head, sidx)
    _check_fragments_end_at(offsets[-1], read)

    def start_time_of_fragment(offset: int) -> Fraction:
        stop = offset + _FRAGMENT_PREFIX_BYTES
        prefix = head[offset:stop] if stop <= len(head) else read(offset, stop)
        return fragment_start_time(prefix, track)

    first_start = start_time_of_fragment(offsets[0])
    last_start = start_time_of_fragment(offsets[-2])
    times = _to_source_times(listed_times, track, first_start, last_start)
    return SegmentIndex(
        # The edit list would hide the first samples of whichever run followed the header.
        header=without_edit_list(header),
        offsets=tuple(offsets),
        times=times,
        track=track,
        track_zero=first_start - times[0],
    )


def _read_through_sidx(read: ReadRange) -> tuple[bytes, Box]:
    """Return the file's bytes up to the prefix of its first fragment, and the `sidx` box there."""
    head = read(0, _FIRST_READ_BYTES)
    if head[4:8] != b"ftyp":
        raise LayoutError("not MP4")
    while True:
        box = _sidx_or_last_box(head)
        # Read to the end of that box, and far enough to see what follows it.
        wanted_bytes = box.stop + _FRAGMENT_PREFIX_BYTES
        more = read(len(head), wanted_bytes) if wanted_bytes > len(head) else b""
        head += more
        if box.kind == b"sidx":
            return head, box
        if not more:
            raise LayoutError("no index")


def _sidx_or_last_box(head: bytes) -> Box:
    """Return the `sidx` box if one begins in `head`, and else the last box that does."""
    for box in read_boxes(head):
        if box.kind in (b"moof", b"mdat") or box.stop > _MAX_HEAD_BYTES:
            raise LayoutError("no index comes before the media")
        if box.kind == b"sidx":
            break
    return box


def _check_fragments_end_at(offset: int, read: ReadRange) -> None:
    """Raise LayoutError if the file ends before `offset`, or has further fragments after it."""
    # Begin one byte early: servers refuse a range that lies wholly past the end.
    last_byte_and_next_header = read(offset - 1, offset + 8)
    next_box_kind = last_byte_and_next_header[5:]
    if not last_byte_and_next_header or next_box_kind in (b"sidx", b"moof", b"styp"):
        raise LayoutError("the index does not cover the file")


def _to_source_times(
    listed_times: Sequence[Fraction],
    track: TrackHeader,
    first_start: Fraction,
    last_start: Fraction,
) -> tuple[Fraction, ...]:
    """Return the fragment boundaries that the index lists as source times.

    `first_start` and `last_start` are the times at which the first and the last fragment really
    begin, on the track's clock. Raise LayoutError if the index disagrees with them.
    """
    edit_start = Fraction(track.edit_start, track.timescale)
    hidden_by_edit = max(Fraction(0), edit_start - first_start)
    missing_from_index = last_start - first_start - listed_times[-2]
    if track.is_audio and 0 <= missing_from_index <= _MAX_PRIMING_SECONDS:
        # An encoder's priming samples lie before time 0. Some indexes count them and some do not.
        priming = max(hidden_by_edit, missing_from_index)
        later_times = [time + missing_from_index - priming for time in listed_times[1:]]
        return (-priming, *later_times)
    if hidden_by_edit or missing_from_index:
        raise LayoutError("the index does not give the times of the frames")
    return tuple(listed_times)
