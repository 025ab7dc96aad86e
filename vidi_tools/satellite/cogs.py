"""Read patches from a Sentinel-2 tile whose bands are cloud-optimised GeoTIFFs (COGs) on the web.

A COG is stored in compressed blocks, and GDAL downloads only the blocks that a window needs.
"""

import re
import uuid
from collections.abc import Hashable
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import rasterio
from pyproj import Transformer

from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, PATCH_METRES, PATCH_PIXELS, PIXEL_METRES, Patch
from vidi_tools.satellite.backend import SCL_BAND, StacItem
from vidi_tools.satellite.boa_offset import offset_from_metadata, offset_from_pixels
from vidi_tools.satellite.geometry import from_geojson

type _BandFile = Any  # an open rasterio dataset; rasterio has no type hints

# Earth Search's name for the asset of each band.
_ASSET_OF_BAND = {
    "B01": "coastal",
    "B02": "blue",
    "B03": "green",
    "B04": "red",
    "B05": "rededge1",
    "B06": "rededge2",
    "B07": "rededge3",
    "B08": "nir",
    "B8A": "nir08",
    "B09": "nir09",
    "B11": "swir16",
    "B12": "swir22",
    "SCL": "scl",
}
_DARKEST_BANDS = ("B01", "B12")
_NOT_FOUND = re.compile(r"code: (404|410)")  # GDAL gives the HTTP status only in its message.
_OVERVIEW_SHAPE = (256, 256)  # pixels, for a whole tile

# GDAL's options hold for one thread, so each function that runs in the pool sets them.
_GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # or each file costs ten more requests
    # GDAL reads ahead. These keep what it has read until it is used, and make it look there.
    "CPL_VSIL_CURL_CACHE_SIZE": 128 * 2**20,  # bytes
    "GDAL_HTTP_MULTIRANGE": "SERIAL",
    "GDAL_HTTP_MAX_RETRY": 4,
    "GDAL_HTTP_RETRY_DELAY": 0.5,  # seconds
    "GDAL_HTTP_CONNECTTIMEOUT": 20,  # seconds
    # A transfer fails after this many seconds at under this many bytes a second.
    "GDAL_HTTP_LOW_SPEED_TIME": 30,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
}


class MissingFileError(Exception):
    """The server answers that a file which an item links to does not exist."""

    def __init__(self, item_id: str) -> None:
        super().__init__(item_id)
        self.item_id = item_id


def has_every_band(item: StacItem) -> bool:
    """Return whether an item links to each band as a GeoTIFF on the web.

    A few of Earth Search's items lack a band, or have only JPEG 2000 files in a private bucket.
    """
    assets = [item.get("assets", {}).get(name, {}) for name in _ASSET_OF_BAND.values()]
    return all(_is_geotiff_on_web(asset) for asset in assets)


def _is_geotiff_on_web(asset: dict[str, Any]) -> bool:
    url: str = asset.get("href", "")
    is_jpeg_2000 = asset.get("type") == "image/jp2" or url.endswith(".jp2")
    return url.startswith(("https://", "http://")) and not is_jpeg_2000


class _PixelCentres(NamedTuple):
    """The coordinates of a patch's pixels, in metres. The arrays broadcast to (512, 512)."""

    x: Raster
    y: Raster


class Tile:
    """The band files of one STAC item. They are opened on first use, and read in parallel.

    The files stay open until `open_files` closes them, so that GDAL keeps the blocks it has read.
    """

    def __init__(self, item: StacItem, pool: Executor, open_files: ExitStack) -> None:
        self.item = item
        self.footprint = from_geojson(item["geometry"])  # in degrees
        self._pool = pool
        self._open_files = open_files

    @cached_property
    def ground_key(self) -> Hashable:
        """A key that the processing versions of the same ground share."""
        # A tile that an overpass covers in two strips has two items, with different footprints.
        rough_bounds = np.round(self.footprint.bounds, 1)
        return (self.item["properties"].get("grid:code"), *rough_bounds)

    @cached_property
    def offset(self) -> int:
        """The BOA offset that is still in this tile's reflectances: 0 or 1,000."""
        offset = offset_from_metadata(self.item)
        if offset is not None:
            return offset
        overviews = [_read_overview(self._files[BANDS.index(band)]) for band in _DARKEST_BANDS]
        return offset_from_pixels(np.stack(overviews))

    def read(self, patch: Patch) -> Raster:
        """Return a patch's bands, (13, 512, 512) uint16, with no offset and 0 outside the tile."""
        centres = _pixel_centres(patch, crs=self._files[0].crs)
        sampled = list(self._pool.map(partial(_sample_nearest, centres), self._files))
        bands: Raster = np.stack(sampled)
        reflectances = bands[:SCL_BAND]
        reflectances -= np.minimum(reflectances, self.offset)  # Unsigned values must stop at 0.
        return bands

    @cached_property
    def _files(self) -> list[_BandFile]:
        """The open file of each band, in the order of `BANDS`."""
        urls = [self.item["assets"][_ASSET_OF_BAND[band]]["href"] for band in BANDS]
        try:
            files = list(self._pool.map(_open_cog, urls))
        except rasterio.errors.RasterioIOError as error:
            if _NOT_FOUND.search(str(error)):
                raise MissingFileError(self.item["id"]) from None
            raise
        for file in files:
            self._open_files.callback(file.close)
        return files


def _open_cog(url: str) -> _BandFile:
    # GDAL remembers a failure for as long as Python runs, so each try goes by a new name.
    unique_name = f"/vsicurl/{url}#{uuid.uuid4()}"
    with rasterio.Env(**_GDAL_OPTIONS):
        return rasterio.open(unique_name, driver="GTiff")


def _read_overview(file: _BandFile) -> Raster:
    """Return a whole band at a low resolution."""
    with rasterio.Env(**_GDAL_OPTIONS):
        overview: Raster = file.read(1, out_shape=_OVERVIEW_SHAPE)
    return overview


def _pixel_centres(patch: Patch, crs: Any) -> _PixelCentres:
    """Return where the centres of a patch's pixels lie in a tile's CRS."""
    pixel_numbers: Raster = np.arange(PATCH_PIXELS)
    from_edge: Raster = (pixel_numbers + 0.5) * PIXEL_METRES
    north = patch.y + PATCH_METRES
    eastings: Raster = patch.x + from_edge
    northings: Raster = north - from_edge
    # In the patch's own CRS, one row and one column of coordinates describe all its pixels.
    if crs == patch.crs:
        return _PixelCentres(x=eastings[np.newaxis, :], y=northings[:, np.newaxis])
    transformer = Transformer.from_crs(patch.crs, crs, always_xy=True)
    patch_x, patch_y = np.meshgrid(eastings, northings)
    tile_x, tile_y = transformer.transform(patch_x, patch_y)
    return _PixelCentres(tile_x, tile_y)


def _sample_nearest(centres: _PixelCentres, file: _BandFile) -> Raster:
    """Return a band's value at each pixel centre, (512, 512) uint16, with 0 outside the tile."""
    transform = file.transform
    columns = _pixel_indices(centres.x, origin=transform.c, pixel_size=transform.a)
    rows = _pixel_indices(centres.y, origin=transform.f, pixel_size=transform.e)
    row_range = _range_inside(rows, file.height)
    column_range = _range_inside(columns, file.width)
    if not row_range or not column_range:
        return np.zeros((PATCH_PIXELS, PATCH_PIXELS), np.uint16)

    window = ((row_range.start, row_range.stop), (column_range.start, column_range.stop))
    with rasterio.Env(**_GDAL_OPTIONS):
        pixels: Raster = file.read(1, window=window, out_dtype=np.uint16)
    # A border of zeros stands for all that lies outside the tile.
    padded: Raster = np.pad(pixels, 1)
    padded_rows = _indices_in_padded(rows, row_range)
    padded_columns = _indices_in_padded(columns, column_range)
    return padded[padded_rows, padded_columns]


def _pixel_indices(coordinates: Raster, origin: float, pixel_size: float) -> Raster:
    """Return the index, along one axis of a band, of the pixel that holds each coordinate."""
    positions: Raster = (coordinates - origin) / pixel_size
    floored: Raster = np.floor(positions)
    return floored.astype(int)


def _range_inside(indices: Raster, size: int) -> range:
    """Return the range that some indices span, cut to an axis of `size` pixels. It may be empty."""
    lowest = int(indices.min())
    highest = int(indices.max())
    return range(max(lowest, 0), min(highest + 1, size))


def _indices_in_padded(indices: Raster, window: range) -> Raster:
    """Return a band's indices within a padded window. Those outside it point at its border."""
    border_start = window.start - 1
    clipped: Raster = indices.clip(border_start, window.stop)
    return clipped - border_start
