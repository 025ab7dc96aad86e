"""Read a TIFF's tags, which tell a picture from measurements such as a satellite's bands."""

import struct
import warnings
from dataclasses import dataclass
from pathlib import Path

from PIL import TiffImagePlugin as tags

_GEOTIFF_TAGS = (33922, 34264, 34735)  # ModelTiepoint, ModelTransformation, GeoKeyDirectory
_BIGTIFF_SIGNATURES = (b"II+\0", b"MM\0+")
_JPEG_2000_SIGNATURES = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")  # a file, and a bare stream
_UNREADABLE_COMPRESSIONS = {34712: "JPEG 2000", 34887: "LERC", 50001: "WebP", 52546: "JPEG XL"}
_UNSIGNED_INTEGER = 1  # a value of the SampleFormat tag
_MAX_PICTURE_BANDS = 5  # CMYK and alpha

# Pillow warns of a damaged list of tags. Such a file is reported when it is decoded.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")


@dataclass(frozen=True)
class TiffLayout:
    """How the first image of a TIFF is stored."""

    bands: int
    bits: int  # of one value in one band
    compression: int  # the value of the Compression tag
    is_unsigned_integer: bool
    is_georeferenced: bool
    is_tiled: bool
    is_bigtiff: bool

    @property
    def holds_measurements(self) -> bool:
        """Whether the values are quantities, such as reflectances, rather than colours."""
        if self.is_georeferenced and (self.bits > 8 or self.bands > 4):
            return True
        return self.bands > _MAX_PICTURE_BANDS or not self.is_unsigned_integer


def read_layout(path: Path) -> TiffLayout | None:
    """Return a TIFF's layout, or None if the file is no TIFF or its tags cannot be read."""
    with path.open("rb") as file:
        header = file.read(16)
        is_bigtiff = header.startswith(_BIGTIFF_SIGNATURES)
        try:
            directory = tags.ImageFileDirectory_v2(header if is_bigtiff else header[:8])
            file.seek(directory.next)
            directory.load(file)
            return TiffLayout(
                bands=int(directory.get(tags.SAMPLESPERPIXEL, 1)),
                bits=int(max(directory.get(tags.BITSPERSAMPLE, [1]))),
                compression=int(directory.get(tags.COMPRESSION, 1)),
                is_unsigned_integer=max(directory.get(tags.SAMPLEFORMAT, [1])) == _UNSIGNED_INTEGER,
                is_georeferenced=any(tag in directory for tag in _GEOTIFF_TAGS),
                is_tiled=tags.TILEWIDTH in directory,
                is_bigtiff=is_bigtiff,
            )
        except OSError, OverflowError, SyntaxError, TypeError, ValueError, struct.error:
            return None


def describe_unusable_raster(path: Path) -> str | None:
    """Return what a valid raster is, in words, if vidi cannot show it. Otherwise return None."""
    with path.open("rb") as file:
        if file.read(8).startswith(_JPEG_2000_SIGNATURES):
            return "a JPEG 2000 raster, which vidi does not read"
    layout = read_layout(path)
    if layout is None:
        return None
    kind = "GeoTIFF" if layout.is_georeferenced else "TIFF"
    if layout.holds_measurements:
        bands = "1 band" if layout.bands == 1 else f"{layout.bands} bands"
        return f"a {kind} with {bands} of {layout.bits}-bit measurements, not a picture"
    if compression := _UNREADABLE_COMPRESSIONS.get(layout.compression):
        return f"a {kind} compressed with {compression}, which vidi does not read"
    return None
