"""Strip an MP4 file by overwriting its metadata in place, so that no offset changes.

The clips that vidi cuts have no tags, but the frames that it copies from a camcorder's file can
carry its position. A file that was put in clips/ by other means can have anything.
"""

import mmap
import struct
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise, starmap
from typing import NamedTuple

from vidi_tools.fileio.mp4 import Box, LayoutError, find_boxes, read_boxes
from vidi_tools.fileio.stripping.h264 import stripped_messages

# The boxes that playing needs, by the type of their parent.
_NEEDED_BOXES = {
    b"": {b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"sidx", b"styp"},
    b"moov": {b"mvhd", b"trak", b"mvex", b"iods"},
    b"trak": {b"tkhd", b"edts", b"mdia", b"tapt"},
    b"mdia": {b"mdhd", b"hdlr", b"minf", b"elng"},
}
_MEDIA_HANDLERS = (b"vide", b"soun")
_HANDLER_NAME_OFFSET = 24
_COMPRESSOR_NAME = slice(58, 90)  # in the body of a video's `stsd`
# What FFmpeg writes in those two places, which says nothing of a device.
_PLAIN_NAMES = (b"VideoHandler\0", b"SoundHandler\0")
_FFMPEG_COMPRESSOR = b"Lavc"
_FFMPEG_TAG = b"\xa9too"
_SAMPLE_TABLE = "mdia/minf/stbl"


class _Patch(NamedTuple):
    """Bytes to write over those at an offset."""

    first: int
    content: bytes


def strip_mp4(data: mmap.mmap) -> bytes | None:
    """Return an MP4 file without its metadata, or None if it has none."""
    whole_file = Box(kind=b"", first=0, body=0, stop=len(data))
    stripped = None
    for first, content in _patches(data, whole_file):
        stop = first + len(content)
        if data[first:stop] != content:
            stripped = stripped or bytearray(data)
            stripped[first:stop] = content
    return bytes(stripped) if stripped else None


def _patches(data: mmap.mmap, parent: Box) -> Iterator[_Patch]:
    for box in read_boxes(data, parent.body, parent.stop):
        if box.stop > parent.stop:
            raise LayoutError("a box is cut short")
        if box.kind not in _NEEDED_BOXES[parent.kind]:
            if not _only_names_ffmpeg(data, box):
                yield from _blank(box)
        elif box.kind == b"trak":
            yield from _track_patches(data, box)
        elif box.kind in _NEEDED_BOXES:
            yield from _patches(data, box)


def _blank(box: Box) -> Iterator[_Patch]:
    """Turn a box into free space."""
    yield _Patch(box.first + 4, b"free")
    yield _Patch(box.body, bytes(box.stop - box.body))


def _only_names_ffmpeg(data: mmap.mmap, box: Box) -> bool:
    """Return whether a box is the user data that FFmpeg writes into a file with no tags."""
    if box.kind != b"udta":
        return False
    try:
        [meta] = read_boxes(data, box.body, box.stop)
        _, tag_list = read_boxes(data, meta.body + 4, meta.stop)
        tags = list(read_boxes(data, tag_list.body, tag_list.stop))
    except LayoutError, ValueError:
        return False
    return (meta.kind, tag_list.kind) == (b"meta", b"ilst") and all(
        tag.kind == _FFMPEG_TAG and data[tag.body + 16 : tag.stop].startswith(b"Lavf")
        for tag in tags
    )


def _track_patches(data: mmap.mmap, track: Box) -> Iterator[_Patch]:
    [handler] = find_boxes(data, "mdia/hdlr", track)
    kind = data[handler.body + 8 : handler.body + 12]
    if kind not in _MEDIA_HANDLERS:  # Action cameras and drones log their route in such a track.
        if find_boxes(data, "moof"):
            raise LayoutError("a track of data is in fragments")
        yield from (_Patch(sample.start, bytes(len(sample))) for sample in _samples(data, track))
        yield from _blank(track)
        return

    yield from _patches(data, track)
    name = data[handler.body + _HANDLER_NAME_OFFSET : handler.stop]
    if name not in _PLAIN_NAMES:
        yield _Patch(handler.stop - len(name), bytes(len(name)))
    if kind == b"vide":
        yield from _video_patches(data, track)


def _video_patches(data: mmap.mmap, track: Box) -> Iterator[_Patch]:
    [box] = find_boxes(data, f"{_SAMPLE_TABLE}/stsd", track)
    description = data[box.body : box.stop]
    compressor = description[_COMPRESSOR_NAME]
    if not compressor.startswith(_FFMPEG_COMPRESSOR, 1):
        yield _Patch(box.body + _COMPRESSOR_NAME.start, bytes(len(compressor)))

    _, is_h264, configuration = description.partition(b"avcC")
    if is_h264:
        length_bytes = (configuration[4] & 0x03) + 1
        for sample in _samples(data, track):
            yield from map(_Patch._make, stripped_messages(data, sample, length_bytes))


def _samples(data: mmap.mmap, track: Box) -> Iterator[range]:
    """Yield the offsets of the bytes of each sample, such as a frame, that a track lists."""
    [table] = find_boxes(data, _SAMPLE_TABLE, track)
    # Each of these begins with four bytes of version and flags.
    bodies = {b.kind: data[b.body + 4 : b.stop] for b in read_boxes(data, table.body, table.stop)}
    common_size, count = struct.unpack_from(">II", bodies[b"stsz"])
    if common_size * count > len(data):
        raise LayoutError("the samples are larger than the file")
    sizes = iter([common_size] * count if common_size else _numbers(bodies[b"stsz"][8:], "I"))
    is_large = b"co64" in bodies
    chunks = _numbers(bodies[b"co64" if is_large else b"stco"][4:], "Q" if is_large else "I")
    runs = _numbers(bodies[b"stsc"][4:], "I")
    samples_from_chunk = dict(zip(runs[::3], runs[1::3], strict=True))

    samples_per_chunk = 0
    for number, offset in enumerate(chunks, 1):
        samples_per_chunk = samples_from_chunk.get(number, samples_per_chunk)
        edges = list(accumulate(islice(sizes, samples_per_chunk), initial=offset))
        if edges[-1] > len(data):
            raise LayoutError("a sample lies beyond the file")
        yield from starmap(range, pairwise(edges))


def _numbers(data: bytes, code: str) -> tuple[int, ...]:
    return struct.unpack(f">{len(data) // struct.calcsize(code)}{code}", data)
