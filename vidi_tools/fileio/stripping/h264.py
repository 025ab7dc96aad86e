"""Strip the makers' own messages from H.264 frames, where camcorders put their model and position.

Such a message is *unregistered user data* in a *SEI* unit (ITU-T H.264, annex D).
"""

import mmap
import re
from collections.abc import Iterator

_SEI_UNIT = 6
_PICTURE_UNITS = range(1, 6)
_USER_DATA = 5
_X264_UUID = bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef")  # Decoders read x264's version.
_EVEN_FILLER = b"\x03\x00"
_ODD_FILLER = b"\x03\x01\xff"
_STOP_BYTE = b"\x80"


def stripped_messages(
    data: mmap.mmap, frame: range, length_bytes: int
) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the new body, of the same length, of a frame's SEI units that change."""
    position = frame.start
    while position + length_bytes < frame.stop:
        unit = position + length_bytes
        kind = data[unit] & 0x1F
        if kind in _PICTURE_UNITS:  # Messages come before the picture.
            return
        position = unit + int.from_bytes(data[position:unit])
        if kind == _SEI_UNIT:
            body = data[unit + 1 : min(position, frame.stop)]
            if (stripped := _without_user_data(body)) != body:
                yield unit + 1, stripped


def _without_user_data(body: bytes) -> bytes:
    """Return the body of a SEI unit with filler in place of its user data."""
    unescaped = body.replace(b"\0\0\3", b"\0\0")
    kept = b""
    has_user_data = False
    first = 0
    while unescaped[first:].rstrip(b"\0") not in (b"", _STOP_BYTE):
        kind, position = _read_number(unescaped, first)
        size, payload = _read_number(unescaped, position)
        if kind == _USER_DATA and not unescaped.startswith(_X264_UUID, payload):
            has_user_data = True
        else:
            kept += unescaped[first : payload + size]
        first = payload + size
    if not has_user_data:
        return body

    escaped = re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", kept + _ODD_FILLER)
    if (len(body) - len(escaped + _STOP_BYTE)) % 2:
        escaped += _ODD_FILLER
    spare_bytes = len(body) - len(escaped + _STOP_BYTE)
    if spare_bytes < 0:  # The message is too short even for its UUID.
        return body
    return escaped + _EVEN_FILLER * (spare_bytes // 2) + _STOP_BYTE


def _read_number(data: bytes, first: int) -> tuple[int, int]:
    """Return a number that is the sum of its bytes, all but the last 255, and where it ends."""
    last = first
    while data.startswith(b"\xff", last):
        last += 1
    return sum(data[first : last + 1]), last + 1
