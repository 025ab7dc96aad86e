"""Find the bytes of a single-file DASH stream that hold a span of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from vidi_tools.fileio.mp4 import Box, LayoutError, read_boxes
from vidi_tools.media.fragments import Fields, TrackHeader, find_all, fragment_time
from vidi_tools.media.timing import as_fraction

type Read = Callable[[int, int], bytes]

_FIRST_READ = 1024  # Reaches the size of the index in a usual file.
_OPENING = 192  # Reaches the second sample of a fragment.
_LARGEST_HEAD = 4 << 20
_LONGEST_PRIMING = Fraction(1, 4)
_ROUNDING = Fraction(1, 2000)


@dataclass(frozen=True)
class FragmentRun:
    """Whole fragments: bytes [first, stop), and the source time at which they begin."""

    first: int
    stop: int
    starts_at: Fraction


@dataclass(frozen=True)
class SegmentIndex:
    """A stream's fragments. `header` followed by the bytes of any run is a playable file."""

    header: bytes
    offsets: tuple[int, ...]  # Where each fragment begins, then where the last one ends.
    times: tuple[Fraction, ...]  # The same in source time.
    time_of: Callable[[bytes], Fraction]  # The source time of a fragment, from its opening.

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def cover(self, start: float, end: float) -> FragmentRun:
        """The fewest fragments that hold [start, end); the last one if the stream ends sooner."""
        count = len(self.times) - 1
        first = bisect_right(self.times, as_fraction(start), 1, count) - 1
        stop = bisect_left(self.times, as_fraction(end), first + 1, count)
        return FragmentRun(self.offsets[first], self.offsets[stop], self.times[first])

    def confirms(self, run: FragmentRun, read: Read) -> bool:
        """Whether the fragments at both ends of a run begin when the index says that they do."""
        inner = (at for at in (run.first, run.stop) if self.offsets[0] < at < self.offsets[-2])
        try:
            return all(
                abs(
                    self.time_of(read(at, at + _OPENING))
                    - self.times[bisect_left(self.offsets, at)]
                )
                <= _ROUNDING
                for at in inner
            )
        except LayoutError:
            return False


def read_index(read: Read) -> SegmentIndex | None:
    """The index of the file whose bytes [first, stop) `read` returns, in four small reads or so.

    None unless one `sidx` box covers the whole file and agrees with the fragments at both ends.
    """
    try:
        return _read_index(read)
    except LayoutError:
        return None


def _read_index(read: Read) -> SegmentIndex:
    head, sidx = _read_head(read)
    header = head[: sidx.first]
    track = TrackHeader.parse(header)
    offsets, times = _references(head, sidx)

    def clock(opening: bytes) -> Fraction:
        return Fraction(fragment_time(opening, track), track.timescale)

    def starts_at(offset: int) -> Fraction:
        stop = offset + _OPENING
        return clock(head[offset:stop] if stop <= len(head) else read(offset, stop))

    # Begin one byte early: servers refuse a range that lies wholly past the end.
    ending = read(offsets[-1] - 1, offsets[-1] + 8)
    if not ending or ending[5:] in (b"sidx", b"moof", b"styp"):
        raise LayoutError("the index does not cover the file")
    begins = starts_at(offsets[0])
    hidden = max(Fraction(0), Fraction(track.shown_from, track.timescale) - begins)
    uncounted = starts_at(offsets[-2]) - begins - times[-2]
    if track.is_audio and 0 <= uncounted <= _LONGEST_PRIMING:
        # An encoder's priming samples lie before time 0. Some indexes count them and some do not.
        priming = max(hidden, uncounted)
        times = [-priming, *(time + uncounted - priming for time in times[1:])]
    elif hidden or uncounted:
        raise LayoutError("the index does not give the times of the frames")
    zero = begins - times[0]
    return SegmentIndex(
        _without_edits(header), tuple(offsets), tuple(times), lambda at: clock(at) - zero
    )


def _read_head(read: Read) -> tuple[bytes, Box]:
    """The file up to the opening of its first fragment, and the `sidx` box in that."""
    head = read(0, _FIRST_READ)
    if head[4:8] != b"ftyp":
        raise LayoutError("not MP4")
    while True:
        for box in read_boxes(head):
            if box.kind in (b"moof", b"mdat") or box.stop > _LARGEST_HEAD:
                raise LayoutError("no index comes before the media")
            if box.kind == b"sidx":
                break
        wanted = box.stop + _OPENING
        more = read(len(head), wanted) if wanted > len(head) else b""
        head += more
        if box.kind == b"sidx":
            return head, box
        if not more:
            raise LayoutError("no index")


def _references(head: bytes, sidx: Box) -> tuple[list[int], list[Fraction]]:
    """The fragments' boundaries, in bytes and in seconds from the first."""
    fields = Fields(head, sidx)
    _, timescale, _ = fields.take(), fields.take(), fields.take(fields.time_size)
    offsets, times = [sidx.stop + fields.take(fields.time_size)], [Fraction(0)]
    for _ in range(fields.take() & 0xFFFF):
        size, duration, _ = fields.take(), fields.take(), fields.take()
        if size >> 31 or not size or not timescale:
            raise LayoutError("the index points to other indexes, or to nothing")
        offsets.append(offsets[-1] + size)
        times.append(times[-1] + Fraction(duration, timescale))
    if len(offsets) < 2:
        raise LayoutError("the index is empty")
    return offsets, times


def _without_edits(header: bytes) -> bytes:
    """Blank the edit list, which would hide the first samples of whichever run followed it."""
    for box in find_all(header, "moov/trak/edts"):
        header = header[: box.first + 4] + b"free" + header[box.first + 8 :]
    return header
