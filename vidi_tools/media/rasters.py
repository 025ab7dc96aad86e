"""Read and write the GeoTIFFs of a satellite patch: its Sentinel-2 scenes and its flood mask."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.transform import from_origin

from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.patches import BANDS, PATCH_PIXELS, PIXEL_METRES, Patch

type Raster = NDArray[Any]

_GEOTIFF_OPTIONS = {
    "compress": "deflate",
    "predictor": 2,  # Horizontal differencing.
    "zlevel": 1,
    "interleave": "band",
    "tiled": True,
}
_RGB_BANDS = ("B04", "B03", "B02")
_WHITE_LEVEL = 3000  # A reflectance of 0.3 is shown as white.
_DISPLAY_GAMMA = 0.7


def patch_transform(patch: Patch) -> Any:
    """Return the affine transform from a patch's (column, row) to metres in its CRS."""
    _, _, _, north = patch.bounds
    return from_origin(patch.x, north, PIXEL_METRES, PIXEL_METRES)


def write_raster(path: Path, patch: Patch, bands: Raster, names: Sequence[str], nodata: int) -> int:
    """Write `bands` atomically as a compressed GeoTIFF, and return the file's size in bytes.

    `bands` has the shape (bands, rows, columns), and `names` has one name for each band.
    """
    with rasterio.MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=PATCH_PIXELS,
            height=PATCH_PIXELS,
            count=len(bands),
            dtype=bands.dtype,
            crs=patch.crs,
            transform=patch_transform(patch),
            nodata=nodata,
            **_GEOTIFF_OPTIONS,
        ) as dataset:
            dataset.write(bands)
            dataset.descriptions = tuple(names)
        data = memory.read()
    write_atomically(path, data)
    return len(data)


def read_bands(path: Path, *names: str) -> Raster:
    """Return the named bands of a scene, or all of any GeoTIFF, as (bands, rows, columns).

    A scene's values are reflectance times 10,000.
    """
    band_numbers = [BANDS.index(name) + 1 for name in names]  # GDAL counts from 1.
    with rasterio.open(path, driver="GTiff") as dataset:
        return np.asarray(dataset.read(band_numbers or None))


def true_colour(path: Path) -> Raster:
    """Return a scene as a picture for display: (rows, columns, 3) RGB bytes."""
    brightness = read_bands(path, *_RGB_BANDS) / _WHITE_LEVEL
    levels = 255 * brightness.clip(0, 1) ** _DISPLAY_GAMMA
    return np.ascontiguousarray(levels.transpose(1, 2, 0), np.uint8)
