"""Strip location and device data from a clip's file, without decoding or encoding its media.

Makers keep inventing places for such data. So each format's module lists what is needed to show
the picture, the right way up and in the right colours, and everything else goes.
"""

import mmap
import struct
from pathlib import Path

from vidi_tools.errors import VidiError
from vidi_tools.fileio.mp4 import LayoutError
from vidi_tools.fileio.stripping.photos import strip_gif, strip_jpeg, strip_png, strip_webp
from vidi_tools.fileio.stripping.tiff import strip_tiff
from vidi_tools.fileio.stripping.video import strip_mp4

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_BITMAP_SIGNATURE = b"BM"  # A BMP has no place for metadata.


def stripped_content(path: Path) -> bytes | None:
    """Return a clip's MP4 file or image without its metadata, or None if it has none to lose."""
    try:
        if path.suffix == ".mp4":
            with (
                path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mp4,
            ):
                return strip_mp4(mp4)
        image = path.read_bytes()
        stripped = _strip_image(image)
    except LayoutError, LookupError, ValueError, struct.error:
        raise VidiError(
            f"{path} is damaged or of an unusual kind, so its location data cannot be removed. "
            "Delete it and run `vidi fetch`, or reject its clip."
        ) from None
    return None if stripped == image else stripped


def _strip_image(image: bytes) -> bytes:
    """Strip an image of any kind. Its first bytes tell the kind, since a suffix can be wrong."""
    if image.startswith(b"\xff\xd8"):
        return strip_jpeg(image)
    if image.startswith(b"\x89PNG"):
        return strip_png(image)
    if image.startswith(b"RIFF") and image[8:12] == b"WEBP":
        return strip_webp(image)
    if image.startswith(b"GIF8"):
        return strip_gif(image)
    if image.startswith(_TIFF_SIGNATURES):
        return strip_tiff(image)
    if image.startswith(_BITMAP_SIGNATURE):
        return image
    raise LayoutError("an unknown kind of image")
