"""A patch's GeoTIFFs."""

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
_WHITE = 3000  # a reflectance of 0.3


def patch_transform(patch: Patch) -> Any:
    """From pixels to metres."""
    return from_origin(patch.x, patch.bounds[3], PIXEL_METRES, PIXEL_METRES)


def write_raster(path: Path, patch: Patch, bands: Raster, names: Sequence[str], nodata: int) -> int:
    """Write a compressed GeoTIFF, whole or not at all, and return its size."""
    layout = {
        "width": PATCH_PIXELS,
        "height": PATCH_PIXELS,
        "count": len(bands),
        "dtype": bands.dtype,
    }
    packing = {
        "compress": "deflate",
        "predictor": 2,
        "zlevel": 1,
        "interleave": "band",
        "tiled": True,
    }
    place = {"crs": patch.crs, "transform": patch_transform(patch), "nodata": nodata}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", **layout, **packing, **place) as file:
            file.write(bands)
            file.descriptions = tuple(names)
        write_atomically(path, data := memory.read())
    return len(data)


def read_bands(path: Path, *names: str) -> Raster:
    """Some bands of a scene, or all that a file has. Reflectance is stored times 10,000."""
    with rasterio.open(path, driver="GTiff") as file:
        return np.asarray(file.read([BANDS.index(name) + 1 for name in names] or None))


def true_colour(path: Path) -> Raster:
    """A scene as an RGB picture."""
    levels = (read_bands(path, "B04", "B03", "B02") / _WHITE).clip(0, 1) ** 0.7
    return np.ascontiguousarray((255 * levels).transpose(1, 2, 0), np.uint8)
