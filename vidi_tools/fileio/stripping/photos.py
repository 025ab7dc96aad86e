"""Strip the images that are a row of blocks: JPEG, PNG, WebP and GIF.

Whatever follows the picture's end goes too, such as a second picture or a phone's short video.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from vidi_tools.fileio.stripping.exif import EXIF_PREFIX, reduced_exif


class _Block(NamedTuple):
    """A JPEG's segment, or a chunk of a PNG or a WebP."""

    kind: bytes
    body: bytes
    whole: bytes  # with its header, and any compressed data or checksum after the body


def _first_body(blocks: list[_Block], kind: bytes, prefix: bytes = b"") -> bytes:
    bodies = (block.body for block in blocks if block.kind == kind)
    return next((body for body in bodies if body.startswith(prefix)), b"")


# In compressed data, 0xFF is followed only by 0 or by a restart marker.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_START = b"\xff\xd8"
_JPEG_END = b"\xff\xd9"
_JPEG_SCAN = b"\xff\xda"
_JPEG_COMMENT = b"\xff\xfe"
_APP0 = b"\xff\xe0"
_APP1 = b"\xff\xe1"
_APP15 = b"\xff\xef"
_JPEG_COLOUR_PREFIXES = {b"\xff\xe2": b"ICC_PROFILE\0", b"\xff\xee": b"Adobe"}
_JPEG_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/"
_JFIF_BYTES_BEFORE_THUMBNAIL = 12


def strip_jpeg(data: bytes) -> bytes:
    segments = list(_jpeg_segments(data))
    kept = [_JPEG_START]
    if jfif := _first_body(segments, _APP0, b"JFIF\0"):
        kept.append(_jpeg_segment(_APP0, jfif[:_JFIF_BYTES_BEFORE_THUMBNAIL] + b"\0\0"))
    xmp = _first_body(segments, _APP1, _JPEG_XMP_PREFIX)
    if exif := reduced_exif(_first_body(segments, _APP1, EXIF_PREFIX), xmp):
        kept.append(_jpeg_segment(_APP1, EXIF_PREFIX + exif))
    kept += [segment.whole for segment in segments if _shapes_jpeg(segment)]
    return b"".join(kept)


def _jpeg_segments(data: bytes) -> Iterator[_Block]:
    marker = _JPEG_MARKER.search(data)
    while marker:
        kind = marker[0]
        if kind == _JPEG_END:
            yield _Block(kind, b"", kind)
            return
        first = marker.start()
        body_stop = marker.end() + int.from_bytes(data[first + 2 : first + 4])
        marker = _JPEG_MARKER.search(data, body_stop)
        next_first = marker.start() if marker else len(data)
        stop = next_first if kind == _JPEG_SCAN else body_stop
        yield _Block(kind, data[first + 4 : body_stop], data[first:stop])


def _shapes_jpeg(segment: _Block) -> bool:
    """Return whether a segment is needed to decode the picture or to give it its colours."""
    if prefix := _JPEG_COLOUR_PREFIXES.get(segment.kind):
        return segment.body.startswith(prefix)
    return not (_APP0 <= segment.kind <= _APP15 or segment.kind == _JPEG_COMMENT)


def _jpeg_segment(kind: bytes, body: bytes) -> bytes:
    return kind + (len(body) + 2).to_bytes(2) + body


_PNG_SIGNATURE_BYTES = 8
_PNG_PICTURE_CHUNKS = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"bKGD", b"pHYs", b"CgBI"),
    *(b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT", b"cICP", b"mDCV", b"cLLI"),
    *(b"acTL", b"fcTL", b"fdAT"),
}
_PNG_XMP_KEYWORD = b"XML:com.adobe.xmp\0"
_PNG_EXIF_KEYWORD = b"Raw profile type exif\0"
_MAX_TEXT_BYTES = 2**20


def strip_png(data: bytes) -> bytes:
    chunks = list(_png_chunks(data))
    kept = [chunk for chunk in chunks if chunk.kind in _PNG_PICTURE_CHUNKS]
    original_exif = _first_body(chunks, b"eXIf") or _exif_in_png_text(chunks)
    if exif := reduced_exif(original_exif, _first_body(chunks, b"iTXt", _PNG_XMP_KEYWORD)):
        checksum = zlib.crc32(b"eXIf" + exif)
        whole = len(exif).to_bytes(4) + b"eXIf" + exif + checksum.to_bytes(4)
        after_header = [chunk.kind for chunk in kept].index(b"IHDR") + 1
        kept.insert(after_header, _Block(b"eXIf", exif, whole))
    return data[:_PNG_SIGNATURE_BYTES] + b"".join(chunk.whole for chunk in kept)


def _png_chunks(data: bytes) -> Iterator[_Block]:
    first = _PNG_SIGNATURE_BYTES
    while first + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, first)
        stop = first + size + 12
        yield _Block(kind, data[first + 8 : stop - 4], data[first:stop])
        if kind == b"IEND":
            return
        first = stop


def _exif_in_png_text(chunks: list[_Block]) -> bytes:
    """Return the EXIF data that ImageMagick writes as text: three lines, and then hexadecimal."""
    text = _first_body(chunks, b"tEXt", _PNG_EXIF_KEYWORD)
    with suppress(ValueError, zlib.error):
        if compressed := _first_body(chunks, b"zTXt", _PNG_EXIF_KEYWORD):
            stream = compressed.removeprefix(_PNG_EXIF_KEYWORD)[1:]
            text = zlib.decompressobj().decompress(stream, _MAX_TEXT_BYTES)
        return bytes.fromhex(b"".join(text.split(b"\n")[3:]))
    return b""


_WEBP_HEADER_BYTES = 12
_WEBP_PICTURE_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_WEBP_FLAGS_OFFSET = 8  # in the VP8X chunk, which comes first if there is one
_WEBP_HAS_EXIF = 0x08
_WEBP_HAS_XMP = 0x04


def strip_webp(data: bytes) -> bytes:
    chunks = list(_webp_chunks(data))
    kept = bytearray().join(chunk.whole for chunk in chunks if chunk.kind in _WEBP_PICTURE_CHUNKS)
    if kept.startswith(b"VP8X"):
        kept[_WEBP_FLAGS_OFFSET] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
        if exif := reduced_exif(_first_body(chunks, b"EXIF"), _first_body(chunks, b"XMP ")):
            kept[_WEBP_FLAGS_OFFSET] |= _WEBP_HAS_EXIF
            kept += struct.pack("<4sI", b"EXIF", len(exif)) + exif + bytes(len(exif) % 2)
    return struct.pack("<4sI4s", b"RIFF", len(kept) + 4, b"WEBP") + kept


def _webp_chunks(data: bytes) -> Iterator[_Block]:
    first = _WEBP_HEADER_BYTES
    while first + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, first)
        stop = first + 8 + size + size % 2
        yield _Block(kind, data[first + 8 : first + 8 + size], data[first:stop])
        first = stop


_GIF_HEADER_BYTES = 13
_GIF_SCREEN_FLAGS_OFFSET = 10
_GIF_FRAME_HEADER_BYTES = 10
_GIF_FRAME = b","
_GIF_EXTENSION = b"!"
_GIF_END = b";"
# Frames, their timing and transparency, looping, and the colour profile.
_GIF_PICTURE_PREFIXES = (_GIF_FRAME, b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bICCRGBG1012")


def strip_gif(data: bytes) -> bytes:
    first = _GIF_HEADER_BYTES + _gif_palette_bytes(data[_GIF_SCREEN_FLAGS_OFFSET])
    kept = [data[:first]]
    while first < len(data) and not data.startswith(_GIF_END, first):
        stop = _gif_block_stop(data, first)
        if data.startswith(_GIF_PICTURE_PREFIXES, first):
            kept.append(data[first:stop])
        first = stop
    return b"".join([*kept, _GIF_END])


def _gif_block_stop(data: bytes, first: int) -> int:
    """Return where the frame or the extension that begins at `first` ends."""
    if data.startswith(_GIF_FRAME, first):
        position = first + _GIF_FRAME_HEADER_BYTES
        position += _gif_palette_bytes(data[position - 1]) + 1
    elif data.startswith(_GIF_EXTENSION, first):
        position = first + 2
    else:
        return first + 1  # Readers skip a stray byte.
    while position < len(data) and data[position]:
        position += data[position] + 1
    return position + 1


def _gif_palette_bytes(flags: int) -> int:
    has_palette = flags & 0x80
    return 3 << ((flags & 0x07) + 1) if has_palette else 0
