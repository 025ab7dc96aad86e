"""Read the few MP4 boxes that locate a fragment in time."""

from dataclasses import dataclass

from vidi_tools.fileio.mp4 import Box, LayoutError, read_boxes

_NOT_SYNC = 0x10000


class Fields:
    """The big-endian fields of a box that begins with a version and flags, read in order."""

    def __init__(self, data: bytes, box: Box) -> None:
        self._data, self._at = data[box.body : box.stop], 0
        self.version, self.flags = self.take(1), self.take(3)
        self.time_size = 8 if self.version else 4

    def take(self, size: int = 4, *, signed: bool = False) -> int:
        self._at += size
        if self._at > len(self._data):
            raise LayoutError("a box ends early")
        return int.from_bytes(self._data[self._at - size : self._at], signed=signed)

    def optional(self, flag: int, default: int = 0, *, signed: bool = False) -> int:
        """A field that is present only if `flag` is set."""
        return self.take(signed=signed) if self.flags & flag else default


def find_all(data: bytes, path: str) -> list[Box]:
    """The boxes at a path such as `moov/trak`."""
    found = [Box(b"", 0, 0, len(data))]
    for kind in path.encode().split(b"/"):
        found = [
            box for at in found for box in read_boxes(data, at.body, at.stop) if box.kind == kind
        ]
    return found


def fields(data: bytes, path: str) -> Fields:
    """The fields of the first box at a path."""
    for box in find_all(data, path):
        return Fields(data, box)
    raise LayoutError(f"no {path} box")


@dataclass(frozen=True)
class TrackHeader:
    """What `moov` says of its only track."""

    is_audio: bool
    timescale: int
    shown_from: int  # The edit list hides what comes before this time.
    sample_duration: int
    sample_flags: int

    @classmethod
    def parse(cls, header: bytes) -> TrackHeader:
        if len(find_all(header, "moov/trak")) != 1:
            raise LayoutError("not a single track")
        sizes = fields(header, "moov/trak/mdia/minf/stbl/stsz")
        if sizes.take(8) & 0xFFFFFFFF:
            raise LayoutError("some samples lie outside the fragments")
        handler = fields(header, "moov/trak/mdia/hdlr").take(8).to_bytes(8)[4:]
        media = fields(header, "moov/trak/mdia/mdhd")
        media.take(2 * media.time_size)
        if not (timescale := media.take()):
            raise LayoutError("the track has no clock")
        defaults = fields(header, "moov/mvex/trex")
        _, _, duration, _, flags = (defaults.take() for _ in range(5))
        return cls(handler == b"soun", timescale, _shown_from(header), duration, flags)


def _shown_from(header: bytes) -> int:
    starts = []
    for box in find_all(header, "moov/trak/edts/elst"):
        edits = Fields(header, box)
        for _ in range(edits.take()):
            edits.take(edits.time_size)
            starts.append(edits.take(edits.time_size, signed=True))
            edits.take()
    starts = [start for start in starts if start >= 0]  # The others are pauses.
    if len(starts) > 1:
        raise LayoutError("the edit list rearranges the track")
    return starts[0] if starts else 0


def fragment_time(opening: bytes, track: TrackHeader) -> int:
    """When a fragment's first sample is shown. LayoutError if the fragment cannot stand alone."""
    header = fields(opening, "moof/traf/tfhd")
    if header.flags & 0x1:
        raise LayoutError("offsets count from the start of the whole file")
    header.take()
    header.optional(0x2)
    duration = header.optional(0x8, track.sample_duration)
    header.optional(0x10)
    flags = header.optional(0x20, track.sample_flags)

    clock = fields(opening, "moof/traf/tfdt")
    decoded_at = clock.take(clock.time_size)
    run = fields(opening, "moof/traf/trun")
    count = run.take()
    run.optional(0x1)
    flags = run.optional(0x4, flags)
    samples = []
    for _ in range(min(count, 2)):
        lasts, _ = run.optional(0x100, duration), run.optional(0x200)
        own_flags = run.optional(0x400, flags)
        samples.append((decoded_at + run.optional(0x800, signed=True), own_flags))
        decoded_at += lasts
    if not samples:
        raise LayoutError("the fragment is empty")
    time, flags = samples[0]
    if not track.is_audio and (flags & _NOT_SYNC or samples[-1][0] < time):
        raise LayoutError("the fragment needs frames of the one before it")
    return time
