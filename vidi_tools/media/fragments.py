"""Parse the boxes of a fragmented MP4 file that say where each fragment lies in time.

Such a file has a header (`ftyp` and `moov`), a segment index (`sidx`), and then fragments, each a
`moof` box that describes its samples and an `mdat` box that holds them. A sample is one packet. A
timescale is the number of ticks in a second. Field names follow ISO/IEC 14496-12.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

from vidi_tools.fileio.mp4 import Box, LayoutError, find_boxes

# The flags of a track fragment header (`tfhd`), which say which of its fields are present.
_TFHD_BASE_DATA_OFFSET = 0x1
_TFHD_SAMPLE_DESCRIPTION_INDEX = 0x2
_TFHD_DEFAULT_SAMPLE_DURATION = 0x8
_TFHD_DEFAULT_SAMPLE_SIZE = 0x10
_TFHD_DEFAULT_SAMPLE_FLAGS = 0x20

# The same for a track run (`trun`).
_TRUN_DATA_OFFSET = 0x1
_TRUN_FIRST_SAMPLE_FLAGS = 0x4
_TRUN_SAMPLE_DURATION = 0x100
_TRUN_SAMPLE_SIZE = 0x200
_TRUN_SAMPLE_FLAGS = 0x400
_TRUN_COMPOSITION_TIME_OFFSET = 0x800

_SAMPLE_IS_NON_SYNC = 0x10000  # A sample flag: this is not a keyframe.
_REFERENCE_IS_INDEX = 1 << 31  # In `sidx`: this reference points to another `sidx`, not to media.
_AUDIO_HANDLER = int.from_bytes(b"soun")


class _FullBoxReader:
    """A cursor over the big-endian fields of a full box: one that has a version and flags."""

    def __init__(self, data: bytes, box: Box) -> None:
        self._body = data[box.body : box.stop]
        self._position = 0
        self.version = self.read(1)
        self.flags = self.read(3)

    def read(self, size: int = 4, *, signed: bool = False) -> int:
        """Return the next field, of `size` bytes. Raise LayoutError if the box ends before it."""
        start = self._position
        self._position += size
        if self._position > len(self._body):
            raise LayoutError("a box ends early")
        return int.from_bytes(self._body[start : self._position], signed=signed)

    def read_versioned(self, *, signed: bool = False) -> int:
        """Return the next time or offset, which has 4 bytes in a box of version 0 and else 8."""
        return self.read(8 if self.version else 4, signed=signed)

    def read_optional(self, flag: int, default: int = 0, *, signed: bool = False) -> int:
        """Return the next field if `flag` says that it is present, and else `default`."""
        return self.read(signed=signed) if self.flags & flag else default


def _open_box(data: bytes, path: str) -> _FullBoxReader:
    """Return a reader for the first box at a path. Raise LayoutError if there is none."""
    boxes = find_boxes(data, path)
    if not boxes:
        raise LayoutError(f"no {path} box")
    return _FullBoxReader(data, boxes[0])


class SampleDefaults(NamedTuple):
    """The duration, in ticks, and the flags of samples that do not state their own."""

    duration: int
    flags: int


@dataclass(frozen=True)
class TrackHeader:
    """What the `moov` box of a fragmented file says of its only track."""

    is_audio: bool
    timescale: int
    edit_start: int  # In ticks. The edit list hides what comes before this time.
    sample_defaults: SampleDefaults

    @classmethod
    def parse(cls, header: bytes) -> Self:
        """Parse a file's header. Raise LayoutError unless it has one track, all in fragments."""
        if len(find_boxes(header, "moov/trak")) != 1:
            raise LayoutError("not a single track")
        if _count_unfragmented_samples(header):
            raise LayoutError("some samples lie outside the fragments")
        return cls(
            is_audio=_read_handler_type(header) == _AUDIO_HANDLER,
            timescale=_read_timescale(header),
            edit_start=_read_edit_start(header),
            sample_defaults=_read_track_defaults(header),
        )


def _count_unfragmented_samples(header: bytes) -> int:
    stsz = _open_box(header, "moov/trak/mdia/minf/stbl/stsz")
    stsz.read()  # sample_size
    return stsz.read()


def _read_handler_type(header: bytes) -> int:
    hdlr = _open_box(header, "moov/trak/mdia/hdlr")
    hdlr.read()  # pre_defined
    return hdlr.read()


def _read_timescale(header: bytes) -> int:
    mdhd = _open_box(header, "moov/trak/mdia/mdhd")
    mdhd.read_versioned()  # creation_time
    mdhd.read_versioned()  # modification_time
    timescale = mdhd.read()
    if not timescale:
        raise LayoutError("the track has no clock")
    return timescale


def _read_track_defaults(header: bytes) -> SampleDefaults:
    trex = _open_box(header, "moov/mvex/trex")
    trex.read()  # track_ID
    trex.read()  # default_sample_description_index
    duration = trex.read()
    trex.read()  # default_sample_size
    flags = trex.read()
    return SampleDefaults(duration, flags)


def _read_edit_start(header: bytes) -> int:
    """Return the tick from which the edit list plays the track, or 0 if there is no such list."""
    media_times = []
    for box in find_boxes(header, "moov/trak/edts/elst"):
        elst = _FullBoxReader(header, box)
        entry_count = elst.read()
        for _ in range(entry_count):
            elst.read_versioned()  # segment_duration
            media_time = elst.read_versioned(signed=True)
            elst.read()  # media_rate
            if media_time >= 0:  # A negative time marks an empty edit, which is a pause.
                media_times.append(media_time)
    if len(media_times) > 1:
        raise LayoutError("the edit list rearranges the track")
    return media_times[0] if media_times else 0


def without_edit_list(header: bytes) -> bytes:
    """Return the header with its `edts` box turned into a `free` box, which readers skip."""
    for box in find_boxes(header, "moov/trak/edts"):
        type_offset = box.first + 4  # The box's type follows its size.
        header = header[:type_offset] + b"free" + header[type_offset + 4 :]
    return header


class FragmentBoundaries(NamedTuple):
    """Where each fragment begins, and then where the last one ends."""

    offsets: list[int]  # In bytes from the start of the file.
    times: list[Fraction]  # In seconds from the start of the first fragment.


def parse_sidx(data: bytes, box: Box) -> FragmentBoundaries:
    """Return the boundaries that a `sidx` box lists. `data` must begin where the file does."""
    sidx = _FullBoxReader(data, box)
    sidx.read()  # reference_ID
    timescale = sidx.read()
    sidx.read_versioned()  # earliest_presentation_time
    first_offset = sidx.read_versioned()
    sidx.read(2)  # reserved
    reference_count = sidx.read(2)
    if not reference_count:
        raise LayoutError("the index is empty")

    offsets = [box.stop + first_offset]
    times = [Fraction(0)]
    for _ in range(reference_count):
        size = sidx.read()  # Its top bit is the reference_type.
        duration = sidx.read()
        sidx.read()  # The fields on stream access points.
        if size & _REFERENCE_IS_INDEX or not size or not timescale:
            raise LayoutError("the index points to other indexes, or to nothing")
        offsets.append(offsets[-1] + size)
        times.append(times[-1] + Fraction(duration, timescale))
    return FragmentBoundaries(offsets, times)


class _Sample(NamedTuple):
    """A sample's composition (display) time in ticks, and its flags."""

    time: int
    flags: int


def fragment_start_time(fragment: bytes, track: TrackHeader) -> Fraction:
    """Return when a fragment's first sample is displayed, in seconds on the track's clock.

    `fragment` need only reach the entry of the second sample. Raise LayoutError if the fragment
    cannot be decoded without those before it.
    """
    samples = _read_first_samples(fragment, track, count=2)
    if not samples:
        raise LayoutError("the fragment is empty")
    first = samples[0]
    # In an open group of pictures, the frame after the keyframe is displayed before it.
    is_open_gop = samples[-1].time < first.time
    if not track.is_audio and (first.flags & _SAMPLE_IS_NON_SYNC or is_open_gop):
        raise LayoutError("the fragment needs frames of the one before it")
    return Fraction(first.time, track.timescale)


def _read_fragment_defaults(fragment: bytes, track: TrackHeader) -> SampleDefaults:
    """Return the defaults of a fragment's samples: those of its `tfhd`, or else the track's."""
    tfhd = _open_box(fragment, "moof/traf/tfhd")
    if tfhd.flags & _TFHD_BASE_DATA_OFFSET:
        raise LayoutError("offsets count from the start of the whole file")
    tfhd.read()  # track_ID
    tfhd.read_optional(_TFHD_SAMPLE_DESCRIPTION_INDEX)
    duration = tfhd.read_optional(_TFHD_DEFAULT_SAMPLE_DURATION, track.sample_defaults.duration)
    tfhd.read_optional(_TFHD_DEFAULT_SAMPLE_SIZE)
    flags = tfhd.read_optional(_TFHD_DEFAULT_SAMPLE_FLAGS, track.sample_defaults.flags)
    return SampleDefaults(duration, flags)


def _read_first_samples(fragment: bytes, track: TrackHeader, count: int) -> list[_Sample]:
    """Return up to `count` samples from the start of a fragment, in decoding order."""
    defaults = _read_fragment_defaults(fragment, track)
    decode_time = _open_box(fragment, "moof/traf/tfdt").read_versioned()
    trun = _open_box(fragment, "moof/traf/trun")
    sample_count = trun.read()
    trun.read_optional(_TRUN_DATA_OFFSET)
    first_sample_flags = trun.read_optional(_TRUN_FIRST_SAMPLE_FLAGS, defaults.flags)

    samples = []
    for number in range(min(sample_count, count)):
        duration = trun.read_optional(_TRUN_SAMPLE_DURATION, defaults.duration)
        trun.read_optional(_TRUN_SAMPLE_SIZE)
        default_flags = first_sample_flags if number == 0 else defaults.flags
        flags = trun.read_optional(_TRUN_SAMPLE_FLAGS, default_flags)
        composition_offset = trun.read_optional(_TRUN_COMPOSITION_TIME_OFFSET, signed=True)
        samples.append(_Sample(decode_time + composition_offset, flags))
        decode_time += duration
    return samples
