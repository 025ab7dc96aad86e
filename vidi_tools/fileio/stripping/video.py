"""Strip an MP4 file by overwriting its metadata in place, so that no offset changes.

The clips that vidi cuts have no tags, but the frames that it copies from a camcorder's file can
carry its position. A file that was put in clips/ by other means can have anything.
"""

import mmap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vidi_tools.fileio.mp4 import Box, LayoutError, find_boxes, read_boxes
from vidi_tools.fileio.mp4_samples import SAMPLE_TABLE_PATH, SampleTable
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
        for sample in SampleTable(data, track).samples():
            yield _Patch(sample.start, bytes(len(sample)))
        yield from _blank(track)
        return

    yield from _patches(data, track)
    name = data[handler.body + _HANDLER_NAME_OFFSET : handler.stop]
    if name not in _PLAIN_NAMES:
        yield _Patch(handler.stop - len(name), bytes(len(name)))
    if kind == b"vide":
        yield from _video_patches(data, track)


def _video_patches(data: mmap.mmap, track: Box) -> Iterator[_Patch]:
    [box] = find_boxes(data, f"{SAMPLE_TABLE_PATH}/stsd", track)
    description = data[box.body : box.stop]
    compressor = description[_COMPRESSOR_NAME]
    if not compressor.startswith(_FFMPEG_COMPRESSOR, 1):
        yield _Patch(box.body + _COMPRESSOR_NAME.start, bytes(len(compressor)))

    _, is_h264, configuration = description.partition(b"avcC")
    if not is_h264:
        return
    length_bytes = (configuration[4] & 0x03) + 1

    def patches_of(frames: Iterable[range]) -> Iterator[_Patch]:
        for frame in frames:
            yield from map(_Patch._make, stripped_messages(data, frame, length_bytes))

    # A camera that writes messages repeats them at each key frame, so most files need few reads.
    table = SampleTable(data, track)
    if any(patches_of(table.key_samples())):
        yield from patches_of(table.samples())
