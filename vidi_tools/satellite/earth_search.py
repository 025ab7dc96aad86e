"""The default back end, which needs no key: search a STAC API, and mosaic its tiles' COGs."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import NamedTuple, cast

import numpy as np
import rasterio
from pystac import STACTypeError
from pystac_client import Client
from pystac_client.exceptions import APIError
from pystac_client.stac_api_io import StacApiIO
from pystac_client.warnings import DoesNotConformTo
from urllib3 import Retry

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, PATCH_PIXELS, Patch
from vidi_tools.satellite.backend import SCL_BAND, MissingFile, Overpass, SceneData, StacItem
from vidi_tools.satellite.cogs import MissingFileError, Tile, has_every_band
from vidi_tools.satellite.geometry import patch_outline

# Patches go row by row, so a COG's block is needed again within one row of blocks or never.
_BLOCK_CACHE_BYTES = 320 * 2**20

_SEARCH_TIMEOUT_SECONDS = 30
_ITEMS_PER_PAGE = 100
_SEARCH_RETRY = Retry(
    total=4,
    backoff_factor=0.5,  # seconds
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,  # A search is a POST, which is not retried by default.
    raise_on_status=False,
    retry_after_max=15,  # seconds
)


class EarthSearchBackend:
    """A `Backend` for Earth Search, or for another STAC API whose items are laid out like its."""

    def __init__(self, url: str, collection: str) -> None:
        self._url = url
        self._collection = collection

    @contextmanager
    def session(self) -> Iterator[None]:
        """Size GDAL's block cache, and raise failed searches and reads as `VidiError`s."""
        try:
            with rasterio.Env(GDAL_CACHEMAX=_BLOCK_CACHE_BYTES):
                yield
        except APIError as error:
            raise _to_vidi_error(error, "the catalogue did not answer") from None
        except rasterio.errors.RasterioError as error:
            raise _to_vidi_error(error, "a band could not be read") from None

    def search(self, bbox: Sequence[float], start: datetime, end: datetime) -> list[StacItem]:
        """Return the collection's items that intersect `bbox` between `start` and `end`."""
        stac_io = StacApiIO(max_retries=_SEARCH_RETRY)
        try:
            client = Client.open(self._url, stac_io=stac_io, timeout=_SEARCH_TIMEOUT_SECONDS)
            results = client.search(
                collections=[self._collection],
                bbox=list(bbox),
                datetime=(start, end),
                limit=_ITEMS_PER_PAGE,
            )
            items = cast(Iterator[StacItem], results.items_as_dicts())
            return [item for item in items if item["collection"] == self._collection]
        except ValueError, KeyError, TypeError, STACTypeError, DoesNotConformTo:
            raise VidiError(
                "--catalogue did not answer as a STAC API does. Check its address."
            ) from None

    def can_read(self, item: StacItem) -> bool:
        """Return whether an item has a footprint, and a link to a GeoTIFF for each band."""
        return bool(item.get("geometry")) and has_every_band(item)

    def read(
        self, overpass: Overpass, patches: Sequence[Patch]
    ) -> Iterator[SceneData | MissingFile]:
        """Yield each patch's scene, joined from the newest versions of the overpass's tiles."""
        newest_first = sorted(overpass.items, key=_processing_version, reverse=True)
        with ExitStack() as open_files, ThreadPoolExecutor(len(BANDS)) as pool:
            tiles = [Tile(item, pool, open_files) for item in newest_first]
            for patch in patches:
                try:
                    yield _mosaic(patch, tiles)
                except MissingFileError as error:
                    yield MissingFile(error.item_id)


class _ProcessingVersion(NamedTuple):
    """A sort key that puts the newer processing of a tile after the older."""

    baseline: str
    sequence: int
    item_id: str


def _processing_version(item: StacItem) -> _ProcessingVersion:
    properties = item["properties"]
    return _ProcessingVersion(
        baseline=properties.get("s2:processing_baseline", ""),
        sequence=int(properties.get("s2:sequence", 0)),
        item_id=item["id"],
    )


def _mosaic(patch: Patch, tiles: Sequence[Tile]) -> SceneData:
    """Return a patch's scene, with each pixel from the first of `tiles` that has data there."""
    bands: Raster = np.zeros((len(BANDS), PATCH_PIXELS, PATCH_PIXELS), np.uint16)
    offset_by_item = {}
    for tile in _tiles_over(patch, tiles):
        is_missing: Raster = bands[SCL_BAND] == 0
        if not is_missing.any():
            break
        tile_bands = tile.read(patch)
        has_data: Raster = tile_bands[SCL_BAND] > 0
        fills_gap: Raster = is_missing & has_data
        if fills_gap.any():
            np.copyto(bands, tile_bands, where=fills_gap)
            offset_by_item[tile.item["id"]] = tile.offset
    return SceneData(bands, properties={"vidi:offsets_removed": offset_by_item})


def _tiles_over(patch: Patch, tiles: Sequence[Tile]) -> Iterator[Tile]:
    """Yield the tiles that intersect a patch. Of several versions of one, only the first comes."""
    outline = patch_outline(patch)
    seen = set()
    for tile in tiles:
        if tile.ground_key not in seen and tile.footprint.intersects(outline):
            seen.add(tile.ground_key)
            yield tile


def _to_vidi_error(error: Exception, failure: str) -> VidiError:
    """Return the error to show for a library's one. `failure` says what did not work."""
    # pystac-client gives the HTTP status as an attribute, and GDAL only within its message.
    details = f"{getattr(error, 'status_code', '')} {error} {error.__cause__}"
    if re.search(r"^429 |code\D{0,3}429|Slow ?Down", details):
        return RateLimitError("the service is limiting us. Progress is saved: run again later.")
    if status := re.search(r"^[45]\d\d|(?<=code: )[45]\d\d", details):
        failure += f" (HTTP {status[0]})"
    return VidiError(f"{failure}. Progress is saved: check the network and run it again.")
