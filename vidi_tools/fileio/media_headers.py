"""Read a clip's size, frame rate and codec from its file's header, with no decoder.

That is quick enough to do for a whole corpus. Field names follow ISO/IEC 14496-12.
"""

import mmap
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vidi_tools.fileio.mp4 import Box, LayoutError, find_boxes

# FFmpeg's names for the codecs, by the type of an MP4 sample entry and by Pillow's format.
_VIDEO_CODECS = {
    b"avc1": "h264",
    b"avc3": "h264",
    b"hvc1": "hevc",
    b"hev1": "hevc",
    b"av01": "av1",
    b"vp09": "vp9",
    b"mp4v": "mpeg4",
}
_IMAGE_CODECS = {"MPO": "jpeg"}
_EXIF_ORIENTATION = 0x0112
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
_TKHD_MATRIX_FROM_END = 44  # bytes
# Pillow raises SyntaxError for a broken header, and `mmap` ValueError for an empty file.
_HEADER_ERRORS = (LayoutError, struct.error, OSError, SyntaxError, ValueError)


class MediaProperties(NamedTuple):
    """What a clip's file holds. All is None for a file that cannot be read."""

    width: int | None = None  # in pixels, when upright
    height: int | None = None
    fps: float | None = None  # the average; None for an image
    codec: str | None = None
    has_audio: bool | None = None


def read_properties(path: Path) -> MediaProperties:
    """Return the properties of an MP4 file or an image."""
    try:
        return _read_mp4(path) if path.suffix == ".mp4" else _read_image(path)
    except _HEADER_ERRORS:
        return MediaProperties()


def _read_image(path: Path) -> MediaProperties:
    from PIL import Image

    # `Image.open` refuses, or warns of, a picture that would be too large to decode. This decodes
    # none, so it goes to the format's reader directly.
    Image.init()
    with path.open("rb") as file:
        prefix = file.read(16)
        readers = (read for read, accepts in Image.OPEN.values() if accepts and accepts(prefix))
        read = next(readers, None)
        if read is None:
            return MediaProperties()
        file.seek(0)
        image = read(file, "")
        width, height = image.size
    exif = Image.Exif()
    with suppress(*_HEADER_ERRORS):  # Viewers ignore broken EXIF data too.
        exif.load(image.info.get("exif", b""))
    if exif.get(_EXIF_ORIENTATION) in _SIDEWAYS_ORIENTATIONS:
        width, height = height, width
    image_format = image.format or ""
    codec = _IMAGE_CODECS.get(image_format, image_format.lower())
    return MediaProperties(width, height, fps=None, codec=codec, has_audio=False)


def _read_mp4(path: Path) -> MediaProperties:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        tracks: dict[bytes, Box] = {}  # the first of each kind, by its handler type
        for track in find_boxes(data, "moov/trak"):
            tracks.setdefault(_body(data, "mdia/hdlr", track)[8:12], track)
        video = tracks.get(b"vide")
        if video is None:
            raise LayoutError("no video track")
        tkhd = _body(data, "tkhd", video)
        mdhd = _body(data, "mdia/mdhd", video)
        stsd = _body(data, "mdia/minf/stbl/stsd", video)
        stts = _body(data, "mdia/minf/stbl/stts", video)

    entry_type, width, height = struct.unpack_from(">12x4s24xHH", stsd)
    (matrix_a,) = struct.unpack_from(">i", tkhd, -_TKHD_MATRIX_FROM_END)
    if matrix_a == 0:  # The picture is turned by a quarter.
        width, height = height, width
    codec = _VIDEO_CODECS.get(entry_type) or entry_type.decode("ascii")
    return MediaProperties(width, height, _frame_rate(mdhd, stts), codec, b"soun" in tracks)


def _body(data: mmap.mmap, path: str, parent: Box) -> bytes:
    """Return the body of the first box at a path under `parent`."""
    boxes = find_boxes(data, path, parent)
    if not boxes:
        raise LayoutError(f"no {path} box")
    return data[boxes[0].body : boxes[0].stop]


def _frame_rate(mdhd: bytes, stts: bytes) -> float | None:
    """Return a track's average frames a second, or None if its header lists no frame."""
    is_version_1 = mdhd.startswith(b"\x01")
    (timescale,) = struct.unpack_from(">I", mdhd, 20 if is_version_1 else 12)
    entries = list(struct.iter_unpack(">II", stts[8:]))
    frames = sum(count for count, _ in entries)
    ticks = sum(count * duration for count, duration in entries)
    return round(frames * timescale / ticks, 3) if ticks else None
