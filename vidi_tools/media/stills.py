"""Decode the still images that FFmpeg cannot, and store them in a form that other tools can show.

FFmpeg gives the tiles of a HEIC or an AVIF one by one, and reads few kinds of TIFF.
"""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.fileio.mp4 import LayoutError, read_boxes
from vidi_tools.media.errors import MediaError, damaged_error

if TYPE_CHECKING:
    from PIL.Image import Image

_HEADER_BYTES = 64  # enough for the list of brands at the start of a HEIF file
_AVIF_BRANDS = (b"avif", b"avis")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"mif1", *_AVIF_BRANDS)
_TIFF_BYTE_ORDERS = (b"II", b"MM")
_JPEG_QUALITY = 95


def as_bitmap(path: Path) -> io.BytesIO | None:
    """Return an image that FFmpeg cannot read as an upright BMP, or None for any other file."""
    header = _read_header(path)
    if not _is_heif(header) and not _is_tiff_beyond_ffmpeg(path, header):
        return None
    bitmap = io.BytesIO()
    _decode(path, header).save(bitmap, "BMP")
    bitmap.seek(0)
    return bitmap


def copy_or_convert(source: Path, target: Path) -> None:
    """Copy a file. A HEIC or an AVIF, which few programs open, becomes a JPEG of the same size."""
    header = _read_header(source)
    if not _is_heif(header):
        source.copy(target)
        return
    image = _decode(source, header)
    image.save(target, "JPEG", quality=_JPEG_QUALITY, icc_profile=image.info.get("icc_profile"))


def _read_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)


def _is_heif(header: bytes) -> bool:
    return header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS


def _is_cut_short(heif: bytes) -> bool:
    """Return whether a HEIF file ends within its media data."""
    with suppress(LayoutError):  # Some phones append data that is no box.
        return any(box.kind == b"mdat" and box.stop > len(heif) for box in read_boxes(heif))
    return False


def _is_tiff_beyond_ffmpeg(path: Path, header: bytes) -> bool:
    """Return whether a file is an 8-bit TIFF in one of the layouts that mapping tools write."""
    if not header.startswith(_TIFF_BYTE_ORDERS):
        return False
    from vidi_tools.media.tiff import read_layout

    layout = read_layout(path)
    if layout is None or layout.bits > 8 or layout.holds_measurements:
        return False
    return layout.is_georeferenced or layout.is_tiled or layout.is_bigtiff


def _decode(path: Path, header: bytes) -> Image:
    """Return a file's main image, whole, upright and in RGB. Raise MediaError if that fails."""
    import pillow_heif
    from PIL import Image, ImageOps

    if _is_heif(header) and _is_cut_short(path.read_bytes()):
        raise damaged_error(path)  # libheif would leave the missing tiles blank.
    is_avif = any(brand in header for brand in _AVIF_BRANDS)
    try:
        if _is_heif(header) and not is_avif:
            # libheif turns the picture itself. The EXIF orientation only repeats that turn.
            return pillow_heif.open_heif(path).to_pillow().convert("RGB")
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image).convert("RGB")
    except Image.DecompressionBombError as error:
        raise MediaError(f"{path} has too many pixels. Make a smaller copy of it.") from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError) as error:
        raise damaged_error(path) from error
