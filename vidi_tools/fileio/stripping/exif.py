"""Reduce a photo's EXIF data to the tags that say how to show it."""

import re
import struct
import warnings
from contextlib import suppress

EXIF_PREFIX = b"Exif\0\0"

_ORIENTATION = 0x0112
_TURNED_ORIENTATIONS = range(2, 9)
_EXIF_DIRECTORY = 0x8769
_INTEROPERABILITY_DIRECTORY = 0xA005
_INTEROPERABILITY_INDEX = 0x0001
_COLOUR_SPACE = 0xA001
_UNCALIBRATED = 0xFFFF
_ADOBE_RGB_INDEX = "R03"
_XMP_ORIENTATION = re.compile(rb"tiff:Orientation(?:=[\"']|>)(\d)")

# Pillow warns of each damaged tag, and those are dropped in any case.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")


def reduced_exif(exif: bytes, xmp: bytes) -> bytes:
    """Return EXIF data, with no prefix, that has only a photo's orientation and colour space.

    It is empty for an upright photo in sRGB, which is what readers assume. `xmp` gives the
    orientation if `exif` does not.
    """
    if not exif and not xmp:
        return b""
    from PIL import Image

    match = _XMP_ORIENTATION.search(xmp)
    orientation = int(match[1]) if match else None
    original = Image.Exif()
    reduced = Image.Exif()
    # Viewers ignore broken EXIF data too.
    with suppress(LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        original.load(exif)
        orientation = original.get(_ORIENTATION, orientation)
        # A camera marks Adobe RGB with these two tags, and embeds no colour profile.
        index = original.get_ifd(_INTEROPERABILITY_DIRECTORY).get(_INTEROPERABILITY_INDEX)
        if index == _ADOBE_RGB_INDEX:
            reduced[_EXIF_DIRECTORY] = {
                _COLOUR_SPACE: _UNCALIBRATED,
                _INTEROPERABILITY_DIRECTORY: {_INTEROPERABILITY_INDEX: index},
            }
    if isinstance(orientation, int) and orientation in _TURNED_ORIENTATIONS:
        reduced[_ORIENTATION] = orientation
    return reduced.tobytes().removeprefix(EXIF_PREFIX) if reduced else b""
