"""Decide whether a tile's pixels still hold Sentinel-2's bottom-of-atmosphere (BOA) offset.

Since processing baseline 04.00, ESA adds 1,000 to every reflectance. Earth Search has subtracted it
again from some tiles and not from others, and does not always say which.
"""

import numpy as np

from vidi_tools.media.rasters import Raster
from vidi_tools.satellite.backend import StacItem

BOA_OFFSET = 1000

_FIRST_BASELINE_WITH_OFFSET = "04.00"
_UNCORRECTED_COLLECTION = "sentinel-2-c1-l2a"  # Earth Search leaves the offset in all of it.
_DARK_BELOW = 0.9 * BOA_OFFSET
_MAX_DARK_FRACTION = 0.001  # of the pixels with data, in a tile that has the offset


def offset_from_metadata(item: StacItem) -> int | None:
    """Return the offset to subtract from an item's pixels, or None if only the pixels can tell.

    The offset that an item's assets declare is no guide: it stays after the pixels are corrected.
    """
    properties = item["properties"]
    if properties.get("earthsearch:boa_offset_applied"):
        return 0
    baseline = properties.get("s2:processing_baseline", _FIRST_BASELINE_WITH_OFFSET)
    if baseline < _FIRST_BASELINE_WITH_OFFSET:
        return 0
    if item.get("collection") == _UNCORRECTED_COLLECTION:
        return BOA_OFFSET
    return None


def offset_from_pixels(pixels: Raster) -> int:
    """Return the offset to subtract from a tile, given a sample of its darkest bands.

    Dark ground and water lie well under the offset, unless it is still in the pixels.
    """
    with_data: Raster = pixels[pixels > 0]
    dark_count = np.count_nonzero(with_data < _DARK_BELOW)
    return BOA_OFFSET if dark_count < _MAX_DARK_FRACTION * with_data.size else 0
