"""Tell whether a video file is smaller than its own structure says, as a broken download is."""

import struct
from collections.abc import Callable
from mmap import ACCESS_READ, mmap
from pathlib import Path

from vidi_tools.fileio.mp4 import LayoutError, read_boxes

_FLV_FILE_SIZE = b"\x00\x08filesize\x00"
_HEADER_BYTES = 1 << 16  # How far into a file its size is looked for.


def is_truncated(path: Path, format_name: str) -> bool:
    """Return whether a file lacks bytes that it declares. `format_name` names FFmpeg's demuxer.

    A format that declares no size, such as MPEG-TS, is never found to be truncated.
    """
    declared_size = _DECLARED_SIZE.get(format_name.partition(",")[0])
    if declared_size is None:
        return False
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return declared_size(data) > len(data)


def _mp4_size(data: mmap) -> int:
    try:
        return max((box.stop for box in read_boxes(data)), default=0)
    except LayoutError:
        return 0


def _matroska_size(data: mmap) -> int:
    """Return where the Segment ends, which is the element that follows the EBML header."""
    stop = 0
    for _ in "header", "segment":
        at = stop + 4  # Past the id. Leading zeros tell how many bytes the size takes.
        length = 9 - int.from_bytes(data[at : at + 1]).bit_length()
        all_ones = (1 << 7 * length) - 1
        size = int.from_bytes(data[at : at + length]) & all_ones
        if size == all_ones:  # A live recording does not know its size.
            return 0
        stop = at + length + size
    return stop


def _avi_size(data: mmap) -> int:
    """Return where the last RIFF chunk ends. A file has one for each gigabyte."""
    stop = 0
    while data[stop : stop + 4] == b"RIFF":
        stop += 8 + int.from_bytes(data[stop + 4 : stop + 8], "little")
    return stop


def _flv_size(data: mmap) -> float:
    _, _, value = data[:_HEADER_BYTES].partition(_FLV_FILE_SIZE)
    size: float = struct.unpack_from(">d", value)[0] if len(value) >= 8 else 0
    return size


_DECLARED_SIZE: dict[str, Callable[[mmap], float]] = {
    "mov": _mp4_size,
    "matroska": _matroska_size,
    "avi": _avi_size,
    "flv": _flv_size,
}
